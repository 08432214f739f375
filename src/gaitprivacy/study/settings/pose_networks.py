"""The settings of the networks on poses. Omitted ones come from the recipe and the size."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from gaitprivacy.core.schema import Precision
from gaitprivacy.study.settings.networks import NetworkSettings, Several

Widths = Annotated[tuple[Annotated[int, Field(ge=8)], ...], Field(min_length=4)]
AttentionWidth = Annotated[int, Field(gt=0, multiple_of=32)]  # a quarter of it is cut into 8 heads
BottleneckWidth = Annotated[int, Field(ge=8)]  # a bottleneck keeps an eighth

CCPG = {"upright": True, "augment": False, "learning_rate": 0.002}

GPGAITPP_RECIPES: dict[str, dict[str, Any]] = {
    "ccpg": CCPG | {"mask": False, "batch_people": 8, "batch_walks": 16}
}
SMALL_GPGAITPP = {
    "widths": (16, 16, 32, 64),
    "embedding": 128,
    "iterations": 1000,
    "batch_people": 4,
    "batch_walks": 2,
    "frames": 20,
    "learning_rate": 0.01,
}

SMALL_GPGAIT = {
    "widths": (16, 16, 32, 32),
    "embedding": 32,
    "iterations": 1000,
    "batch_people": 4,
    "batch_walks": 2,
    "frames": 30,
    "learning_rate": 0.01,
}

SMALL_GAITTR = {
    "widths": (32, 32),
    "embedding": 32,
    "iterations": 1000,
    "batch_people": 8,
    "batch_walks": 3,
    "frames": 24,
    "normalise": True,
    "learning_rate": 0.005,
    "mining": "all",
}

GAITGRAPH2_RECIPES = {"improved": {"batch_people": 64, "batch_walks": 2, "iterations": 3000}}
SMALL_GAITGRAPH2 = {
    "widths": (16, 32, 64),
    "embedding": 64,
    "iterations": 1000,
    "batch_people": 8,
    "batch_walks": 3,
    "frames": 24,
    "normalise": True,
}


class PoseNetwork(NetworkSettings):
    compile: bool = True
    """Whether a pose network's training of 5,000 iterations or more is
    [compiled](cluster.md#gpus) on a GPU."""


class PixelNetwork(PoseNetwork):
    """A network that was published with positions in pixels as its input."""

    unstored = ("normalise",)

    normalise: bool = False
    """Whether each skeleton is centred and scaled first. The published models do not do that, but
    with few training people it keeps the network from learning where each of them walked."""
    augment: bool = True
    """Whether to use the published augmentation, if the model has one."""
    embedding: PositiveInt = 128
    """The width of an embedding, for each part."""


class GPGaitFamily(PoseNetwork):
    recipe: Literal["casia-b", "ccpg"] = "casia-b"
    """The data set whose published settings are the defaults."""
    widths: Widths = (64, 64, 128, 256)
    """The channels of each block or stage."""
    embedding: PositiveInt = 256
    """The width of an embedding, for each part."""
    upright: bool = False
    """Whether each skeleton is turned until its spine is vertical."""
    augment: bool = True
    """Whether to use the published augmentation, if the model has one."""
    batch_walks: Several = 32
    mining: Literal["hard", "all"] = "hard"
    """Whether the triplet loss takes the hardest triplet of each walk, or all triplets."""
    label_smoothing: Annotated[float, Field(ge=0, lt=1)] = 0
    """The label smoothing of the cross-entropy loss."""
    precision: Precision = "auto"
    """`auto` computes in bfloat16 where the hardware has it."""


class GPGaitPlusPlus(GPGaitFamily):
    code = "gaitprivacy.recognizers.pose.gpgait:GPGaitPlusPlusLearner"
    model: Literal["gpgait++"] = "gpgait++"
    recipes, small = GPGAITPP_RECIPES, SMALL_GPGAITPP
    unstored = ("mask", "upright")

    frames: PositiveInt = 30
    mask: bool = True
    """Whether each branch attends only within its own parts of the body."""


class GPGait(GPGaitFamily):
    code = "gaitprivacy.recognizers.pose.gpgait:GPGaitLearner"
    model: Literal["gpgait"] = "gpgait"
    recipes, small = {"ccpg": CCPG}, SMALL_GPGAIT
    unstored = ("upright",)

    trunk_blocks: PositiveInt = 3
    """How many of the `widths` the branches share."""

    @model_validator(mode="after")
    def _has_branches(self) -> Self:
        if self.trunk_blocks >= len(self.widths):
            raise ValueError("`widths` needs more entries than there are `trunk_blocks`")
        return self


class GaitTR(PixelNetwork):
    code = "gaitprivacy.recognizers.pose.gaittr:GaitTRLearner"
    model: Literal["gaittr"] = "gaittr"
    unit = False
    small = SMALL_GAITTR

    recipe: Literal["vanilla", "improved"] = "vanilla"
    """`improved` mirrors some walks, and adds less noise to them."""
    widths: Annotated[tuple[AttentionWidth, ...], Field(min_length=1)] = (64, 64, 128, 256)
    """The channels of each block or stage."""
    batch_walks: Several = 64
    mining: Literal["hard", "all"] = "hard"
    """Whether the triplet loss takes the hardest triplet of each walk, or all triplets."""


class GaitGraph2(PixelNetwork):
    code = "gaitprivacy.recognizers.pose.gaitgraph2:GaitGraph2Learner"
    model: Literal["gaitgraph2"] = "gaitgraph2"
    recipes, small = GAITGRAPH2_RECIPES, SMALL_GAITGRAPH2
    adjustable = PixelNetwork.adjustable - {"frames"}  # it embeds windows of that length

    recipe: Literal["vanilla", "improved"] = "vanilla"
    """`improved` trains longer, on pairs of walks, with noise as its only augmentation."""
    iterations: NonNegativeInt = 500
    widths: Annotated[tuple[BottleneckWidth, ...], Field(min_length=3)] = (64, 32, 128, 256)
    """The channels of the two blocks for each input, and then of the blocks that see all inputs."""
    batch_people: Several | None = None
    batch_walks: Several = 768
    learning_rate: PositiveFloat = 0.005
