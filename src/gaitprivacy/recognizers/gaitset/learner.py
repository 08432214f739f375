"""How GaitSet learns: any frames of a walk in, a triplet loss out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gaitprivacy.recognizers.gaitset.network import Network
from gaitprivacy.recognizers.networks.weights import State, numbered, renamed
from gaitprivacy.recognizers.silhouette.learner import SilhouetteLearner

if TYPE_CHECKING:
    from gaitprivacy.recognizers.gaitset.recognizer import GaitSet

RENAMED = {
    **{f"set_block{i + 1}.forward_block": f"of_frames.{i}" for i in range(3)},
    **{f"gl_block{i + 2}": f"of_set.{i}" for i in range(2)},
    "conv.weight": "weight",
    "Head.fc_bin": "projection",
}


@dataclass
class GaitSetLearner(SilhouetteLearner):
    settings: GaitSet
    ordered = False
    drops = 1 / 4, 2 / 4, 3 / 4

    def build(self, people: int) -> Network:
        return Network(self.settings.widths, self.settings.embedding, self.settings.fold)

    def build_like(self, state: State) -> Network:
        stages = numbered(state, "of_frames.{}.0.weight")
        widths, fold = [len(weight) for weight in stages], stages[0].shape[1] > 1
        return Network(widths, state["projection"].shape[2], fold)

    def from_toolbox(self, state: State) -> State:
        return renamed(state, RENAMED)
