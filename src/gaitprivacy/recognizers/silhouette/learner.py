"""What all networks on silhouettes share: their form, some layers, and how they learn and embed.

Maps are [N·T, C, H, W] for a layer that sees single frames, and [N, C, T, H, W] for one that sees
time. In memory both are [N, T, H, W, C], so one is a view of the other, and convolutions are quick.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import reduce
from typing import ClassVar, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.silhouettes import MARGIN, Silhouettes
from gaitprivacy.nn.layers import autocast
from gaitprivacy.nn.loop import Drops, OneCycle, Schedule
from gaitprivacy.nn.losses import LOGIT_SCALE, cross_entropy, triplet
from gaitprivacy.recognizers.learner import Learner
from gaitprivacy.study.settings.silhouette_networks import SilhouetteNetwork

FOLD = 2

TRIPLET_MARGIN = 0.2
WEIGHT_DECAY = 5e-4
PIECE_FRAMES = 120  # of a long walk at once, to bound memory; a multiple of every stride


class Output(NamedTuple):
    embeddings: Tensor  # [N, width, parts]
    logits: Tensor | None = None  # [N, classes, parts]
    neck: Tensor | None = None  # the embeddings, normalised for the classifier


class FrameNetwork(nn.Module, ABC):
    """Computes maps along a walk, takes their maximum over time, and embeds that."""

    stride = 1  # frames for each map
    reach = 0  # frames on each side that a map depends on; a multiple of the stride

    @abstractmethod
    def maps(self, frames: Tensor) -> list[Tensor]:
        """[N, T, 64, 44] from 0 to 1 → maps [N, C, T // stride, H, W]."""

    @abstractmethod
    def describe(self, maxima: list[Tensor]) -> Output:
        """From each map's maximum over time, [N, C, H, W] in float32."""

    def reset_classifier(self, classes: int) -> None:
        """Replaces the classifier, if there is one."""

    def forward(self, frames: Tensor) -> Output:
        return self.describe([temporal_max(x) for x in self.maps(frames)])


def crop(frames: Tensor) -> Tensor:
    """[..., 64, 64] → [..., 64, 44]."""
    return frames[..., MARGIN:-MARGIN]


def as_images(frames: Tensor, fold: bool) -> Tensor:
    """[N, T, H, W] → [N·T, 1, H, W], or folded, [N·T, 4, H / 2, W / 2]."""
    side = FOLD if fold else 1
    tiles = frames.flatten(0, 1).unflatten(2, (-1, side)).unflatten(1, (-1, side))
    return tiles.transpose(2, 3).flatten(3).contiguous().permute(0, 3, 1, 2)


def input_channels(fold: bool) -> int:
    return FOLD**2 if fold else 1


def as_walks(images: Tensor, walks: int) -> Tensor:
    """[N·T, C, H, W] → [N, C, T, H, W]."""
    return images.unflatten(0, (walks, -1)).transpose(1, 2)


def temporal_max(x: Tensor) -> Tensor:
    """[N, C, T, H, W] → [N, C, H, W] in float32. Pooling has a quicker gradient than `amax`."""
    pooled = F.max_pool2d(x.flatten(3), (x.shape[2], 1))
    return pooled[:, :, 0].unflatten(2, x.shape[3:]).float()


def strips(x: Tensor, count: int) -> Tensor:
    """[N, C, H, W] → [N, C, count]: the mean plus the maximum of each horizontal strip."""
    size = x.shape[2] // count, x.shape[3]
    return (F.avg_pool2d(x, size) + F.max_pool2d(x, size))[..., 0]


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)


def initialise_norms(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            nn.init.normal_(layer.weight, 1, 0.02)


class SilhouetteLearner(Learner[FrameNetwork]):
    settings: SilhouetteNetwork
    drops: ClassVar[tuple[float, ...]]  # shares of the iterations at which the rate falls
    smoothing, logit_scale = 0.1, LOGIT_SCALE

    def optimizer(self, network: FrameNetwork) -> torch.optim.Optimizer:
        weights = network.parameters()
        if self.settings.optimizer == "sgd":
            return torch.optim.SGD(weights, momentum=0.9, weight_decay=WEIGHT_DECAY)
        return torch.optim.Adam(weights, weight_decay=WEIGHT_DECAY, fused=True)

    def schedule(self) -> Schedule:
        steps, rate = self.settings.iterations, self.settings.learning_rate
        if self.settings.schedule == "drops":
            return Drops(steps, rate, self.drops)
        return OneCycle(steps, rate, rising=0.15, first=0.1, last=0.01, three_phase=False)

    def adapt(self, network: FrameNetwork, people: int) -> None:
        network.reset_classifier(people)

    def prepare(self, walk: Silhouettes) -> Tensor:
        """[T, 64, 64] uint8."""
        return torch.tensor(walk.heading_right() if self.settings.mirror else walk.frames)

    def augmented(self, batch: Tensor) -> Tensor:
        """[N, T, 64, 64] → [N, T, 64, 44], both from 0 to 1."""
        return crop(batch)

    def classes(self, labels: Tensor) -> Tensor:
        """What the classifier is to say of these people."""
        return labels

    def losses(self, network: FrameNetwork, batch: Tensor, labels: Tensor) -> dict[str, Tensor]:
        frames = self.augmented(batch / 255) if self.settings.augment else crop(batch) / 255
        embeddings, logits, _ = network.describe(self._maxima(network, frames))
        terms = {"triplet": triplet(embeddings, labels, "all", TRIPLET_MARGIN).mean()}
        if logits is not None:
            loss = cross_entropy(logits, self.classes(labels), self.smoothing, self.logit_scale)
            terms["cross-entropy"] = loss.mean()
        return terms

    def output(self, network: FrameNetwork, frames: Tensor) -> Output:
        """For whole walks [N, T, 64, 44]. Long ones go in pieces, which changes nothing."""
        pieces = []
        for start in range(0, max(frames.shape[1] - network.stride + 1, 1), PIECE_FRAMES):
            first = max(start - network.reach, 0)
            piece = frames[:, first : start + PIECE_FRAMES + network.reach]
            own = (start - first) // network.stride
            kept = slice(own, own + PIECE_FRAMES // network.stride)
            pieces.append(self._maxima(network, piece, kept))
            pieces = [[reduce(torch.maximum, maps) for maps in zip(*pieces, strict=True)]]
        return network.describe(pieces[0])

    def embedding(self, network: FrameNetwork, frames: Tensor) -> Tensor:
        """Float frames [N, T, 64, 44] from 0 to 1 → [N, width, parts], with gradients.

        The frames are taken as they are: with `mirror`, give those of `heading_right`.
        """
        return self.output(network, frames).embeddings

    def whole(self, walk: Silhouettes, device: torch.device) -> Tensor:
        """[1, T, 64, 44] from 0 to 1."""
        return crop(self.prepare(walk)).to(device)[None] / 255

    def embedder(self, walks: list[Silhouettes], hardware: Hardware) -> Callable[[str], np.ndarray]:
        device = hardware.torch_device()
        if len(self.settings.checkpoints()) > 1:
            walks = list(walks)  # a GPU would wait for them to be read again

        @torch.inference_mode()
        def embed(checkpoint: str) -> np.ndarray:
            network = self.load(checkpoint).to(device)
            embeddings = [self.embedding(network, self.whole(walk, device)) for walk in walks]
            return torch.cat(embeddings).cpu().numpy()

        return embed

    def _maxima(
        self, network: FrameNetwork, frames: Tensor, kept: slice = slice(None)
    ) -> list[Tensor]:
        with autocast(frames.device, self.settings.precision):
            maps = network.maps(frames)
        return [temporal_max(x[:, :, kept]) for x in maps]
