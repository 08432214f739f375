"""Links the boxes of one clip into tracks. Boxes are left, top, right, bottom, in pixels."""

__lazy_modules__ = ["scipy.optimize"]

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from scipy.optimize import linear_sum_assignment

MAX_GAP_SECONDS = 1.0
MIN_OVERLAP = 0.1
AGILITY = 0.2  # with which a velocity follows each step; limbs make boxes breathe


def overlap(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union, [N, 4] × [M, 4] → [N, M]."""
    return _overlap(boxes[:, None], others[None])


def _overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(min=0).prod(-1)
    areas = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1)
    return shared / np.maximum(areas - shared, 1e-9)


def match(overlaps: np.ndarray, at_least: float) -> dict[int, int]:
    """The best one-to-one assignment of rows to columns, among overlaps of `at_least`."""
    if overlaps.size == 1:
        return {0: 0} if overlaps.item() >= at_least and overlaps.item() > 0 else {}
    if not overlaps.size:
        return {}
    overlaps = np.where(overlaps >= at_least, overlaps, 0)
    pairs = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
    return {int(row): int(column) for row, column in pairs if overlaps[row, column] > 0}


def groups(values: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct integer, rising, with the rows that hold it."""
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts)[1:], strict=True)


@dataclass
class _Track:
    number: int
    box: np.ndarray
    time: float
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))  # pixels a second

    def expected(self, time: float) -> np.ndarray:
        return self.box + np.tile(self.velocity, 2) * (time - self.time)

    def move(self, box: np.ndarray, time: float) -> None:
        step = (box - self.box).reshape(2, 2).mean(0) / max(time - self.time, 1e-6)
        self.velocity += AGILITY * (step - self.velocity)
        self.box, self.time = box, time


def track(frames: np.ndarray, boxes: np.ndarray, times: np.ndarray) -> np.ndarray:
    """[N] track numbers from 0, for boxes [N, 4] in frames [N] that are shown at `times`.

    A box continues the track whose expected box, at constant velocity, it overlaps best.
    """
    numbers = np.zeros(len(frames), int)
    if _is_one_track(frames, boxes, times):
        return numbers
    live: list[_Track] = []
    count = 0
    for frame, rows in groups(frames):
        time = times[frame]
        live = [item for item in live if time - item.time <= MAX_GAP_SECONDS]
        expected = np.array([item.expected(time) for item in live]).reshape(-1, 4)
        # A track seen just now wins over a stale one, such as a double detection left behind.
        recency = _recency(np.array([time - item.time for item in live]))
        matches = match(overlap(boxes[rows], expected) * recency, MIN_OVERLAP)
        for index, row in enumerate(rows):
            if index in matches:
                live[matches[index]].move(boxes[row], time)
                numbers[row] = live[matches[index]].number
            else:
                live.append(_Track(count, boxes[row], time))
                numbers[row], count = count, count + 1
    return numbers


def _is_one_track(frames: np.ndarray, boxes: np.ndarray, times: np.ndarray) -> bool:
    """The usual clip, with one person, is settled by the same rule for all its frames at once."""
    waits = np.diff(times[frames])[:, None]
    if len(frames) < 2 or not ((waits > 0) & (waits <= MAX_GAP_SECONDS)).all():
        return False
    steps = np.diff(boxes, axis=0) @ [0.5, 0.5j, 0.5, 0.5j] / waits[:, 0].clip(1e-6)
    smoothed = accumulate(steps[:-1].tolist(), lambda v, s: v + AGILITY * (s - v), initial=0j)
    velocities = np.array(list(smoothed)).view(float).reshape(-1, 2)
    expected = boxes[:-1] + np.tile(velocities, 2) * waits
    return bool((_overlap(boxes[1:], expected) * _recency(waits[:, 0]) >= MIN_OVERLAP).all())


def _recency(waits: np.ndarray) -> np.ndarray:
    return 1 - 0.5 * waits / MAX_GAP_SECONDS
