"""The settings of the networks on silhouettes. Omitted ones come from the size."""

from typing import Annotated, Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, SerializeAsAny

from gaitprivacy.core.schema import Precision
from gaitprivacy.study.settings.base import chosen_by
from gaitprivacy.study.settings.networks import NetworkSettings, Several

SMALL_NETWORK = {
    "fold": True,
    "optimizer": "adam",
    "schedule": "one-cycle",
    "learning_rate": 0.003,
    "batch_walks": 2,
    "frames": 8,
    "iterations": 2000,
}

Stages = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]


class SilhouetteNetwork(NetworkSettings):
    sees = "silhouettes"
    unit = False

    batch_people: Several | None = 8
    batch_walks: Several = 16
    frames: PositiveInt = 30
    optimizer: Literal["sgd", "adam"] = "sgd"
    """The optimizer. `sgd` has a momentum of 0.9."""
    learning_rate: PositiveFloat = 0.1
    schedule: Literal["drops", "one-cycle"] = "drops"
    """`drops` divides the learning rate by ten at the published shares of `iterations`."""
    augment: bool = True
    """Whether to use the published augmentation, if the model has one."""
    fold: bool = False
    """Whether each 2 × 2 pixels become one pixel of four channels, unlike in the published models.
    Nothing of the input is lost, and the first layers cost a quarter."""
    precision: Precision = "auto"
    """`auto` computes in bfloat16 where the hardware has it."""


class GaitSet(SilhouetteNetwork):
    code = "gaitprivacy.recognizers.silhouette.gaitset:GaitSetLearner"
    model: Literal["gaitset"] = "gaitset"
    small = SMALL_NETWORK | {"widths": (16, 16, 32), "embedding": 32}

    widths: tuple[PositiveInt, PositiveInt, PositiveInt] = (32, 64, 128)
    """The channels of each block or stage."""
    embedding: PositiveInt = 256
    """The width of an embedding, for each part."""


class ResidualNetwork(SilhouetteNetwork):
    small = SMALL_NETWORK | {
        "widths": (16, 16, 32, 32),
        "embedding": 32,
        "learning_rate": 0.01,
        "neck": True,
    }

    iterations: NonNegativeInt = 60_000
    widths: Stages = (64, 128, 256, 512)
    """The channels of each block or stage."""
    blocks: Stages = (1, 1, 1, 1)
    """The blocks in each stage. `[1, 4, 4, 1]` is DeepGaitV2 for Gait3D and GREW."""
    embedding: PositiveInt = 256
    """The width of an embedding, for each part."""
    neck: bool = False
    """Whether walks are matched by the normalised embeddings that the classifier sees. If a
    published checkpoint does badly, try both values."""

    @property
    def unit(self) -> bool:  # type: ignore[override]
        return self.neck


class GaitBase(ResidualNetwork):
    code = "gaitprivacy.recognizers.silhouette.gaitbase:GaitBaseLearner"
    model: Literal["gaitbase"] = "gaitbase"


class DeepGaitV2(ResidualNetwork):
    code = "gaitprivacy.recognizers.silhouette.gaitbase:DeepGaitV2Learner"
    model: Literal["deepgaitv2"] = "deepgaitv2"
    unstored = ("neck",)  # the published checkpoints differ in it


class GaitGL(SilhouetteNetwork):
    code = "gaitprivacy.recognizers.silhouette.gaitgl:GaitGLLearner"
    model: Literal["gaitgl"] = "gaitgl"
    small = SMALL_NETWORK | {"widths": (8, 16, 32), "frames": 15}

    iterations: NonNegativeInt = 80_000
    widths: tuple[PositiveInt, PositiveInt, PositiveInt] = (32, 64, 128)
    """The channels of each stage. The last is also the width of the embedding."""
    batch_walks: Several = 8
    optimizer: Literal["sgd", "adam"] = "adam"
    learning_rate: PositiveFloat = 1e-4


SILHOUETTE_NETWORKS = GaitSet, GaitBase, DeepGaitV2, GaitGL
AnySilhouetteNetwork = Annotated[
    SerializeAsAny[SilhouetteNetwork], chosen_by("model", SilhouetteNetwork, SILHOUETTE_NETWORKS)
]
