"""How GaitBase learns: any frames of a walk in, a triplet and a classification loss out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from gaitprivacy.recognizers.gaitbase import toolbox
from gaitprivacy.recognizers.gaitbase.network import STRIDES, Network
from gaitprivacy.recognizers.networks.weights import State, numbered
from gaitprivacy.recognizers.silhouette.learner import SilhouetteLearner
from gaitprivacy.recognizers.silhouette.network import FrameNetwork

if TYPE_CHECKING:
    from gaitprivacy.recognizers.gaitbase.recognizer import ResidualNetwork


@dataclass
class GaitBaseLearner(SilhouetteLearner):
    settings: ResidualNetwork
    ordered = temporal = False
    drops = 2 / 6, 4 / 6, 5 / 6

    def build(self, people: int) -> Network:
        s = self.settings
        return Network(s.widths, s.blocks, s.embedding, people, s.fold, self.temporal)

    def build_like(self, state: State) -> Network:
        stages = [numbered(state, f"stages.{i}.{{}}.first.norm.bias") for i in range(len(STRIDES))]
        widths, blocks = [len(stage[0]) for stage in stages], [len(stage) for stage in stages]
        _, embedding, classes = state["head.classifier"].shape
        fold = state["stem.conv.weight"].shape[1] > 1
        return Network(widths, blocks, embedding, classes, fold, self.temporal)

    def from_toolbox(self, state: State) -> State:
        return toolbox.convert(state)

    def augmented(self, batch: Tensor) -> Tensor:
        from gaitprivacy.recognizers.silhouette.augment import ROTATE_AND_ERASE  # slow to import

        return torch.stack([ROTATE_AND_ERASE(walk) for walk in batch])

    def embedding(self, network: FrameNetwork, frames: Tensor) -> Tensor:
        embeddings, _, neck = self.output(network, frames)
        assert neck is not None
        return neck if self.settings.neck else embeddings
