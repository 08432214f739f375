"""Walking in three dimensions.

The feet are placed first and the legs follow by inverse kinematics, so a foot on the floor stays
where it is. Positions are in metres, with x to the walker's right, y ahead and z up.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gaitprivacy.simulate.body import Build, Manner
from gaitprivacy.vision.solid import CUBE

MAX_SPEED = 1.45  # metres a second; the camera's view is fitted to it

Carrying = Literal["nothing", "light", "heavy"]

_SIDES = np.array([-1.0, 1.0])  # left, right
_AHEAD = np.array([0.0, 1.0, 0.0])
# Nose, eyes and ears from the centre of the head, as shares of the stature.
FACE = np.array(
    [
        (0, 0.06, -0.008),
        (-0.019, 0.048, 0.012),
        (0.019, 0.048, 0.012),
        (-0.043, 0, 0),
        (0.043, 0, 0),
    ]
)


@dataclass(frozen=True)
class Motion:
    """One walk, in metres."""

    joints: np.ndarray
    """[T, 17, 3]"""
    toes: np.ndarray
    """[T, 2, 3]"""
    load: np.ndarray
    """[T, 8, 3] corners of the carried box; [T, 0, 3] without one."""

    def placed(self, heading: float, x: float, y: float) -> "Motion":
        """Turned clockwise by `heading` degrees, seen from above, then moved to (x, y)."""
        sin, cos = np.sin(np.radians(heading)), np.cos(np.radians(heading))
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        return Motion(*(part @ turn + (x, y, 0) for part in (self.joints, self.toes, self.load)))


def stride_length(build: Build, manner: Manner) -> float:
    """In metres."""
    return min(manner.stride * (build.thigh + build.shank), MAX_SPEED / manner.cadence)


def walk_straight(
    build: Build, manner: Manner, carrying: Carrying, times: np.ndarray, rng: np.random.Generator
) -> Motion:
    """A walk along y that passes the origin at time 0. `times` is [T], in seconds."""
    stride, start = stride_length(build, manner), rng.random()
    # Counted in strides. No one keeps perfect time, so the pace drifts.
    phase = start + manner.cadence * times + 0.012 * _drift(times, rng)
    cycles = phase[:, None] + (0, 0.5)  # [T, 2]; a heel strikes at each whole number
    forward = np.cos(2 * np.pi * cycles)  # 1 when that side's leg is ahead

    ankles, toes = _feet(build, manner, stride, cycles)
    pelvis = _vectors(-manner.sway * np.sin(2 * np.pi * phase), stride * phase, 0)
    hips = pelvis[:, None] + build.hip_width / 2 * _vectors(_SIDES, 0.08 * forward, 0)
    hips[..., 2] = pelvis[:, 2:] = _hip_height(build, manner, hips, ankles)[:, None]

    lean = manner.lean + 0.008 * _drift(times, rng)
    chest = pelvis + build.trunk * _vectors(0, np.sin(lean), np.cos(lean))
    across = _vectors(_SIDES, -manner.twist * forward, manner.shoulder_tilt * _SIDES)
    shoulders = chest[:, None] + build.shoulder_width / 2 * _unit(across)
    vigour = 1 + 0.08 * _drift(times, rng)[:, None]
    elbows, wrists = _arms(build, manner, carrying, shoulders, -forward * vigour)

    head = _head(build, chest, manner.head_tilt + 0.03 * _drift(times, rng))
    pairs = [shoulders, elbows, wrists, hips, _knees(build, hips, ankles), ankles]
    joints = np.concatenate([head, *pairs], axis=1)
    return Motion(joints, toes, _load(carrying, wrists)).placed(0, 0, -stride * start)


def _vectors(x: np.ndarray | float, y: np.ndarray | float, z: np.ndarray | float) -> np.ndarray:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _ease(share: np.ndarray) -> np.ndarray:
    """From 0 to 1, starting and ending at rest."""
    return (1 - np.cos(np.pi * np.clip(share, 0, 1))) / 2


def _drift(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Slow, smooth noise with a deviation of 1."""
    rates, starts = rng.uniform(0.1, 0.5, 2), rng.random(2)
    return np.sin(2 * np.pi * (times[:, None] * rates + starts)).sum(axis=1)


def _feet(
    build: Build, manner: Manner, stride: float, cycles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Ankles and toes, each [T, 2, 3]. A foot lands on its heel and rolls off over its toes."""
    strides, share = np.divmod(cycles, 1)
    swing = np.clip((share - manner.stance) / (1 - manner.stance), 0, 1)
    push_off = _ease((share - 0.3) / (manner.stance - 0.22)) ** 1.5
    pitch = push_off - 1.25 * _ease((swing - 0.15) / 0.85) - 0.25 * (1 - _ease(share / 0.1))
    length, rise = 0.085 * build.stature, 0.027 * build.stature  # from the toes to the ankle

    along = stride * (strides + _ease(swing) + 0.22 - (0, 0.5)) + length
    lift = manner.foot_lift * np.sin(np.pi * swing) ** 2 + length * np.maximum(-np.sin(pitch), 0)
    splay = _SIDES * np.sin(manner.toe_out)
    toes = _vectors(_SIDES * manner.step_width / 2 + length * splay, along, lift + 0.025)
    back = length * np.cos(pitch) - rise * np.sin(pitch)
    up = length * np.sin(pitch) + rise * np.cos(pitch)
    return toes + _vectors(-back * splay, -back * np.cos(manner.toe_out), up), toes


def _hip_height(build: Build, manner: Manner, hips: np.ndarray, ankles: np.ndarray) -> np.ndarray:
    """[T] as high as both legs allow, which makes the body dip at every step."""
    apart = np.square(hips - ankles)[..., :2].sum(axis=-1)
    limits = ankles[..., 2] + np.sqrt((build.thigh + build.shank) ** 2 - apart)
    softness = 0.012  # metres over which one leg takes over from the other
    return -softness * np.logaddexp(*(-limits.T / softness)) - max(manner.crouch, 0.001)


def _knees(build: Build, hips: np.ndarray, ankles: np.ndarray) -> np.ndarray:
    span = np.linalg.norm(ankles - hips, axis=-1, keepdims=True)
    down = (ankles - hips) / span
    along = (build.thigh**2 - build.shank**2 + span**2) / (2 * span)
    ahead = _unit(_AHEAD - down[..., 1:2] * down)
    return hips + along * down + np.sqrt(build.thigh**2 - along**2) * ahead


def _arms(
    build: Build, manner: Manner, carrying: Carrying, shoulders: np.ndarray, swing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Elbows and wrists, each [T, 2, 3]. `swing` is [T, 2], 1 when that arm is ahead."""
    upper = manner.arm_swing * (1 - _SIDES * manner.arm_asymmetry) * swing - 0.08
    bend = np.maximum(manner.elbow_bend + manner.elbow_swing * swing, 0.03)
    spread = _SIDES * manner.arm_spread
    if carrying == "light":  # hanging from the right hand
        upper[:, 1] *= 0.45
        bend[:, 1] *= 0.5
        spread[1] += 0.06
    elif carrying == "heavy":  # in both hands, before the belly
        upper = 0.1 * upper + 0.1
        bend = 0.15 * bend + 1.05
        spread *= 0.6
    elbows = shoulders + build.upper_arm * _unit(_vectors(spread, np.sin(upper), -np.cos(upper)))
    lower = _unit(_vectors(0.4 * spread, np.sin(upper + bend), -np.cos(upper + bend)))
    return elbows, elbows + build.forearm * lower


def _head(build: Build, chest: np.ndarray, tilt: np.ndarray) -> np.ndarray:
    """[T, 5, 3] nose, eyes and ears."""
    sin, cos = np.sin(tilt)[:, None], np.cos(tilt)[:, None]
    x, y, z = (build.stature * FACE + (0, 0, build.neck)).T
    return chest[:, None] + _vectors(x, y * cos + z * sin, z * cos - y * sin)


def _load(carrying: Carrying, wrists: np.ndarray) -> np.ndarray:
    if carrying == "light":
        return wrists[:, 1:] + (0.02, 0, -0.18) + CUBE * (0.1, 0.28, 0.2)
    if carrying == "heavy":
        return wrists.mean(axis=1, keepdims=True) + (0, 0.04, 0.03) + CUBE * (0.36, 0.28, 0.24)
    return np.empty((len(wrists), 0, 3))
