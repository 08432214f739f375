"""What to read: a video, a folder of frames or a ROS bag, a range in it, and the camera's lens."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.schema import Settings

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
POSE_SUFFIXES = (".json",)
BAG_SUFFIXES = (".bag", ".db3", ".mcap", ".db3.zstd", ".mcap.zstd")
CLIP_SUFFIXES = IMAGE_SUFFIXES + POSE_SUFFIXES + BAG_SUFFIXES
BAG_METADATA = "metadata.yaml"
STRAYS = 3  # other files that may lie among frames
NUMBER = re.compile(r"([0-9]+)")


def _opencv_coefficients(values: tuple[float, ...]) -> tuple[float, ...]:
    if len(values) not in (4, 5, 8, 12, 14):
        raise ValueError("give 4, 5, 8, 12 or 14 coefficients: k1, k2, p1, p2, k3, ...")
    return values


class Camera(Settings):
    """A camera's intrinsics in OpenCV's models, in pixels of the upright frame. They remove lens
    distortion, and replace the `camera_info` of a ROS bag."""

    width: PositiveInt
    """The width of the frame that the intrinsics describe."""
    height: PositiveInt
    """The height of that frame."""
    fx: PositiveFloat
    """The horizontal focal length."""
    fy: PositiveFloat
    """The vertical focal length."""
    cx: float
    """The column of the principal point."""
    cy: float
    """The row of the principal point."""
    distortion: Annotated[tuple[float, ...], AfterValidator(_opencv_coefficients)]
    """The 4, 5, 8, 12 or 14 coefficients k1, k2, p1, p2, k3 and so on."""
    model: Literal["pinhole", "fisheye"] = "pinhole"
    """The lens model. `fisheye` takes the four coefficients k1 to k4."""
    elevation: Annotated[float, Field(ge=0.3, le=200)] | None = None
    """The metres above the floor. With `tilt`, it gives [the floor](retarget.md#the-floor)."""
    tilt: Annotated[float, Field(ge=-30, le=90)] | None = None
    """The degrees below the horizontal."""
    roll: Annotated[float, Field(ge=-45, le=45)] = 0
    """The degrees clockwise, as seen from behind the camera."""

    @model_validator(mode="after")
    def _hangs_somewhere(self) -> Self:
        if (self.elevation is None) != (self.tilt is None) or (self.roll and self.tilt is None):
            raise ValueError("give both `elevation` and `tilt`, or neither, and `roll` with them")
        return self

    @model_validator(mode="after")
    def _fits_its_model(self) -> Self:
        if self.model == "fisheye" and len(self.distortion) != 4:
            raise ValueError("a fisheye's `distortion` has 4 coefficients: k1, k2, k3, k4")
        return self


@dataclass(frozen=True, slots=True)
class Source:
    path: str
    first_frame: int = 0
    last_frame: int | None = None  # included
    seconds: tuple[float, float] | None = None  # times of the first and last frame, instead
    camera: Camera | None = None
    folder_fps: float = 30.0  # folders of frames carry no timestamps
    is_recut: bool = False  # as in `VideoInfo`
    topic: str = ""  # of a bag that has several image topics
    undistort: bool = True  # by `camera`, or else by a bag's camera_info
    original: "Source | None" = None  # of a copy, which has no camera_info of its own


def is_bag(path: str | Path) -> bool:
    """Whether it is one ROS bag: a file, or the folder that ROS 2 writes. Nothing is opened."""
    is_whole = not Path(path).is_dir() or Path(path, BAG_METADATA).is_file()
    return is_whole and bool(bag_files(str(path)))


def bag_files(path: str) -> list[str]:
    """The files of a bag in order, or none. A folder of bags counts as one that was split."""
    if not Path(path).is_dir():
        return [path] if path.lower().endswith(BAG_SUFFIXES) else []
    return _bag_among(path, _names(path, CLIP_SUFFIXES))


def _bag_among(folder: str, names: list[str]) -> list[str]:
    if not (parts := [name for name in names if name.lower().endswith(BAG_SUFFIXES)]):
        return []
    # Frames that were extracted may lie beside their bag.
    is_frames = len(names) > len(parts) + STRAYS and not Path(folder, BAG_METADATA).is_file()
    return [] if is_frames else _paths(folder, parts)


def frame_files(folder: str) -> list[str]:
    """The images in a folder, in natural order: 2.png comes before 10.png."""
    if not (names := _names(folder, IMAGE_SUFFIXES)):
        raise AuditError(
            f"{folder} holds no images ({', '.join(IMAGE_SUFFIXES)}). Name the folder of frames."
        )
    return _paths(folder, _frames(folder, names, "images"))


def pose_files(folder: str) -> list[str]:
    """Likewise the JSON files, of which OpenPose writes one for each frame."""
    if not (names := _names(folder, POSE_SUFFIXES)):
        raise AuditError(f"{folder} holds no .json files. Name OpenPose's folder, or a pose file.")
    return _paths(folder, _frames(folder, names, "pose files"))


def clip_files(folder: str) -> list[str]:
    """All that may be read of a folder, whatever the study's input."""
    names = _names(folder, CLIP_SUFFIXES)
    if parts := _bag_among(folder, names):
        return [*parts, *map(str, Path(folder).glob(BAG_METADATA))]
    if not names:
        raise AuditError(
            f"{folder} holds no images ({', '.join(IMAGE_SUFFIXES)}) and no .json files. "
            "Name the folder of frames."
        )
    return _paths(folder, names)


def _names(folder: str, suffixes: tuple[str, ...]) -> list[str]:
    names = (entry.name for entry in os.scandir(folder))
    return [name for name in names if name.lower().endswith(suffixes) and name[0] != "."]


def _paths(folder: str, names: list[str]) -> list[str]:
    return [str(Path(folder, name)) for name in sorted(names, key=natural_order)]


def _frames(folder: str, names: list[str], kind: str) -> list[str]:
    """Frames differ in their numbers alone. A few other files, such as a thumbnail, are strays."""
    series = defaultdict(list)
    for name in names:
        series[NUMBER.sub("0", name.lower())].append(name)
    *strays, frames = sorted(series.values(), key=len)
    if strays and len(strays[-1]) > min(STRAYS, len(frames) / 3):
        raise AuditError(
            f"{folder} holds two series of {kind}, such as {min(frames)} and {min(strays[-1])}. "
            "Keep one in it."
        )
    return frames


def natural_order(name: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(NUMBER.split(name))]
