"""Brings walks to one frame rate. Networks count in frames, and cadence identifies."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple

import numpy as np

from gaitprivacy.core.skeleton import MIRROR
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.data.walks import MIN_FRAMES, Walk, take

TOLERANCE = 0.1  # of a frame; timestamps are rounded
SAME_RATE = 0.02  # 29.97 passes for 30, and 24 does not for 25
MAX_GAP = 0.25  # seconds; across a longer one nothing is made up


class Timed(NamedTuple):
    """Stands for a walk that need not be kept."""

    times: np.ndarray


def usual_rate(walks: Iterable[Walk | Silhouettes | Timed]) -> float | None:
    steps = [float(np.median(np.diff(walk.times))) for walk in walks]
    return round(1 / median_low(steps), 2) if steps else None


def at_rate[AnyWalk: (Walk, Silhouettes)](walk: AnyWalk, fps: float | None) -> AnyWalk:
    """Poses are interpolated, and silhouettes repeated or left out."""
    steps = np.diff(walk.times) * (fps or 0)
    near = steps[np.diff(walk.times) <= MAX_GAP]
    is_even = (np.abs(near - near.round()) <= TOLERANCE).all()
    if not fps or (is_even and abs(np.median(steps) - 1) <= SAME_RATE):
        return walk
    times = walk.times[0] + np.arange(int(steps.sum() + TOLERANCE) + 1) / fps
    after = np.searchsorted(walk.times, times).clip(1, len(walk.times) - 1)
    gaps = walk.times[after] - walk.times[after - 1]
    share = ((times - walk.times[after - 1]) / gaps).clip(0, 1)
    kept = (gaps <= MAX_GAP) | (np.minimum(share, 1 - share) * gaps * fps <= 0.5)
    if kept.sum() < MIN_FRAMES:
        return walk
    times, after, share = times[kept], after[kept], share[kept]
    nearest, other = after - (share < 0.5), after - (share >= 0.5)
    moved = replace(take(walk, nearest), times=times)
    if isinstance(moved, Walk) and isinstance(walk, Walk):
        towards = _unswapped(walk.joints[other], moved.joints) - moved.joints
        joints = moved.joints + np.minimum(share, 1 - share)[:, None, None] * towards
        return Walk(joints, times)  # type: ignore[return-value]
    return moved


def _unswapped(joints: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Halfway between a pose and its left-right swap, the legs would stand together."""
    options = np.stack([joints, joints[:, MIRROR]])
    best = np.abs(options - like)[..., :2].sum((2, 3)).argmin(0)
    return options[best, np.arange(len(joints))]
