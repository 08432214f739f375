"""What an anonymizer's code has at hand: hardware, randomness, and examples to be fitted on."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gaitprivacy.anonymizers.checks import checked_frames
from gaitprivacy.core import layout
from gaitprivacy.core.clips import ORIGINAL, Clip, Input
from gaitprivacy.core.domains import Domain, Frames
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Camera
from gaitprivacy.data.formats.masks import read_masks
from gaitprivacy.data.formats.poses import read_poses
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.walks import Walk, load_silhouettes, load_walks
from gaitprivacy.study.settings.anonymizers import Anonymizer
from gaitprivacy.study.settings.base import resolve
from gaitprivacy.vision.people import Person, find_people


@dataclass(frozen=True)
class Setup:
    """What a method has at hand. It is hashable, so that loaded models can be cached by it."""

    hardware: Hardware = field(default_factory=Hardware)
    fitted: Path = Path()  # the folder that its fitting was learned into
    surveyed: Path | None = None  # likewise of its survey; None outside a study
    camera: Camera | None = None  # the settings
    camera_name: str = ""  # the sheet's


def own_random(seed: int, source: np.ndarray) -> np.random.Generator:
    """Seeded by every bit of the source, which is not released, and never by who it shows."""
    return np.random.default_rng(
        [seed, *hashlib.blake2b(source.tobytes(), digest_size=16).digest()]
    )


@dataclass(frozen=True)
class Examples:
    """Only what a fitting `sees` is there. Clips with nothing usable are left out."""

    clips: list[Clip]
    originals: Domain

    def video(self, clip: Clip) -> tuple[Video, list[list[Person]]]:
        """The frames, and everyone in each."""
        poses, masks = read_poses(layout.poses(ORIGINAL, clip)), read_masks(layout.masks(clip))
        return Video(self.originals.source(clip)), find_people(poses, masks)

    def walks(self) -> dict[Clip, Walk]:
        return load_walks(self.clips, Frames(ORIGINAL))

    def silhouettes(self) -> dict[Clip, Silhouettes]:
        return load_silhouettes(self.clips, Frames(ORIGINAL))


def apply(method: Anonymizer, kind: Input, *arguments: Any) -> Any:
    """Runs a method on one clip. `Anonymizer` says what each kind of input passes and returns."""
    result = resolve(method.drivers.get(kind, method.code))(method, *arguments)
    if kind != "video" or method.is_redrawn:
        return result
    return checked_frames(method, result, arguments[0].video)
