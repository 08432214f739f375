"""How GaitGraph2 learns and embeds: windows of a walk in pixels, and a contrastive loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor

from gaitprivacy.recognizers.gaitgraph2 import toolbox
from gaitprivacy.recognizers.gaitgraph2.descriptors import describe, repair
from gaitprivacy.recognizers.gaitgraph2.network import Network
from gaitprivacy.recognizers.networks import augment
from gaitprivacy.recognizers.networks.body import normalise
from gaitprivacy.recognizers.networks.pose_learner import PoseLearner
from gaitprivacy.recognizers.networks.weights import State, numbered
from gaitprivacy.skeleton import MIRROR
from gaitprivacy.training.batches import even_windows
from gaitprivacy.training.losses import contrastive
from gaitprivacy.training.schedule import OneCycle

if TYPE_CHECKING:
    from gaitprivacy.recognizers.gaitgraph2.recognizer import GaitGraph2


@dataclass
class GaitGraph2Learner(PoseLearner[Network]):
    settings: GaitGraph2

    def build(self, people: int) -> Network:
        return Network(self.settings.widths, self.settings.embedding)

    def build_like(self, state: State) -> Network:
        scales = [
            state["branches.0.layers.0.temporal.norm.weight"],
            state["branches.0.layers.1.temporal.up_norm.weight"],
            *numbered(state, "trunk.{}.temporal.up_norm.weight"),
        ]
        return Network([len(scale) for scale in scales], len(state["projection.weight"]))

    def from_toolbox(self, state: State) -> State:
        return toolbox.convert(state)

    def optimizer(self, network: Network) -> torch.optim.Optimizer:
        return torch.optim.AdamW(network.parameters(), weight_decay=1e-5, fused=True)

    def schedule(self) -> OneCycle:
        steps, peak = self.settings.iterations, self.settings.learning_rate
        return OneCycle(steps, peak, rising=0.3, first=0.04, last=4e-6, three_phase=False)

    def training_frames(self, walk: Tensor) -> Tensor:
        return self.scaled(repair(walk) if self.settings.recipe == "vanilla" else walk)

    def scaled(self, walk: Tensor) -> Tensor:
        return normalise(walk) if self.settings.normalise else walk

    def losses(self, network: Network, batch: Tensor, labels: Tensor) -> dict[str, Tensor]:
        embeddings = network(describe(self.augmented(batch) if self.settings.augment else batch))
        return {"contrastive": contrastive(F.normalize(embeddings), labels).mean()}

    def augmented(self, batch: Tensor) -> Tensor:
        if self.settings.recipe == "improved":
            return augment.add_noise(batch, 0.05)
        batch = augment.offset_joints(augment.swap_sides(augment.reverse(batch)), 0.25)
        return augment.shift(augment.add_noise(batch, 0.05), (4, 1))

    def test_frames(self, walk: Tensor) -> Tensor:
        return self.scaled(repair(walk))

    def embed(self, network: Network, batch: Tensor, present: Tensor) -> Tensor:
        """The published model takes one random window; this is the mean over the whole walk."""
        lengths = present.flatten(1).sum(1).tolist()
        rows = [even_windows(length, self.settings.frames) for length in lengths]
        windows = torch.cat([walk[chosen] for walk, chosen in zip(batch, rows, strict=True)])
        views = windows, windows.flip(1), windows[:, :, MIRROR]
        embeddings = F.normalize(torch.cat([network(describe(view)) for view in views], 1))
        by_walk = embeddings.split([len(chosen) for chosen in rows])
        return F.normalize(torch.stack([walk.mean(0) for walk in by_walk]))
