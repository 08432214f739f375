"""Silhouette files: one row for each frame in which the walker's silhouette was found."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.formats.parquet import (
    BOX_COLUMNS,
    RERUN,
    column,
    read_clip_table,
    stack_columns,
    write_clip_table,
)
from gaitprivacy.data.silhouettes import SIZE, Aligned, Silhouettes, align
from gaitprivacy.data.video.reader import VideoInfo

FORMAT_VERSION = 1


@dataclass(frozen=True)
class SilhouetteClip:
    frame: np.ndarray  # [N] rising, from 0 at the clip's first frame
    pictures: np.ndarray  # [N, 64, 64] uint8
    box: np.ndarray  # [N, 4] the part of the frame that each picture shows
    video: VideoInfo
    problem: str = ""  # why an anonymized clip cannot be paired with its original
    scale: float = 1.0  # pixels of the original for each of this clip's

    @classmethod
    def of(cls, frames: Iterable[Aligned | None], video: VideoInfo) -> "SilhouetteClip":
        found = {frame: aligned for frame, aligned in enumerate(frames) if aligned}
        pictures = np.array([aligned.frame for aligned in found.values()], np.uint8)
        boxes = np.array([aligned.box for aligned in found.values()], np.float32).reshape(-1, 4)
        return cls(np.array(list(found), int), pictures.reshape(-1, SIZE, SIZE), boxes, video)

    def walker_rows(self) -> np.ndarray:
        """[frames] the row of each frame, or -1."""
        rows = np.full(len(self.video.times), -1)
        rows[self.frame] = np.arange(len(self.frame))
        return rows

    def walk(self, rows: np.ndarray | slice = slice(None)) -> Silhouettes:
        """In the original's pixels."""
        times = self.video.times[self.frame[rows]]
        return Silhouettes(self.pictures[rows], times, self.scale * self.box[rows].astype(float))


def align_mask(mask: Mask, width: int) -> Aligned | None:
    """As from the whole picture, which is `width` wide."""
    left, top, right, bottom = mask.box
    strip = np.zeros((bottom - top, width), np.uint8)
    strip[:, left:right] = 255 * mask.pixels()
    aligned = align(strip)
    return aligned and Aligned(aligned.frame, aligned.box + np.array([0, top, 0, top]))


def write_silhouettes(path: Path, clip: SilhouetteClip) -> None:
    columns = {
        "frame": clip.frame.astype(np.int32),
        "time": clip.video.times[clip.frame],
        **dict(zip(BOX_COLUMNS, clip.box.astype(np.float32).T, strict=True)),
        "silhouette": [picture.tobytes() for picture in clip.pictures],
    }
    facts = {"problem": clip.problem, "scale": clip.scale}
    write_clip_table(path, columns, FORMAT_VERSION, clip.video, **facts)


def read_silhouettes(path: str | Path, advice: str = RERUN) -> SilhouetteClip:
    table, video, facts = read_clip_table(path, FORMAT_VERSION, "silhouette", advice)
    pictures = np.frombuffer(bytearray().join(table["silhouette"].to_pylist()), np.uint8)
    frame, box = column(table, "frame"), stack_columns(table, BOX_COLUMNS)
    return SilhouetteClip(frame, pictures.reshape(-1, SIZE, SIZE), box, video, **facts)
