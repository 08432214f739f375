"""Draws one picture of sample frames for an anonymizer, so that a person can check them by eye."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

from gaitprivacy.core import layout
from gaitprivacy.core.clips import ORIGINAL, Clip
from gaitprivacy.data.formats.exposure import read_exposure
from gaitprivacy.data.formats.poses import read_poses
from gaitprivacy.data.formats.silhouettes import read_silhouettes
from gaitprivacy.data.silhouettes import SIZE
from gaitprivacy.data.video.reader import Video
from gaitprivacy.vision.lifting import draw_pose

if TYPE_CHECKING:
    from gaitprivacy.core.domains import Domain
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import ContactTask


CLIPS, FRAMES = 12, 7
WIDTH = 280  # of a frame, in pixels
RED = (0, 0, 230)


def run(task: ContactTask, hardware: Hardware) -> None:
    name, is_measured = task.domain.name, task.input == "video" and not task.domain.is_recorded
    exposed = {
        clip: [] if not is_measured else read_exposure(layout.exposure(name, clip)).frames
        for clip in task.clips
    }
    worst = sorted(filter(exposed.get, task.clips), key=lambda clip: -len(exposed[clip]))
    worst = worst[: CLIPS // 2]
    others = [clip for clip in task.clips if clip not in worst]
    chosen = worst + [others[index] for index in _spread(len(others), CLIPS - len(worst))]
    if task.input == "video":
        sheet = np.vstack([_row(task.domain, clip, exposed[clip]) for clip in chosen])
    else:
        sheet = np.vstack([_strip(task, clip) for clip in chosen])
    with task.output.write() as path:
        path.write_bytes(cv2.imencode(".jpg", sheet)[1].tobytes())


def _row(domain: Domain, clip: Clip, exposed: list[int]) -> np.ndarray:
    """A caption above evenly spaced frames, of which up to half give way to exposed ones."""
    span = None if domain.is_recorded else read_poses(layout.poses(ORIGINAL, clip)).video.span
    video = Video(domain.source(clip, span))
    shown = {exposed[index] for index in _spread(len(exposed), FRAMES // 2)}
    shown.update(_spread(len(video), FRAMES - len(shown)))
    height = round(WIDTH * video.info.height / video.info.width)
    row = np.full((height + 24, WIDTH * FRAMES, 3), 255, np.uint8)
    frames = ((frame, image) for frame, image in enumerate(video) if frame in shown)
    for column, (frame, image) in enumerate(frames):
        tile = cv2.resize(image, (WIDTH - 2, height), interpolation=cv2.INTER_AREA)
        if frame in exposed:
            cv2.rectangle(tile, (1, 1), (WIDTH - 4, height - 2), RED, 4)
        row[24:, column * WIDTH : (column + 1) * WIDTH - 2] = tile
    caption = f"{clip.id}, frames {', '.join(map(str, sorted(shown)))}"
    caption += f"; {len(exposed)} exposed, outlined in red" if exposed else ""
    return _captioned(row, caption)


def _strip(task: ContactTask, clip: Clip) -> np.ndarray:
    name = task.domain.name
    draw, legend = {
        "poses": (pose_tiles, "the original's joints are red"),
        "silhouettes": (silhouette_tiles, "removed pixels are red, added ones blue"),
    }[task.input]
    row = np.full((SIDE + 24, WIDTH * FRAMES, 3), 255, np.uint8)
    tiles = draw(clip, name, name if task.domain.is_recorded else ORIGINAL)
    for column, tile in enumerate(tiles.values()):
        row[24:, column * (SIDE + 4) :][:, :SIDE] = tile
    return _captioned(row, f"{clip.id}, frames {', '.join(map(str, tiles))}; {legend}")


def _captioned(row: np.ndarray, caption: str) -> np.ndarray:
    cv2.putText(row, caption, (4, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
    return row


def _spread(count: int, most: int) -> list[int]:
    """Up to `most` evenly spaced positions among `count`."""
    taken = min(count, most)
    return [int((index + 0.5) * count / taken) for index in range(taken)]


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
        known = joints[np.isfinite(joints[:, :2]).all(1), :2]
        if not len(known):
            continue
        low, high = known.min(0), known.max(0)
        scale = 0.75 * SIDE / max(*(high - low), 1)
        new, dots = (
            (points[:, :2] - (low + high) / 2) * scale + SIDE / 2
            for points in (joints, old.get(frame, joints))
        )
        tiles[frame] = np.full((SIDE, SIDE, 3), 235, np.uint8)
        draw_pose(tiles[frame], new, 0.85 * SIDE)
        for dot in np.nan_to_num(dots).clip(-SIDE, 2 * SIDE).astype(int).tolist():
            cv2.circle(tiles[frame], dot, 1, (0, 0, 230), -1)
    return tiles


def _some(frames: np.ndarray, values: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Every other frame from the middle of the clip, so that a step can be followed."""
    rows = range(max(len(frames) // 2 - 14, 0), len(frames), 2)[:14]
    return [(int(frames[row]), values[row]) for row in rows]
