"""Mask files: one row for each person segmented in each frame of a clip."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from gaitprivacy.data.formats.parquet import (
    BOX_COLUMNS,
    read_clip_table,
    stack_columns,
    write_clip_table,
)
from gaitprivacy.data.video.reader import VideoInfo

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Mask:
    """One person's pixels. They stay compressed, so that a long clip's masks fit in memory."""

    frame: int
    box: tuple[int, int, int, int]  # left, top, right, bottom; right and bottom excluded
    score: float
    packed: bytes

    @classmethod
    def pack(cls, frame: int, left: int, top: int, score: float, pixels: np.ndarray) -> "Mask":
        box = (left, top, left + pixels.shape[1], top + pixels.shape[0])
        return cls(frame, box, score, zlib.compress(np.packbits(pixels).tobytes(), 1))

    def pixels(self) -> np.ndarray:
        """[box height, box width] uint8, 1 on the person."""
        left, top, right, bottom = self.box
        bits = np.frombuffer(zlib.decompress(self.packed), np.uint8)
        return np.unpackbits(bits, count=(bottom - top) * (right - left)).reshape(-1, right - left)


def write_masks(path: Path, masks: list[Mask], video: VideoInfo, **more: pa.Array) -> None:
    boxes = np.array([mask.box for mask in masks], np.int32).reshape(-1, 4)
    columns = {
        "frame": np.array([mask.frame for mask in masks], np.int32),
        **dict(zip(BOX_COLUMNS, boxes.T, strict=True)),
        "score": np.array([mask.score for mask in masks], np.float32),
        "mask": [mask.packed for mask in masks],
    }
    write_clip_table(path, columns | more, FORMAT_VERSION, video)


def read_masks(path: str | Path) -> list[Mask]:
    table, _, _ = read_clip_table(path, FORMAT_VERSION, "mask")
    boxes = map(tuple, stack_columns(table, BOX_COLUMNS).tolist())
    frames, scores, packed = (table[name].to_pylist() for name in ("frame", "score", "mask"))
    return [Mask(*row) for row in zip(frames, boxes, scores, packed, strict=True)]
