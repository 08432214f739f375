"""Separates a walk into the body's path through the picture and its movement about that path."""

from dataclasses import dataclass

import numpy as np

from gaitprivacy.skeleton import ANKLES, HIPS, MIRROR, SHOULDERS
from gaitprivacy.walks import Walk

NOSE, EARS, ELBOWS, WRISTS, KNEES = 0, [3, 4], [7, 8], [9, 10], [13, 14]
LIMBS = (SHOULDERS, ELBOWS), (ELBOWS, WRISTS), (HIPS, KNEES), (KNEES, ANKLES), (SHOULDERS, HIPS)
UPRIGHT = slice(2, None)  # the limbs that add up to the body's height
STILL = 0.3  # heights a second; below this, the direction of travel is mostly noise
LIMIT = 3  # heights, or heights a second; anything larger is a wrong pose


@dataclass(frozen=True)
class Body:
    """A walker who heads to the right. Lengths are in heights unless stated."""

    points: np.ndarray  # [T, 17, 2] about each frame's centre
    bounce: np.ndarray  # [T, 2] the centre about its smooth path
    velocity: np.ndarray  # [2] heights a second
    growth: float  # heights a second, positive when approaching the camera
    height: float  # pixels along the legs and trunk, from ankles to shoulders


def follow(walk: Walk) -> Body:
    points = np.nan_to_num(walk.joints[..., :2]).clip(-1e6, 1e6)
    times = walk.times - walk.times.mean()
    # One frame's height is noisy and changes with the step; dividing by it would blur both.
    heights = np.linalg.norm(limbs(points)[:, UPRIGHT], axis=3).mean(2).sum(1)
    heights = np.maximum(trend(heights, times), 1)
    height = float(heights.mean())

    # A walk to the left is a mirrored walk to the right. The face decides for a slow walker.
    velocities = slope((points + points[:, MIRROR]) / 2, times) / height  # [17, 2]
    facing = (points[:, NOSE, 0] - points[:, EARS, 0].mean(1)).mean() / height
    if velocities[:, 0].mean() + 5 * facing < 0:
        points, velocities = points[:, MIRROR] * [-1, 1], velocities * [-1, 1]
    velocity = velocities.mean(0)

    centre = points.mean(1)
    points = (points - centre[:, None]) / heights[:, None, None]
    # On a slanting path, whatever is ahead looks higher or lower. Each joint's track says how much.
    slants = velocities[:, 1] * velocity[0] / (velocity @ velocity + STILL**2)
    points[..., 1] -= slants * points[..., 0]
    return Body(
        points=points.clip(-LIMIT, LIMIT),
        bounce=((centre - trend(centre, times)) / heights[:, None]).clip(-LIMIT, LIMIT),
        velocity=velocity.clip(-LIMIT, LIMIT),
        growth=float(slope(heights / height, times).clip(-LIMIT, LIMIT)),
        height=height,
    )


def limbs(points: np.ndarray) -> np.ndarray:
    """[T, 17, 2] → [T, limb, side, 2], each from its upper to its lower end."""
    return np.stack([points[:, lower] - points[:, upper] for upper, lower in LIMBS], axis=1)


def trend(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The parabola through values [T] or [T, N]; perspective bends a steady walk's track."""
    powers = np.vander(times - times.mean(), 3)
    return powers @ np.linalg.lstsq(powers, values, rcond=None)[0]


def slope(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The change a second of values [T, ...], for times whose mean is 0."""
    return np.tensordot(times, values, 1) / max(times @ times, 1e-12)
