"""Rectangles of a picture. Boxes are left, top, right, bottom, in pixels."""

import math

import cv2
import numpy as np


def window(box: np.ndarray, margin: float, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of a box with a margin, cut to a picture of that shape."""
    left, top = (max(math.floor(edge - margin), 0) for edge in box[:2])
    right, bottom = (max(math.ceil(edge + margin), 0) for edge in box[2:])
    return slice(min(top, shape[0]), min(bottom, shape[0])), slice(
        min(left, shape[1]), min(right, shape[1])
    )


def paint_box(mask: np.ndarray, box: np.ndarray, margin: float) -> None:
    mask[window(box, margin, mask.shape)] = 1


def moved_points(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[N, 2] through a [3, 3] homography."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return moved[:, :2] / np.maximum(moved[:, 2:], 1e-3)


def corners(box: np.ndarray) -> np.ndarray:
    return np.asarray(box, float)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)


def bounds(points: np.ndarray) -> np.ndarray:
    return np.concatenate([points.min(0), points.max(0)])


def moved_boxes(matrix: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """[N, 4] around the boxes' corners, after a [3, 3] homography."""
    points = moved_points(matrix, boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2))
    return np.hstack([points.reshape(-1, 4, 2).min(1), points.reshape(-1, 4, 2).max(1)])


def share_within(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How much of each box lies in each other one, [N, 4] × [M, 4] → [N, M]."""
    a, b = boxes[:, None], others[None]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return sides.clip(min=0).prod(-1) / np.maximum((a[..., 2:] - a[..., :2]).prod(-1), 1e-9)


def shrunk(image: np.ndarray, longer_side: int) -> np.ndarray:
    """No larger than that. Each pixel is the mean of those that it stands for."""
    while max(image.shape[:2]) >= 2 * longer_side and min(image.shape[:2]) > 1:
        even = image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2]
        image = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # a fast path
    shrink = max(max(image.shape[:2]) / longer_side, 1)
    return cv2.resize(image, [max(round(side / shrink), 1) for side in image.shape[1::-1]])
