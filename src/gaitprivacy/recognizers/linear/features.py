"""What is measured of a piece of a walk. Nothing depends on which limb is called the left one."""

from typing import NamedTuple

import numpy as np

from gaitprivacy.recognizers.linear.body import EARS, NOSE, STILL, Body, follow, limbs
from gaitprivacy.recognizers.linear.rhythm import find_steps, harmonic
from gaitprivacy.skeleton import HEAD, SHOULDERS
from gaitprivacy.walks import Walk

EXTREMES = 0.1, 0.9  # quantiles, which a few wrong poses do not move
SIDE_BY_SIDE = 0.05  # heights; of two joints closer than this, neither is clearly ahead


class Description(NamedTuple):
    features: np.ndarray  # [pieces, F]
    views: np.ndarray  # [pieces, 3]: how the walker moves across, down and out of the picture


def describe(pieces: list[Walk]) -> Description:
    bodies = [follow(piece) for piece in pieces]
    features = [_features(body, piece.times) for body, piece in zip(bodies, pieces, strict=True)]
    return Description(
        np.stack(features), np.stack([view(body.velocity, body.growth) for body in bodies])
    )


def _features(body: Body, times: np.ndarray) -> np.ndarray:
    cadence, phase = find_steps(body, times)
    signals = step_signals(body)
    return np.r_[
        pace(cadence, body.velocity, body.height),
        _lengths(body.points).mean(0),
        signals.mean(0),
        np.quantile(signals, EXTREMES, axis=0).ravel(),
        harmonic(signals, phase).ravel(),
    ]


def pace(cadence: float, velocity: np.ndarray, height: float) -> np.ndarray:
    """Cadence, speed, step length and height. As logarithms, which zoom only shifts."""
    speed = np.hypot(*velocity) + 0.1  # so that standing still has a logarithm
    return np.log([cadence, speed, speed / cadence, height])


def step_signals(body: Body) -> np.ndarray:
    """[T, N] positions and angles that repeat with every step."""
    left, right = body.points[:, 1::2], body.points[:, 2::2]
    apart = (left - right)[:, len(HEAD) // 2 :]
    # How much lower the joint that is ahead is than its partner.
    tilts = apart[..., 1] * np.tanh(apart[..., 0] / SIDE_BY_SIDE)
    # Upper arm, forearm, thigh and shin against the vertical, then the bend of elbow and knee.
    bones = limbs(body.points)[:, :4]
    angles = np.arctan2(bones[..., 0], bones[..., 1])
    angles = np.sort(np.concatenate([angles, angles[:, 1::2] - angles[:, ::2]], axis=1), axis=2)
    groups = body.points[:, NOSE], (left + right) / 2, np.abs(apart), tilts, angles, body.bounce
    return np.hstack([group.reshape(len(left), -1) for group in groups])


def _lengths(points: np.ndarray) -> np.ndarray:
    """[T, 7]: the limbs, the face and the neck."""
    ears = points[:, EARS].mean(1)
    head = np.stack([points[:, NOSE] - ears, ears - points[:, SHOULDERS].mean(1)], axis=1)
    return np.c_[np.linalg.norm(limbs(points), axis=3).mean(2), np.linalg.norm(head, axis=2)]


def view(velocity: np.ndarray, growth: float) -> np.ndarray:
    """Each number is between about -1 and 1."""
    return np.r_[velocity / np.hypot(np.hypot(*velocity), STILL), 3 * growth]
