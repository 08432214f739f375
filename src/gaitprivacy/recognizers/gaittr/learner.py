"""How GaitTR learns: positions in pixels in, a triplet loss out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from torch import Tensor

from gaitprivacy.recognizers.gaittr import toolbox
from gaitprivacy.recognizers.gaittr.network import Network, describe
from gaitprivacy.recognizers.networks import augment
from gaitprivacy.recognizers.networks.body import normalise
from gaitprivacy.recognizers.networks.pose_learner import PoseLearner
from gaitprivacy.recognizers.networks.weights import State, numbered
from gaitprivacy.training.losses import triplet
from gaitprivacy.training.schedule import OneCycle

if TYPE_CHECKING:
    from gaitprivacy.recognizers.gaittr.recognizer import GaitTR


@dataclass
class GaitTRLearner(PoseLearner[Network]):
    settings: GaitTR

    def build(self, people: int) -> Network:
        return Network(self.settings.widths, self.settings.embedding)

    def build_like(self, state: State) -> Network:
        widths = [len(scale) for scale in numbered(state, "blocks.{}.attended_norm.weight")]
        return Network(widths, len(state["projection.weight"]))

    def from_toolbox(self, state: State) -> State:
        return toolbox.convert(state)

    def schedule(self) -> OneCycle:
        return OneCycle(self.settings.iterations, self.settings.learning_rate, last=1e-5)

    def training_frames(self, walk: Tensor) -> Tensor:
        return (normalise(walk) if self.settings.normalise else walk)[..., :2]

    def losses(self, network: Network, batch: Tensor, labels: Tensor) -> dict[str, Tensor]:
        embeddings = network(describe(self.augmented(batch) if self.settings.augment else batch))
        return {"triplet": triplet(embeddings, labels, self.settings.mining).mean()}

    def augmented(self, batch: Tensor) -> Tensor:
        if self.settings.recipe == "vanilla":
            batch = augment.swap_sides(augment.add_noise(batch, 0.3))
        else:
            batch = augment.mirror(augment.swap_sides(batch))
        return augment.offset_joints(batch, 0.3)

    def test_frames(self, walk: Tensor) -> Tensor:
        return describe(self.training_frames(walk))

    def embed(self, network: Network, batch: Tensor, present: Tensor) -> Tensor:
        return network(batch, present)
