"""How GPGait and GPGait++ learn: descriptors in, a triplet and a classification loss out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from torch import Tensor

from gaitprivacy.recognizers.gpgaitpp import descriptors, toolbox
from gaitprivacy.recognizers.gpgaitpp.network import TRUNK_BLOCKS, MakeBlock, Network
from gaitprivacy.recognizers.networks import augment
from gaitprivacy.recognizers.networks.body import normalise
from gaitprivacy.recognizers.networks.pose_learner import PoseLearner
from gaitprivacy.recognizers.networks.weights import State, numbered
from gaitprivacy.training.losses import cross_entropy, triplet
from gaitprivacy.training.precision import autocast
from gaitprivacy.training.schedule import OneCycle

if TYPE_CHECKING:
    from gaitprivacy.recognizers.gpgaitpp.family import GPGaitFamily


@dataclass
class FamilyLearner(PoseLearner[Network]):
    settings: GPGaitFamily
    block: MakeBlock
    masked: bool = True
    trunk: int = TRUNK_BLOCKS
    rising: float = OneCycle.rising
    ordered: bool = True

    def build(self, people: int) -> Network:
        shape = self.settings.widths, self.settings.embedding, people
        return Network(self.block, *shape, self.masked, self.trunk)

    def build_like(self, state: State) -> Network:
        trunk, branch = (
            numbered(state, f"pose.{group}.{{}}.entry.weight")
            for group in ("trunk", "branches.whole")
        )
        # A block is as wide as the input of whatever follows it.
        widths = [weight.shape[1] for weight in (*trunk[1:], *branch, state["head.projection"])]
        _, embedding, classes = state["head.classifier"].shape
        return Network(self.block, widths, embedding, classes, self.masked, len(trunk))

    def from_toolbox(self, state: State) -> State:
        return toolbox.convert(state)

    def adapt(self, network: Network, people: int) -> None:
        network.head.reset_classifier(people)

    def schedule(self) -> OneCycle:
        return OneCycle(self.settings.iterations, self.settings.learning_rate, self.rising)

    def training_frames(self, walk: Tensor) -> Tensor:
        points = descriptors.upright(walk[..., :2]) if self.settings.upright else walk[..., :2]
        return normalise(points)

    def losses(self, network: Network, batch: Tensor, labels: Tensor) -> dict[str, Tensor]:
        if self.settings.augment:
            batch = augment.offset_joints(augment.swap_sides(batch), 0.3)
        frames = descriptors.describe(batch)
        with autocast(batch.device, self.settings.precision):
            projected, _, cosines = network(frames)
        return {
            "triplet": triplet(projected, labels, self.settings.mining).mean(),
            "cross-entropy": cross_entropy(cosines, labels, self.settings.label_smoothing).mean(),
        }

    def test_frames(self, walk: Tensor) -> Tensor:
        return descriptors.describe(self.training_frames(walk))

    def embed(self, network: Network, batch: Tensor, present: Tensor) -> Tensor:
        with autocast(batch.device, self.settings.precision):
            return network(batch, present)[1]
