"""The prior that has learned only walking silhouettes, and its training.

Its networks work at 16 × 16 and below, which makes them quick on a CPU. The VAE is trained first,
on masks with all the faults of a segmentation, so that it can encode any. The denoiser then learns
from that VAE's latents of sound masks, so that it leads back to such.
"""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from diffusers import DDIMScheduler
from numpy.random import Generator
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from gaitprivacy.anonymizers.gaitprotector.prior import Prior
from gaitprivacy.anonymizers.gaitprotector.walkers import training_walk
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.progress import progress
from gaitprivacy.data.formats.arrays import write_arrays
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.nn import loop
from gaitprivacy.nn.layers import autocast
from gaitprivacy.study.settings.networks import every
from gaitprivacy.study.weights.priors import COMPACT_WEIGHTS

CHANNELS, SIDE = 16, 8  # of a frame's latent

WINDOW = 12  # frames
MAX_WINDOWS = 6000
KL_WEIGHT = 0.02

Losses = Callable[[Generator], dict[str, Tensor]]


def _conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(nn.SiLU(), _conv(width, width), nn.SiLU(), _conv(width, width))

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Autoencoder(nn.Module):
    """A VAE for single frames. A linear path beside each half carries the fine detail."""

    scale: Tensor  # gives the latents a deviation of 1

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(1, 32, 8, stride=4, padding=2),
            nn.SiLU(),
            nn.Conv2d(32, 64, 4, stride=2, padding=1),
            Residual(64),
            nn.Conv2d(64, 2 * CHANNELS, 1),
        )
        self.decoder = nn.Sequential(
            _conv(CHANNELS, 64),
            Residual(64),
            nn.ConvTranspose2d(64, 32, 2, stride=2),
            Residual(32),
            nn.SiLU(),
            _conv(32, 16),
        )
        self.linear_encoder = nn.Conv2d(1, CHANNELS, 8, stride=8)
        self.linear_decoder = _conv(CHANNELS, 64)
        self.register_buffer("scale", torch.ones(()))

    def posterior(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """[N, 64, 64] from 0 to 1, to the unscaled mean and log variance, each [N, 16, 8, 8]."""
        images = 2 * frames[:, None]
        mean, log_variance = self.encoder(images).float().chunk(2, 1)
        # Little noise at first, or it would drown what there is to learn from.
        return mean + self.linear_encoder(images), (log_variance - 4).clamp(-12, 2)

    def logits(self, latents: Tensor) -> Tensor:
        """Unscaled [N, 16, 8, 8] to [N, 64, 64]."""
        detail = F.pixel_shuffle(self.linear_decoder(latents), 8)
        return 4 * (F.pixel_shuffle(self.decoder(latents), 4) + detail)[:, 0].float()


class Block(nn.Module):
    """A convolution over each frame, then one over time."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.level = nn.Linear(width, 2 * width)
        self.space = _conv(width, width)
        self.time = nn.Conv2d(width, width, (3, 1), padding=(dilation, 0), dilation=(dilation, 1))
        self.whole = nn.Linear(width, width)

    def forward(self, x: Tensor, level: Tensor) -> Tensor:
        """[N, T, 64, width], with the 8 × 8 places in a row, and [N, 1, 1, width]."""
        gain, shift = self.level(level).chunk(2, -1)
        y = F.silu(torch.addcmul(shift, self.norm(x), 1 + gain))
        y = self.space(y.reshape(-1, SIDE, SIDE, y.shape[-1]).movedim(-1, 1))
        y = y.movedim(1, -1).reshape(x.shape)
        y = F.silu(y + self.whole(y.mean(2, keepdim=True)))
        return x + self.time(y.movedim(-1, 1)).movedim(1, -1)


class Denoiser(nn.Module):
    """Predicts the diffusion velocity, from up to 8 frames on either side."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.level = nn.Sequential(nn.Linear(32, width), nn.SiLU())
        self.places = nn.Parameter(0.1 * torch.randn(SIDE * SIDE, width))
        self.first = nn.Linear(CHANNELS, width)
        self.blocks = nn.ModuleList(Block(width, dilation) for dilation in (1, 2, 4, 1))
        self.last = nn.Linear(width, CHANNELS)

    def forward(self, latents: Tensor, levels: Tensor) -> Tensor:
        """[N, T, 16, 8, 8] at noise levels [N], from 0 to 999."""
        angles = levels[:, None] * torch.logspace(-1, -3, 16, device=levels.device)
        level = self.level(torch.cat([angles.sin(), angles.cos()], 1))[:, None, None]
        x = self.first(latents.flatten(3).mT)
        x = x + self.places.to(x.dtype)
        for block in self.blocks:
            x = block(x, level)
        return self.last(x).mT.reshape(latents.shape).float()


class CompactPrior(Prior):
    def __init__(self, folder: Path, device: torch.device) -> None:
        super().__init__(folder)
        self.vae, self.denoiser = Autoencoder(), Denoiser()
        networks = nn.ModuleDict({"vae": self.vae, "denoiser": self.denoiser})
        networks.load_state_dict(load_file(folder / COMPACT_WEIGHTS))
        networks.eval().requires_grad_(False)
        networks.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def encode(self, frames: Tensor) -> Tensor:
        return self.vae.posterior(frames)[0] * self.vae.scale

    def decode(self, latents: Tensor) -> Tensor:
        return self.vae.logits(latents / self.vae.scale)

    def predict(self, latents: Tensor, level: Tensor) -> Tensor:
        return self.denoiser(latents[None], level[None].to(latents.device))[0]


def train_prior(
    folder: Path, walks: list[Silhouettes] | None, hardware: Hardware, iterations: int = 8000
) -> None:
    """Writes a prior into `folder`. Without walks, it learns from simulated ones.

    Each network takes `iterations` steps. A killed run resumes.
    """
    device, unfinished = hardware.torch_device(), folder / "unfinished"
    count = min(MAX_WINDOWS, iterations)
    windows = torch.from_numpy(_simulated(count, True) if walks is None else _cut(walks, count))
    torch.manual_seed(0)
    vae, denoiser = Autoencoder(), Denoiser()
    networks = nn.ModuleDict({"vae": vae, "denoiser": denoiser})
    networks.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    # The video model's noise levels, so that `depth` means the same for both priors.
    scheduler: Any = DDIMScheduler(
        beta_start=0.00085,
        beta_end=0.012,
        beta_schedule="scaled_linear",
        clip_sample=False,
        set_alpha_to_one=False,
        steps_offset=1,
        prediction_type="v_prediction",
    )

    def vae_losses(random: Generator) -> dict[str, Tensor]:
        frames = windows[random.integers(len(windows), size=24), random.integers(WINDOW, size=24)]
        frames = frames.to(device).roll(int(random.integers(-3, 4)), -1) / 255
        with autocast(device, "auto"):
            mean, log_variance = vae.posterior(frames)
            logits = vae.logits(mean + (log_variance / 2).exp() * torch.randn_like(mean))
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum() / 2
        return {
            "reconstruction": F.binary_cross_entropy_with_logits(logits, frames),
            "divergence": KL_WEIGHT * divergence / frames.numel(),
        }

    _fit(vae, vae_losses, iterations, 0.03, unfinished / "vae")
    if walks is None:
        windows = torch.from_numpy(_simulated(count, False))
    with torch.no_grad(), autocast(device, "auto"):
        latents = torch.stack([vae.posterior(window.to(device) / 255)[0] for window in windows])
        vae.scale.copy_(1 / latents.std())
        latents *= vae.scale

    def denoiser_losses(random: Generator) -> dict[str, Tensor]:
        clean = latents[random.integers(len(latents), size=6)]
        noise = torch.randn_like(clean)
        # Inversion stays at low levels, so those are drawn more often.
        levels = (1000 * torch.rand(len(clean), device=device) ** 1.5).long()
        with autocast(device, "auto"):
            velocity = denoiser(scheduler.add_noise(clean, noise, levels), levels)
        return {"denoising": F.mse_loss(velocity, scheduler.get_velocity(clean, noise, levels))}

    _fit(denoiser, denoiser_losses, iterations, 0.5, unfinished / "denoiser")
    scheduler.save_pretrained(folder / "scheduler")
    with atomic(folder / COMPACT_WEIGHTS) as path:
        write_arrays(path, {k: v.half().cpu().numpy() for k, v in networks.state_dict().items()})
    shutil.rmtree(unfinished)


def _fit(network: nn.Module, losses: Losses, steps: int, limit: float, folder: Path) -> None:
    """Gradients are cut to the length `limit`: one spike would undo the training."""
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.01, fused=True)

    def clip(*_: object) -> None:
        nn.utils.clip_grad_norm_(network.parameters(), limit)

    optimizer.register_step_pre_hook(clip)
    schedule = loop.OneCycle(steps, 0.003, rising=0.1, three_phase=False)
    checkpoints = every(1000, steps)
    loop.train(network, optimizer, losses, schedule, checkpoints, 0, str(folder))


def _simulated(count: int, faults: bool) -> np.ndarray:
    """[at most count, WINDOW, 64, 64]"""
    numbers = progress(range(count), "simulation", "walk")
    walks = (training_walk(np.random.default_rng([0, n]), WINDOW, faults) for n in numbers)
    return np.stack([walk for walk in walks if len(walk) == WINDOW])


def _cut(walks: list[Silhouettes], count: int) -> np.ndarray:
    """[count, WINDOW, 64, 64] from anywhere in the walks, half of them mirrored."""
    long = [walk.frames for walk in walks if len(walk.frames) >= WINDOW]
    if not long:
        raise AuditError(
            f"A prior learns from walks of at least {WINDOW} frames, and there are none. Add "
            "people to `fit`, or use `prior: compact`."
        )
    random, windows = np.random.default_rng(0), []
    for index in random.integers(len(long), size=count):
        start = random.integers(len(long[index]) - WINDOW + 1)
        windows.append(long[index][start : start + WINDOW, :, :: random.choice([-1, 1])])
    return np.stack(windows)
