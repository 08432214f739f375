"""What a prior is: a frozen VAE and video denoiser, with deterministic DDIM in both directions."""

from abc import ABC, abstractmethod
from itertools import pairwise
from pathlib import Path
from typing import Any

import diffusers
import torch
from diffusers import DDIMScheduler
from torch import Tensor
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from gaitprivacy.data.silhouettes import SIZE

FRAMES_AT_ONCE = 4  # in the VAE
SOFTNESS = 0.1  # of the threshold on the decoded grey level, for gradients


class Prior(ABC):
    """Frames are [T, 64, 64], from 0 to 1. Latents are [T, C, h, w], with a deviation near 1."""

    def __init__(self, folder: Path) -> None:
        self.scheduler = DDIMScheduler.from_pretrained(folder / "scheduler", local_files_only=True)
        if self.scheduler.config.prediction_type not in ("epsilon", "v_prediction"):
            raise ValueError("its denoiser predicts neither the noise nor the velocity")

    @abstractmethod
    def encode(self, frames: Tensor) -> Tensor: ...

    @abstractmethod
    def decode(self, latents: Tensor) -> Tensor:
        """[T, 64, 64] logits, positive on the person."""

    @abstractmethod
    def predict(self, latents: Tensor, level: Tensor) -> Tensor:
        """The noise or the velocity, as the scheduler expects, at a level from 0 to 999."""

    def levels(self, steps: int, depth: int, passes: int) -> list[int]:
        """Rising: at most `passes` of the lowest `depth` of DDIM's `steps`, ending at the top."""
        self.scheduler.set_timesteps(steps)
        rising, count = self.scheduler.timesteps.flip(0).tolist(), min(passes, depth)
        return [rising[depth * (number + 1) // count - 1] for number in range(count)]

    @torch.no_grad()
    def invert(self, latents: Tensor, levels: list[int]) -> Tensor:
        """Up through the levels. The noise is estimated at the level that each pass goes to."""
        for lower, upper in pairwise([None, *levels]):
            scaled = latents * self._shares(upper)[0] / self._shares(lower)[0]
            latents = self._moved(latents, self._noise(scaled, upper), lower, upper)
        return latents

    def denoise(self, latents: Tensor, levels: list[int]) -> Tensor:
        """Back down from where `invert` ends."""
        for lower, upper in reversed(list(pairwise([None, *levels]))):
            latents = self._moved(latents, self._noise(latents, upper), upper, lower)
        return latents

    def _shares(self, level: int | None) -> tuple[float, float]:
        """Of the signal and of the noise. None is the level without noise."""
        signal = 1 if level is None else self.scheduler.alphas_cumprod[level].item()
        return signal**0.5, (1 - signal) ** 0.5

    def _noise(self, latents: Tensor, level: int | None) -> Tensor:
        predicted, (signal, noise) = self.predict(latents, torch.tensor(level)), self._shares(level)
        is_noise = self.scheduler.config.prediction_type == "epsilon"
        return predicted if is_noise else signal * predicted + noise * latents

    def _moved(self, latents: Tensor, noise: Tensor, start: int | None, end: int | None) -> Tensor:
        """DDIM's step, which the scheduler only takes between neighbouring levels."""
        (signal, share), (new_signal, new_share) = self._shares(start), self._shares(end)
        return (latents - share * noise) * new_signal / signal + new_share * noise


class VideoPrior(Prior):
    """A pretrained text-to-video model, with an empty prompt and no guidance.

    Activations are computed again for the gradient, as they would not fit in memory.
    """

    def __init__(self, folder: Path, device: torch.device, resolution: int) -> None:
        super().__init__(folder)
        self.resolution = resolution
        self.context = _empty_prompt(folder).to(device)
        self.vae = _frozen(diffusers.AutoencoderKL, folder / "vae").to(device)
        self.unet = _frozen(diffusers.UNet3DConditionModel, folder / "unet").to(device)

    def encode(self, frames: Tensor) -> Tensor:
        images = F.interpolate(2 * frames[:, None] - 1, self.resolution, mode="bilinear")
        batches = images.expand(-1, 3, -1, -1).split(FRAMES_AT_ONCE)
        means = [self.vae.encode(batch).latent_dist.mean for batch in batches]
        return torch.cat(means).float() * self.vae.config.scaling_factor

    def decode(self, latents: Tensor) -> Tensor:
        batches = (latents / self.vae.config.scaling_factor).split(FRAMES_AT_ONCE)
        images = [checkpoint(self.vae.decode, z, use_reentrant=False).sample for z in batches]
        return F.adaptive_avg_pool2d(torch.cat(images).float().mean(1), SIZE) / (2 * SOFTNESS)

    def predict(self, latents: Tensor, level: Tensor) -> Tensor:
        clip = latents.transpose(0, 1)[None]
        output = checkpoint(self.unet, clip, level, self.context, use_reentrant=False)
        return output.sample[0].transpose(0, 1).float()


def _frozen(kind: Any, folder: Path) -> Any:
    model, report = kind.from_pretrained(
        folder,
        local_files_only=True,
        use_safetensors=True,
        output_loading_info=True,
        low_cpu_mem_usage=False,
    )
    if report["missing_keys"]:  # the libraries would leave them random
        raise ValueError(f"{folder} lacks the weights {sorted(report['missing_keys'])}")
    return model.float().eval().requires_grad_(False)


def _empty_prompt(folder: Path) -> Tensor:
    """[1, 77, width]. It is not zeros."""
    # This takes seconds to import, and only a video model needs it.
    from transformers import CLIPTextModel, CLIPTokenizer

    tokenizer = CLIPTokenizer.from_pretrained(folder / "tokenizer", local_files_only=True)
    tokens = tokenizer("", padding="max_length", return_tensors="pt").input_ids
    return _frozen(CLIPTextModel, folder / "text_encoder")(tokens).last_hidden_state
