"""The two ways to find people's pixels."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from gaitprivacy.schema import Settings
from gaitprivacy.yolo.settings import MaskModel


class BackgroundSubtraction(Settings):
    """For a fixed camera: whatever differs from the empty scene, shadows and loads included."""

    method: Literal["background"]
    threshold: Annotated[int, Field(ge=1, le=254)] = 20
    """The least difference in any colour channel, out of 255."""


def _yolo_unless_named(block: object) -> object:
    return {"method": "yolo", **block} if isinstance(block, dict) else block


AnySegmentation = Annotated[
    MaskModel | BackgroundSubtraction,
    Field(discriminator="method"),
    BeforeValidator(_yolo_unless_named),
]
