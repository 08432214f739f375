"""How a study names and configures a YOLO model."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from gaitprivacy.installation import EXAMPLE_POSE_MODEL
from gaitprivacy.schema import Precision, Settings

OFFICIAL_NAME = re.compile(r"yolo11[nsmlx]-(pose|seg)\.pt")
OFFICIAL_FOLDER = Path("resources/weights")


class Yolo(Settings):
    weights: str
    """An official name, which is downloaded, the path of a file, or `example`."""
    imgsz: Annotated[int, Field(ge=32, le=4096, multiple_of=32)] = 640
    """The longer side of the network's input, in pixels."""
    min_score: Annotated[float, Field(ge=0.01, lt=1)] = 0.25
    precision: Precision = "auto"
    """`auto` takes float16 on a GPU, and bfloat16 on a CPU that has it."""

    window: bool = True
    """On a CPU, a large input is searched whole in every 16th frame, and otherwise only around
    its people and whatever changes."""

    @property
    def is_official(self) -> bool:
        return bool(OFFICIAL_NAME.fullmatch(self.weights)) and not Path(self.weights).exists()

    @property
    def file(self) -> Path:
        if self.weights == "example":
            return EXAMPLE_POSE_MODEL
        return (
            OFFICIAL_FOLDER / self.weights if self.is_official else Path(self.weights).expanduser()
        )


class PoseModel(Yolo):
    weights: str = "yolo11m-pose.pt"


class MaskModel(Yolo):
    method: Literal["yolo"] = "yolo"
    weights: str = "yolo11m-seg.pt"
