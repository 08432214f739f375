"""The patches of a frame that differ from its scene, and those that are more than flicker."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.tracking import overlap
from gaitprivacy.vision.canvas import Canvas
from gaitprivacy.vision.cover import BOX_MARGIN, Cover, convex_cover
from gaitprivacy.vision.people import EDGE_SECONDS, Person, boxes_of, tracked, tracks_of
from gaitprivacy.vision.reel import Reel
from gaitprivacy.vision.regions import corners, moved_points

# In pixels of the working size.
MIN_WIDTH, MIN_LENGTH = 2, 6
MAX_MARGIN = 8
MAX_BLOBS = 400  # in a frame; more are joined until they are no more
SPECK_AREA = 0.0005  # of the picture; anything smaller must look or move like someone
MIN_UPRIGHT = 1.25  # height over width
MIN_TRAVEL = 0.4  # of its own size
_GAP = np.ones((7, 3), np.uint8)


def is_more_than_a_line(width: int, height: int) -> bool:
    """Someone upright may show as a sliver. What is flat and as thin is a tape or a wire."""
    return min(width, height / 2.5) >= MIN_WIDTH and max(width, height) >= MIN_LENGTH


def is_upright(width: float, height: float) -> bool:
    return height >= max(MIN_UPRIGHT * width, 1.5 * MIN_LENGTH)


def blobs(changed: np.ndarray, reel: Reel, fits: Callable[[int, int], bool]) -> list[Person]:
    """Of [h, w] uint8 at the working size, those whose width and height `fits`."""
    if not changed.any():
        return []
    joined = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, _GAP)
    while True:
        outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        outlines = [own for own in outlines if fits(*cv2.boundingRect(own)[2:])]
        if len(outlines) <= MAX_BLOBS:
            return [_blob(outline, reel) for outline in outlines]
        joined = cv2.dilate(joined, _GAP)


def _blob(outline: np.ndarray, reel: Reel) -> Person:
    left, top, width, height = cv2.boundingRect(outline)
    margin = np.clip(BOX_MARGIN * max(width, height), 3, MAX_MARGIN) * reel.shrink
    (rows, columns), pixels = _widened((outline[:, 0] + 0.5) * reel.shrink, margin, reel.shape)
    box = np.array([left, top, left + width, top + height], float) * reel.shrink
    mask = Mask.pack(0, columns.start, rows.start, 0, pixels)
    return Person(box, max(width, height) * reel.shrink, mask=mask, doubt="moving")


def _widened(outline: np.ndarray, margin: float, shape: tuple[int, ...]) -> Cover:
    """Its convex hull, as parts of a person may match the scene, unless that is mostly empty."""
    (rows, columns), pixels = hull = convex_cover(outline, margin, shape)
    own = np.zeros_like(pixels)
    rim = np.floor(outline - [columns.start, rows.start]).astype(np.int32)
    cv2.fillPoly(own, [rim], 1)
    cv2.polylines(own, [rim], True, 1, round(2 * margin))
    return hull if 2 * np.count_nonzero(own) > np.count_nonzero(pixels) else Cover(hull.window, own)


def without_flicker(
    plain: list[list[Person]],
    faint: list[list[Person]],
    reel: Reel,
    canvas: Canvas,
    times: np.ndarray,
) -> list[list[Person]]:
    """Each frame's blobs, in tracks. A `faint` one counts only if it walks steadily one way."""
    kept: list[list[Person]] = [[] for _ in times]
    parts: list[list[Person]] = [[] for _ in times]
    for found in (faint, plain):
        for frames, track in tracks_of(tracked(found, times, by_mask=True), lambda _: True):
            boxes = boxes_of(track).reshape(-1, 2, 2)
            sides, matrices = boxes[:, 1] - boxes[:, 0], [canvas.matrices[own] for own in frames]
            way = np.mean(list(map(moved_points, matrices, boxes)), axis=1)
            travel = np.ptp(way, axis=0).max()
            travels = travel >= MIN_TRAVEL * sides.max()
            is_large = sides.prod(1).max() >= SPECK_AREA * np.prod(reel.shape[:2])
            stands = is_upright(*np.median(sides, axis=0) / reel.shrink)
            if found is faint:
                is_steady = np.abs(way[-1] - way[0]).max() > 0.8 * travel
                counts = travels and is_steady and len(track) >= max(5, 0.6 * np.ptp(frames))
            else:
                counts = is_large or stands or (travels and len(track) >= 3)
            shown = list(zip(frames, track, strict=True)) if counts else []
            for frame, own in [*shown, *(_gaps(shown, times, reel) if stands else ())]:
                if (overlap(own.box[None], boxes_of(kept[frame])) > 0.3).any():
                    parts[frame].append(replace(own, doubt="part"))
                else:
                    kept[frame].append(own)
    return [a + b for a, b in zip(tracked(kept, times, by_mask=True), parts, strict=True)]


def _gaps(
    track: list[tuple[int, Person]], times: np.ndarray, reel: Reel
) -> Iterator[tuple[int, Person]]:
    """A walker who matches the scene for a moment is between where they were and will be."""
    for (start, before), (stop, after) in pairwise(track):
        if stop > start + 1 and times[stop] - times[start] <= EDGE_SECONDS:
            points = np.vstack([corners(own.box) for own in (before, after)])
            (rows, columns), pixels = convex_cover(points, 3 * reel.shrink, reel.shape)
            between = replace(before, mask=Mask.pack(0, columns.start, rows.start, 0, pixels))
            yield from ((frame, between) for frame in range(start + 1, stop))
