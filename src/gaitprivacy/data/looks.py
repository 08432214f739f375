"""What the recognizers of pixels see of a clip: features that were measured once and stored."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from safetensors.numpy import load_file

from gaitprivacy.core import layout
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.domains import Frames


@dataclass(frozen=True)
class Looks:
    """Features of each of a clip's `spans`. The halves show how much they vary within a person."""

    features: np.ndarray  # [3, groups, width]
    view: np.ndarray  # [3] how the walker moves across, down and out of the picture
    stored: dict[str, np.ndarray]  # all arrays of the clip's file
    times: ClassVar[np.ndarray] = np.zeros(1)  # it counts as one frame


def spans[T: (list[Any], np.ndarray)](frames: T) -> list[T]:
    """All frames, the first half and the second."""
    half = -(-len(frames) // 2)
    return [frames, frames[:half], frames[-half:]]


def load_looks(clips: list[Clip], frames: Frames, name: str, array: str) -> dict[Clip, Looks]:
    """Of the clips that have that array. Whichever frames are paired, a recipient sees them all."""
    files = {clip: load_file(layout.looks(name, frames.domain, clip)) for clip in clips}
    return {
        clip: Looks(own[array], own["view"], own) for clip, own in files.items() if array in own
    }
