"""The settings of what finds people's poses and their pixels."""

import re
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field, field_validator

from gaitprivacy.core.files import sha256
from gaitprivacy.core.headers import read_metadata
from gaitprivacy.core.installation import EXAMPLE_POSE_MODEL
from gaitprivacy.core.schema import Precision
from gaitprivacy.study.settings.base import Component
from gaitprivacy.study.weights import backbones

OFFICIAL_NAME = re.compile(r"yolo(11|26)[nsmlx]-(pose|seg)\.pt")
OFFICIAL_FOLDER = Path("resources/weights")


class Detector(Component):
    """Its `driver` takes the settings, the hardware and a cache folder, and returns one of the
    finders in `vision.detectors`."""

    driver: ClassVar[str]  # module:name
    needs_poses: ClassVar[bool] = False  # whether it is given the poses of the same frames

    def problems(self, simulated: bool) -> dict[str, str]:
        """By setting, why it cannot be used on simulated people, or on real ones."""
        return {}

    @property
    def knows_only_simulated_people(self) -> bool:
        return False

    def modules(self) -> list[str]:
        return [*super().modules(), self.driver.partition(":")[0]]


class PoseEstimator(Detector):
    """Anything that a study can name under `pose`.

    Its code is `load(settings, hardware)`, which returns a function from a BGR image to the boxes
    [N, 4], scores [N] and joints [N, 17, 3] of everyone in it.
    """

    driver = "gaitprivacy.vision.framewise:load_poses"

    model: str = "yolo"


class Yolo(Detector):
    gpu = True
    ending: ClassVar[str]  # of the official names

    weights: str
    """An official YOLO11 or YOLO26 name, which is downloaded, or the path of an ultralytics model.
    For a simulated cohort, `pose` may be `{weights: example, imgsz: 320}`."""
    imgsz: Annotated[int, Field(ge=32, le=4096, multiple_of=32)] = 640
    """The longer side of the network's input, in pixels."""
    min_score: Annotated[float, Field(ge=0.01, lt=1)] = 0.25
    """The lowest score at which a detection counts."""
    precision: Precision = "auto"
    """`auto` takes float16 on a GPU, and bfloat16 on a CPU that has it."""

    window: bool = True
    """On a CPU with an `imgsz` of 320 or more, most frames are searched only in
    [windows](methods.md#poses) around people and whatever changes."""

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

    def downloads(self) -> list[str]:
        return [str(self.file)] if self.is_official else []

    def key(self) -> object:
        weights = self.weights if self.is_official else sha256(self.file)
        return self.model_dump(exclude={"weights"}), weights

    def watched_files(self) -> list[Path]:
        return [self.file]

    def problems(self, simulated: bool) -> dict[str, str]:
        if self.is_official and self.weights.endswith(self.ending):
            return {}
        if self.is_official or not self.file.is_file():
            kind = "pose" if "pose" in self.ending else "segmentation"
            return {
                "weights": f"{self.weights} is neither a file nor an official {kind} model. "
                f"Give a path from the working directory, or a name such as yolo11m{self.ending}."
            }
        if not simulated and self.knows_only_simulated_people:
            return {
                "weights": "this model has seen only simulated walkers. It would miss real "
                f"people, which looks like privacy. Use a model such as yolo11m{self.ending}."
            }
        return {}

    @property
    def knows_only_simulated_people(self) -> bool:
        is_own = self.file.suffix == ".safetensors"
        return is_own and read_metadata(self.file).get("trained_on") == "simulated"


class PoseModel(Yolo, PoseEstimator):
    driver = "gaitprivacy.vision.yolo.load:load_poses"
    ending = "-pose.pt"

    model: Literal["yolo"] = "yolo"
    weights: str = "yolo11m-pose.pt"


class MaskModel(Yolo):
    driver = "gaitprivacy.vision.yolo.load:load_masks"
    ending = "-seg.pt"

    method: Literal["yolo"] = "yolo"
    weights: str = "yolo11m-seg.pt"


class BackgroundSubtraction(Detector):
    """`segmentation: {method: background}` needs no model, but a fixed camera. It takes whatever
    differs from the empty scene for a person, including shadows and loads."""

    driver = "gaitprivacy.vision.subtraction:Subtractor"
    needs_poses = True

    method: Literal["background"]
    threshold: Annotated[int, Field(ge=1, le=254)] = 20
    """The least difference in any colour channel, out of 255."""


class Detr(Detector):
    """`second_detector: {model: detr}` shares no design and no weights with the anonymizers'
    detectors, so it misses other people than they do. It is slow without a GPU."""

    driver = "gaitprivacy.vision.detr:BoxFinder"
    gpu = True

    model: Literal["detr"] = "detr"
    weights: str = "facebook/detr-resnet-50"
    """A model's name on the Hugging Face Hub, which is downloaded, or its folder."""
    imgsz: Annotated[int, Field(ge=32, le=4096)] = 1333
    """The longer side of the network's input, in pixels."""
    min_score: Annotated[float, Field(ge=0.01, lt=1)] = 0.9
    """The lowest score at which a detection counts."""

    @field_validator("weights")
    @classmethod
    def _is_there(cls, weights: str) -> str:
        return backbones.checked(weights, "DETR", "facebook/detr-resnet-50")

    def downloads(self) -> list[str]:
        return backbones.downloads(self.weights)

    def key(self) -> object:
        return self, backbones.file_keys(self.weights)


def _yolo_unless_named(block: object) -> object:
    return {"method": "yolo", **block} if isinstance(block, dict) else block


AnySegmentation = Annotated[
    MaskModel | BackgroundSubtraction,
    Field(discriminator="method"),
    BeforeValidator(_yolo_unless_named),
]
