"""Draws one picture of sample frames for an anonymizer, so that a person can check them by eye."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

from gaitprivacy import layout
from gaitprivacy.clips import ORIGINAL, Clip
from gaitprivacy.contact.strips import SIDE, pose_tiles, silhouette_tiles
from gaitprivacy.formats.exposure import read_exposure
from gaitprivacy.formats.poses import read_poses
from gaitprivacy.video.reader import Video

if TYPE_CHECKING:
    from gaitprivacy.domains import Domain
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import ContactTask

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
