"""Cuts a picture into overlapping tiles of one size, which a network takes as they are."""

import math
from collections.abc import Callable, Iterator
from itertools import product

import cv2
import numpy as np

from gaitprivacy.vision.regions import corners, moved_points

# In pixels. Large tiles waste least on the whole picture, and small ones on a few places in it.
LARGE, SMALL = 1088, 448
OVERLAP = 160  # someone whom a tile's edge cuts is whole at half the size
STRIDE = 32


def zooms(shape: tuple[int, ...], least_side: int) -> Iterator[float]:
    """The picture's own resolution, and each half of it down to one that fits a tile."""
    zoom = max(least_side / max(shape[:2]), 1)
    yield zoom
    while max(shape[:2]) * zoom > LARGE:
        yield (zoom := zoom / 2)


def tiles(shape: tuple[int, ...], is_wanted: Callable[[np.ndarray], bool]) -> list[np.ndarray]:
    """The boxes of tiles that hold all the wanted places, in as few pixels as will do."""
    sides = (LARGE, SMALL) if max(shape) > LARGE else (LARGE,)  # the last size shows everyone whole
    choices = [[box for box in _grid(shape, side) if is_wanted(box)] for side in sides]
    return min(choices, key=lambda boxes: sum(np.prod(box[2:] - box[:2]) for box in boxes))


def is_cut(box: np.ndarray, tile: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether the box touches an edge of the tile that is no edge of the picture."""
    is_inner = np.r_[tile[:2] > 0, tile[2:] < shape[1::-1]]
    return bool((is_inner & (np.abs(box - tile) < 4)).any())


def turned(tile: np.ndarray, turns: int) -> tuple[np.ndarray, tuple[int, int]]:
    """The [3, 3] map into a tile that is turned anticlockwise, and its width and height."""
    view = np.vstack([cv2.getRotationMatrix2D((0, 0), 90 * turns, 1).round(), [0, 0, 1]])
    points = moved_points(view, corners(tile))
    view[:2, 2] -= points.min(0)
    width, height = np.ptp(points, axis=0).astype(int).tolist()
    return view, (width, height)


def _grid(shape: tuple[int, ...], most: int) -> Iterator[np.ndarray]:
    spans = []
    for whole in shape[1::-1]:
        count = max(math.ceil((whole - OVERLAP) / (most - OVERLAP)), 1)
        side = math.ceil((whole + (count - 1) * OVERLAP) / count / STRIDE) * STRIDE
        starts = np.linspace(0, max(whole - side, 0), count).round()
        spans.append([(start, start + side) for start in starts])
    return (
        np.array([left, top, right, bottom]) for (left, right), (top, bottom) in product(*spans)
    )
