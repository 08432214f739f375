"""The one picture that a shot is drawn on, and how the empty scene departs from it over time.

Only the light is renewed, and never the detail, so nobody who comes to rest can seep into it.
"""

from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np

from gaitprivacy.anonymizers.retarget.description import CELLS, Light
from gaitprivacy.vision.background import difference, filled, free_median
from gaitprivacy.vision.cover import around_people
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import shrunk
from gaitprivacy.vision.tracks import Track

SCENES = 8  # of a shot's chunks, at most, whose median is its picture
THUMBNAIL = 128  # pixels on the longer side, at which each chunk's scene is kept
LIGHTS = 4, 3  # across and down
DARK = 8  # levels that are added before two are divided
MAX_GAIN = 4
CHANGE = 35  # levels by which something that stands there differs from the picture
MAX_THING = 0.3  # of the picture; a larger change is one of the light

Search = Callable[[np.ndarray], list[Person]]


class Backdrop:
    def __init__(self, box: np.ndarray) -> None:
        """`box` is what the picture holds, in pixels of the shot's reference frame."""
        self.corner, self.size = box[:2], (box[2:] - box[:2]).tolist()
        self.shift = np.array([[1, 0, -box[0]], [0, 1, -box[1]], [0, 0, 1]], float)
        self._pictures: list[tuple[np.ndarray, np.ndarray]] = []
        self._offered = 0
        self._chunks: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def add(
        self, picture: np.ndarray, holes: np.ndarray, onto: np.ndarray, times: np.ndarray
    ) -> None:
        """A chunk's scene, which [3, 3] `onto` lays on the reference frame."""
        matrix, holes = self.shift @ onto, holes * np.uint8(255)
        picture, holes = (
            cv2.warpPerspective(own, matrix, self.size, borderMode=cv2.BORDER_REPLICATE)
            for own in (picture, holes)
        )
        self._offer(picture, holes)
        small = shrunk(picture, THUMBNAIL), shrunk(holes, THUMBNAIL) > 0
        self._chunks.append((times[[0, -1]], *small))

    def extend(self, later: "Backdrop") -> None:
        self._offer(*later.median())
        self._chunks += later._chunks

    def _offer(self, picture: np.ndarray, holes: np.ndarray) -> None:
        """Those that are kept are spread over the shot, however long it gets."""
        if self._offered % (1 << (self._offered // SCENES).bit_length()) == 0:
            self._pictures = self._pictures[:: 2 if len(self._pictures) == SCENES else 1]
            self._pictures.append((picture, holes))
        self._offered += 1

    def median(self) -> tuple[np.ndarray, np.ndarray]:
        """The picture, and [H, W] uint8 its holes."""
        picture, free = free_median(self._pictures)
        return picture, (free == 0).view(np.uint8)

    def condense(self) -> None:
        """Keeps only the median, which is small enough to be stored."""
        self._pictures, self._offered = [self.median()], 1

    def picture(self, search: Search | None) -> tuple[np.ndarray, list[Person]]:
        return emptied(self._pictures, search)

    def departures(self, picture: np.ndarray) -> tuple[Light, list[Track]]:
        """The light of each chunk, and the boxes of whatever stood still through it and is not as
        in the picture, such as a parked vehicle."""
        usual, gains, things = shrunk(picture, THUMBNAIL), [], []
        for times, scene, holes in self._chunks:
            ratios = (np.where(holes[..., None], usual, scene) + 1.0 * DARK) / (usual + 1.0 * DARK)
            gains.append(_gains(ratios))
            changed = (difference(scene, lit(usual, gains[-1])) >= CHANGE) & ~holes
            for box in _boxes(changed):
                boxes = np.tile(
                    box * self.size[0] / usual.shape[1] + np.tile(self.corner, 2), (2, 1)
                )
                things.append(Track(times, boxes, np.full((2, 17), np.nan), np.ones(2, bool)))
        return Light(np.array([own[0].mean() for own in self._chunks]), np.array(gains)), things


def emptied(
    pictures: Iterable[tuple[np.ndarray, np.ndarray]], search: Search | None
) -> tuple[np.ndarray, list[Person]]:
    """One scene from several, each with its holes. Someone whom one took for part of the scene is
    outvoted by the others, and whoever the `search` then finds is taken out, and returned."""
    picture, free = free_median(pictures)
    picture = filled(picture, _coarse(free == 0))
    if people := search(picture) if search else []:
        picture = filled(picture, _coarse(around_people(people, *[picture.shape] * 2) > 0))
    return picture, people


def lit(picture: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """With gains [rows, columns, 3], which are spread smoothly over it."""
    spread = cv2.resize(gains.astype(np.float32), picture.shape[1::-1])
    return cv2.multiply(picture, spread, dtype=cv2.CV_8U)


def _gains(ratios: np.ndarray) -> np.ndarray:
    """Each part's median, kept near the whole picture's, since a vehicle may fill a part."""
    whole, (across, down) = np.median(ratios, (0, 1)), np.minimum(LIGHTS, ratios.shape[1::-1])
    gains = [
        [np.median(part, (0, 1)) for part in np.array_split(row, across, 1)]
        for row in np.array_split(ratios, down)
    ]
    return np.clip(gains, whole / 1.2, whole * 1.2).clip(1 / MAX_GAIN, MAX_GAIN).round(2)


def _boxes(changed: np.ndarray) -> Iterator[np.ndarray]:
    solid = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(solid)[2][1:]:
        if width * height <= MAX_THING * changed.size:
            yield np.array([left, top, left + width, top + height])


def _coarse(holes: np.ndarray) -> np.ndarray:
    """Widened to whole cells. Where someone stood throughout, the hole has their size."""
    side = -(-len(holes) // CELLS)
    rows, columns = (np.arange(0, length, side) for length in holes.shape)
    cells = np.logical_or.reduceat(np.logical_or.reduceat(holes, rows), columns, 1)
    return np.ascontiguousarray(cells.repeat(side, 0).repeat(side, 1)[: len(holes), : len(holes.T)])
