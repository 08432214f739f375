"""Means and deviations of a walk's normalised joints and limb lengths."""

import numpy as np

from gaitprivacy.skeleton import EDGES, HIPS, MIRROR
from gaitprivacy.walks import Walk

NOSE, EARS = 0, [3, 4]


def describe(walks: list[Walk]) -> np.ndarray:
    """[walks, features]"""
    return np.stack([_describe(walk.joints[..., :2]) for walk in walks])


def _describe(points: np.ndarray) -> np.ndarray:
    points = points - points[:, HIPS].mean(1, keepdims=True)
    points = points / np.ptp(points[..., 1], axis=1)[:, None, None]
    # Seen from the side, a walk to the left is a mirrored walk to the right.
    if (points[:, NOSE, 0] - points[:, EARS, 0].mean(1)).mean() < 0:
        points = points[:, MIRROR] * [-1, 1]
    starts, ends = np.array(EDGES).T
    lengths = np.linalg.norm(points[:, starts] - points[:, ends], axis=2)
    values = np.concatenate([points.reshape(len(points), -1), lengths], axis=1)
    return np.concatenate([values.mean(0), values.std(0)])
