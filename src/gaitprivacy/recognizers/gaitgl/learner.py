"""How GaitGL learns: windows of a walk in, a triplet and a plain classification loss out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gaitprivacy.recognizers.gaitgl.network import Network
from gaitprivacy.recognizers.networks.weights import State, numbered, renamed
from gaitprivacy.recognizers.silhouette.learner import SilhouetteLearner

if TYPE_CHECKING:
    from gaitprivacy.recognizers.gaitgl.recognizer import GaitGL

RENAMED = {
    "conv3d.0.conv3d": "entry",
    "LTA.0.conv3d": "shorten",
    "GLConvA0": "layers.0",
    "GLConvA1": "layers.1",
    "GLConvB2": "layers.2",
    "global_conv3d.conv3d": "whole",
    "local_conv3d.conv3d": "local",
    "HPP.p": "exponent",
    "Head0.fc_bin": "projection",
    "Bn": "norm",
    "Head1.fc_bin": "classifier",
}


@dataclass
class GaitGLLearner(SilhouetteLearner):
    settings: GaitGL
    drops = (7 / 8,)
    smoothing, logit_scale = 0, 1

    def build(self, people: int) -> Network:
        return Network(self.settings.widths, people, self.settings.fold)

    def build_like(self, state: State) -> Network:
        widths = [weight.shape[1] for weight in numbered(state, "layers.{}.whole.weight")]
        return Network(widths, state["classifier"].shape[2], state["entry.weight"].shape[1] > 1)

    def from_toolbox(self, state: State) -> State:
        return renamed(state, RENAMED)
