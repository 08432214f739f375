"""Looks for people a few times a second, and not at all while nothing moves."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.data.video.reader import VideoInfo, frame_interval
from gaitprivacy.vision.background import difference
from gaitprivacy.vision.changes import without_specks
from gaitprivacy.vision.detectors import BATCH, PoseFinder
from gaitprivacy.vision.regions import shrunk

INTERVAL = 0.2  # seconds between looks; a walker moves by less than their own width
CHANGE = 10  # grey levels
LEAST_HEIGHT = 24  # pixels of the network's input; a clock in the picture's corner is lower
_JOIN = np.ones((5, 3), np.uint8)


class Look(NamedTuple):
    """Everyone in one frame."""

    frame: int
    image: np.ndarray
    boxes: np.ndarray  # [N, 4]
    scores: np.ndarray  # [N]
    joints: np.ndarray  # [N, 17, 3]


def frames_to_look_at(times: np.ndarray) -> np.ndarray:
    """The first frame of every interval, whatever the frame rate is and however it varies."""
    ticks = np.floor((times + frame_interval(times) / 2) / INTERVAL)
    return np.flatnonzero(np.diff(ticks, prepend=-np.inf))


def looks(
    frames: Iterable[tuple[int, np.ndarray]], info: VideoInfo, find: PoseFinder, imgsz: int
) -> Iterator[Look]:
    """Of numbered frames, those in which something has moved."""
    for batch in batched(_moving(frames, imgsz), BATCH):
        numbers, images = zip(*batch, strict=True)
        found = find(images, replace(info, times=info.times[list(numbers)]))
        for index, (frame, image) in enumerate(batch):
            rows = found.frame == index
            yield Look(frame, image, found.box[rows], found.score[rows], found.joints[rows])


def _moving(
    frames: Iterable[tuple[int, np.ndarray]], imgsz: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Each is compared with the last that was passed on, so that slow movement adds up."""
    last = None
    for frame, image in frames:
        small = shrunk(image, imgsz // 2)
        if (
            last is None
            or (changes(small, last)[:, 1] >= LEAST_HEIGHT * max(small.shape) / imgsz).any()
        ):
            last = small
            yield frame, image


def changes(image: np.ndarray, other: np.ndarray, levels: int = CHANGE) -> np.ndarray:
    """[N, 2] the width and height of each patch in which two BGR images differ."""
    changed = without_specks(difference(image, other) >= levels)
    patches = cv2.connectedComponentsWithStats(cv2.morphologyEx(changed, cv2.MORPH_CLOSE, _JOIN))[2]
    return patches[1:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
