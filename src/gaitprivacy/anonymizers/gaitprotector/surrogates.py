"""The frozen models that a protector may look into."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from gaitprivacy.anonymizers.base import Setup
from gaitprivacy.anonymizers.gaitprotector.energy import LabelModel, ShapeSurrogate, turned
from gaitprivacy.core import layout
from gaitprivacy.core.headers import read_facts
from gaitprivacy.data.rates import SAME_RATE
from gaitprivacy.recognizers.metric import read_metrics
from gaitprivacy.recognizers.silhouette.learner import FrameNetwork, SilhouetteLearner, crop
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.study.settings.protectors import surrogate_folder
from gaitprivacy.study.settings.silhouette_networks import SilhouetteNetwork


@dataclass(frozen=True)
class Surrogate:
    learner: SilhouetteLearner
    network: FrameNetwork
    fps: float | None  # that it learned at, if that is known and it sees the order of frames

    def __call__(self, frames: Tensor, heads_left: bool, fps: float | None = None) -> Tensor:
        """Frames [T, 64, 64] from 0 to 1, which are at `fps`, to [width, parts]."""
        if heads_left and self.learner.settings.mirror:
            frames = turned(frames)
        step = fps / self.fps if fps and self.fps else 1
        if abs(step - 1) <= SAME_RATE:
            return self.learner.embedding(self.network, crop(frames)[None])[0]
        # From each possible first frame, or those that are skipped would stay unprotected.
        rows = torch.arange(0, len(frames), step).long() + torch.arange(math.ceil(step))[:, None]
        walks = crop(frames)[rows.clamp(max=len(frames) - 1)]
        return self.learner.embedding(self.network, walks).mean(0)


class Surrogates(NamedTuple):
    networks: list[Surrogate]
    shape: ShapeSurrogate
    label: LabelModel | None


@lru_cache(maxsize=2)
def load_surrogates(surrogates: tuple[SilhouetteNetwork, ...], setup: Setup) -> Surrogates:
    device, networks = setup.hardware.torch_device(), []
    for number, settings in enumerate(surrogates):
        learner = invoke(settings)
        checkpoint = layout.checkpoint(surrogate_folder(setup.fitted, number), settings.iterations)
        network = learner.load(checkpoint).to(device).requires_grad_(False)
        fps = read_facts(checkpoint).get("fps") if learner.ordered else None
        networks.append(Surrogate(learner, network, fps))
    metrics = read_metrics(layout.checkpoint(surrogate_folder(setup.fitted, "shape"), 0))
    shape = ShapeSurrogate(metrics, device)
    return Surrogates(networks, shape, LabelModel.load(setup.fitted, device))
