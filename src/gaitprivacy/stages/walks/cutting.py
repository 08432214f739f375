"""Cuts a person's trail into walks: the stretches in which they keep going one way."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gaitprivacy.stages.walks.following import Sighting
from gaitprivacy.stages.walks.likeness import usual_clothes

MIN_SECONDS = 1.35  # more than one stride
MAX_SECONDS = 12.0  # a longer walk is divided evenly
MIN_SPEED = 0.2  # body heights a second; people walk at about 0.75
MIN_TRAVEL = 0.6  # body heights
EDGE_SECONDS = 0.21
AROUND = 0.45  # seconds before and after, over which a speed is taken
# A step away from the camera moves the feet up the picture, and shrinks the body, by about a third
# of what a step across it moves them.
DEPTH = 3.0


@dataclass(frozen=True)
class Walk:
    first_frame: int
    last_frame: int
    start: float  # seconds into the recording
    seconds: float
    walker: tuple[int, int]  # a point on them, in pixels
    walker_frame: int
    clothes: np.ndarray
    thumbnails: list[bytes]


def walks_in(trail: list[Sighting], frame_times: np.ndarray) -> Iterator[Walk]:
    seen = [own for own in trail if own.is_whole]
    if not seen or seen[-1].time - seen[0].time < MIN_SECONDS:
        return
    times, path = np.array([own.time for own in seen]), _path(np.array([own.box for own in seen]))
    before, after = np.searchsorted(times, [times - AROUND, times + AROUND])
    spans = np.maximum(times[after - 1] - times[before], 1e-6)
    is_going = np.linalg.norm(path[after - 1] - path[before], axis=1) / spans >= MIN_SPEED
    breaks = np.flatnonzero(np.diff(is_going) | (np.diff(times) > 2 * AROUND)) + 1
    for rows in np.split(np.arange(len(seen)), breaks):
        seconds, travel = np.ptp(times[rows]), np.linalg.norm(path[rows[-1]] - path[rows[0]])
        if is_going[rows[0]] and seconds >= MIN_SECONDS and travel >= MIN_TRAVEL:
            for part in np.array_split(rows, int(seconds // MAX_SECONDS) + 1):
                yield _walk([seen[row] for row in part], frame_times)


def _path(boxes: np.ndarray) -> np.ndarray:
    """[N, 2] roughly where on the floor, across and away, in body heights from the start."""
    left, top, right, bottom = boxes.T
    heights = bottom - top
    across = np.diff(left + right) / (heights[1:] + heights[:-1])
    down = 2 * np.diff(bottom) / (heights[1:] + heights[:-1])
    # Bending over lowers a box's top alone, and a low camera sees little more than that of a step.
    nearer = DEPTH * (down + np.diff(np.log(heights)) / 2)
    return np.cumsum(np.r_[[[0, 0]], np.c_[across, nearer]], axis=0)


def _walk(seen: list[Sighting], times: np.ndarray) -> Walk:
    # An audit stops if it finds nobody where the sheet points.
    surest = max(seen[1:-1] or seen, key=lambda own: (not own.is_at_edge, own.score))
    # Whoever comes or goes by the picture's side is in view until about the next look.
    early, late = (EDGE_SECONDS * (own.is_at_edge and own.is_alone) for own in (seen[0], seen[-1]))
    first = min(int(np.searchsorted(times, seen[0].time - early)), seen[0].frame)
    last = int(np.searchsorted(times, seen[-1].time + late, "right")) - 1
    x, y = surest.box.reshape(2, 2).mean(0).round().astype(int).tolist()
    return Walk(
        first,
        last,
        float(times[first]),
        float(times[last] - times[first]),
        (x, y),
        surest.frame,
        usual_clothes([own.clothes for own in seen]),
        [seen[len(seen) * quarter // 4].thumbnail for quarter in (1, 2, 3)],
    )
