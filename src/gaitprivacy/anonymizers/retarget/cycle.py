"""The figure's ways of walking and running, each as one stride in three dimensions.

Lengths are in metres, from the floor below the pelvis: x to the figure's right, y ahead and z up.
Its 19 points are the 17 joints, and then the left and right toes.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from gaitprivacy.core.skeleton import ANKLES, HIPS, KNEES, MIRROR
from gaitprivacy.simulate.body import Manner, draw_build, draw_manner
from gaitprivacy.simulate.gait import walk_straight
from gaitprivacy.vision.floor import STATURE

HARMONICS = 8
TOES = [17, 18]
POINT_MIRROR = [*MIRROR, 18, 17]
SLOW = 0.4  # strides a second, at which the simulator shortens no stride


class Gait(NamedTuple):
    series: np.ndarray  # [waves, 19, 3] Fourier series
    stride: float  # metres
    pace: float = 1.0  # its speed, as a share of `SPEED`

    def at(self, phases: np.ndarray) -> np.ndarray:
        """[T] radians, 0 when the left foot is farthest ahead → [T, 19, 3]."""
        return np.tensordot(waves(phases), self.series, 1)


def waves(phases: np.ndarray) -> np.ndarray:
    """[T] → [T, waves]: a constant, then cosines, then sines."""
    angles = np.outer(phases, np.arange(1, HARMONICS + 1))
    return np.c_[np.ones(len(phases)), np.cos(angles), np.sin(angles)]


@cache
def common_gait() -> Gait:
    """That of the simulator's average person. It comes from no recording."""
    return _gait(_average_manner())


@cache
def running_gait() -> Gait:
    legs = {"stride": 2.4, "stance": 0.36, "foot_lift": 0.17, "step_width": 0.09, "crouch": 0.02}
    rest = {"lean": 0.17, "arm_swing": 0.55, "elbow_bend": 1.5}
    return _gait(replace(_average_manner(), **legs, **rest))


@cache
def standing_pose() -> np.ndarray:
    """[19, 3], with the origin between the ankles."""
    still = replace(_average_manner(), stride=0.01, foot_lift=0, arm_swing=0, elbow_swing=0, lean=0)
    points = _simulate(replace(still, elbow_bend=0.25, step_width=0.17))[0]
    # Treading on the spot lifts the heels, so each joint is taken where it is lowest.
    pose = np.c_[np.median(points[..., :2], axis=0), points[..., 2].min(0)]
    # The simulator's knees are never straight.
    for joints, below in ((KNEES, ANKLES), (HIPS, KNEES)):
        bone = pose[joints[0]] - pose[below[0]]
        above = [*range(13), *joints]
        pose[above] += [0, -bone[1], np.hypot(*bone[1:]) - bone[2]]
    pose[:, 1] -= pose[ANKLES, 1].mean()
    return (pose + pose[POINT_MIRROR] * [-1, 1, 1]) / 2


def _gait(manner: Manner) -> Gait:
    points, progress, stride = _simulate(manner)
    phases = 2 * np.pi * progress / stride
    lead = points[:, ANKLES[0], 1] - points[:, ANKLES[1], 1]
    first = np.linalg.lstsq(waves(phases), lead, rcond=None)[0][[1, 1 + HARMONICS]]
    phases -= np.arctan2(first[1], first[0])
    series = np.linalg.lstsq(waves(phases), points.reshape(len(points), -1), rcond=None)[0]
    return Gait(series.reshape(len(series), -1, 3), stride)


@cache
def _average_manner() -> Manner:
    random = np.random.default_rng(0)
    walks = [vars(draw_manner(random, random, individuality=0)) for _ in range(100)]
    return Manner(**{name: float(np.mean([walk[name] for walk in walks])) for name in walks[0]})


def _simulate(manner: Manner) -> tuple[np.ndarray, np.ndarray, float]:
    """Points [T, 19, 3], the metres [T] walked until then, and the stride."""
    random = np.random.default_rng(0)
    build = draw_build(random, individuality=0)
    times, scale = np.arange(0, 20, 0.03) / SLOW, STATURE / build.stature
    motion = walk_straight(build, replace(manner, cadence=SLOW), "nothing", times, random)
    points = scale * np.concatenate([motion.joints, motion.toes], axis=1)
    progress = points[:, HIPS, 1].mean(1)
    points[..., 1] -= progress[:, None]
    return points, progress, scale * manner.stride * (build.thigh + build.shank)
