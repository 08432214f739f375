"""The settings that GPGait and GPGait++ have in common."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from gaitprivacy.recognizers.networks.settings import PoseNetwork, Several
from gaitprivacy.schema import Precision

Widths = Annotated[tuple[Annotated[int, Field(ge=8)], ...], Field(min_length=4)]

CCPG = {"upright": True, "augment": False, "learning_rate": 0.002}


class GPGaitFamily(PoseNetwork):
    recipe: Literal["casia-b", "ccpg"] = "casia-b"
    widths: Widths = (64, 64, 128, 256)
    embedding: PositiveInt = 256
    upright: bool = False
    augment: bool = True
    batch_walks: Several = 32
    mining: Literal["hard", "all"] = "hard"
    label_smoothing: Annotated[float, Field(ge=0, lt=1)] = 0
    precision: Precision = "auto"
    """`auto` runs the blocks in bfloat16 where the hardware has it."""
