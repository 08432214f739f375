"""What a few frames say of a recording without any model, and the detector that fits it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from gaitprivacy.core.source import Source
from gaitprivacy.data.video.reader import Video
from gaitprivacy.stages.walks.looking import changes
from gaitprivacy.vision.background import SAMPLES, empty_scene, lit_as
from gaitprivacy.vision.cameras import View
from gaitprivacy.vision.changes import CHANGE
from gaitprivacy.vision.regions import shrunk

SIDE = 480  # pixels, at which frames are compared
LEAST_HEIGHT = 12  # pixels at that size; anything lower cannot be told from leaves and flicker
SEEK = 100  # frames that can be decoded in the time of one jump
SIZES = (320, 640, 960, 1280)  # few, since each takes a while to compile
PERSON = 96  # pixels of the network's input; much smaller people are often missed


@dataclass(frozen=True)
class Glance:
    view: View
    seconds: float
    heights: list[float]  # in pixels, of what moves and has a person's shape

    @property
    def imgsz(self) -> int:
        return input_size(max(self.view.size), self.heights)


def glance(source: Source) -> Glance:
    video = Video(source)
    frames = np.unique(np.linspace(0, len(video) - 1, SAMPLES).astype(int)).tolist()
    singles = (Video(replace(source, first_frame=own, last_frame=own)) for own in frames)
    whole = video.only(frames) if len(video) < SEEK * SAMPLES else chain.from_iterable(singles)
    images = [shrunk(own, SIDE) for own in whole]
    scene = empty_scene((own, np.zeros(own.shape[:2], np.uint8)) for own in images)
    widths, heights = np.vstack([changes(own, lit_as(scene, own), CHANGE) for own in images]).T
    is_person = (heights >= LEAST_HEIGHT) & (heights > 1.5 * widths) & (heights < 5 * widths)
    size = video.info.size
    view = replace(View.of(scene), size=size)
    return Glance(
        view, float(video.times[-1]), (heights[is_person] * size[1] / len(scene)).tolist()
    )


def input_size(side: int, heights: Sequence[float]) -> int:
    """For a picture with this longer side. Large walkers do not make it small, since whoever
    stands in the background must be found too."""
    wanted = max(640, side / 2, side * PERSON / np.median(heights) if heights else 0)
    useful = min(wanted, max(side, min(2 * side, 640)))  # enlarging helps only tiny pictures
    return next((size for size in SIZES if size >= 0.9 * useful), SIZES[-1])


def official_weights(kind: str, gpu: bool) -> str:
    """The medium model has ten times the work of the smallest, which takes a CPU days."""
    return f"yolo11{'m' if gpu else 'n'}-{kind}.pt"
