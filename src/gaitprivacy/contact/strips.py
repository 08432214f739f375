"""Sample frames of a clip that has no video: its silhouettes, or figures drawn from its poses."""

import cv2
import numpy as np

from gaitprivacy import layout
from gaitprivacy.clips import Clip
from gaitprivacy.figure import draw_figure
from gaitprivacy.formats.poses import read_poses
from gaitprivacy.formats.silhouettes import read_silhouettes
from gaitprivacy.silhouettes import SIZE

SIDE = 2 * SIZE  # of a tile
# By whether the source and the released silhouette have a pixel: removed is red, added blue.
_COLOURS = np.array([[(0, 0, 0), (255, 140, 0)], [(40, 40, 230), (255, 255, 255)]], np.uint8)


def silhouette_tiles(clip: Clip, name: str, source: str) -> dict[int, np.ndarray]:
    """By frame, [128, 128, 3]: the silhouette, with its differences from the source's."""
    before, after = (
        read_silhouettes(layout.silhouettes(domain, clip)) for domain in (source, name)
    )
    old = dict(zip(before.frame.tolist(), before.pictures >> 7, strict=True))
    return {
        frame: _COLOURS[old.get(frame, new), new].repeat(2, 0).repeat(2, 1)
        for frame, new in _some(after.frame, after.pictures >> 7)
    }


def pose_tiles(clip: Clip, name: str, source: str) -> dict[int, np.ndarray]:
    """By frame, [128, 128, 3]: the figure, with the source's joints as red dots."""
    before, after = (read_poses(layout.poses(domain, clip)) for domain in (source, name))
    old = dict(zip(before.frame[before.walker].tolist(), before.joints[before.walker], strict=True))
    tiles = {}
    for frame, joints in _some(after.frame[after.walker], after.joints[after.walker]):
        low, high = joints[:, :2].min(0), joints[:, :2].max(0)
        scale = 0.75 * SIDE / max(*(high - low), 1)
        new, dots = (
            (points[:, :2] - (low + high) / 2) * scale + SIDE / 2
            for points in (joints, old.get(frame, joints))
        )
        tiles[frame] = np.full((SIDE, SIDE, 3), 235, np.uint8)
        draw_figure(tiles[frame], new, 0.85 * SIDE)
        for dot in np.nan_to_num(dots).clip(-SIDE, 2 * SIDE).astype(int).tolist():
            cv2.circle(tiles[frame], dot, 1, (0, 0, 230), -1)
    return tiles


def _some(frames: np.ndarray, values: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Every other frame from the middle of the clip, so that a step can be followed."""
    rows = range(max(len(frames) // 2 - 14, 0), len(frames), 2)[:14]
    return [(int(frames[row]), values[row]) for row in rows]
