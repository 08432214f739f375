"""Moves and tidies the outlines of binary masks, [T, 64, 64]."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from gaitprivacy.data.silhouettes import SIZE

FADE = 12  # frames in which one piece of a walk gives way to the next
SPECK = 12  # pixels; an island or a hole that is smaller is no part of a body


def depths(masks: np.ndarray) -> np.ndarray:
    """How many pixels inside the outline each pixel is; outside, that is negative."""

    def inside(mask: np.ndarray) -> np.ndarray:
        distance = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5)
        return (distance - 0.5).clip(0, SIZE)

    return np.stack([inside(mask) - inside(~mask) for mask in masks])


def blurred(pictures: np.ndarray, pixels: float) -> np.ndarray:
    return gaussian_filter(pictures.astype(np.float32), pixels, axes=(1, 2))


def faded(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Masks whose outline moves, frame by frame, from that of `old` to that of `new`."""
    share = np.linspace(0, 1, len(old) + 2)[1:-1, None, None]
    return without_specks((1 - share) * depths(old) + share * depths(new) > 0)


def without_specks(masks: np.ndarray) -> np.ndarray:
    def large_parts(mask: np.ndarray) -> np.ndarray:
        _, parts, facts, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
        return mask & (facts[:, cv2.CC_STAT_AREA] >= SPECK)[np.asarray(parts, int)]

    return np.stack([large_parts(~large_parts(~mask)) for mask in masks])
