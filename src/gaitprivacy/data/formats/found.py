"""Files of those whom the anonymizers' harder search finds: a row for each person in a frame."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.formats.parquet import (
    BOX_COLUMNS,
    read_clip_table,
    stack_columns,
    write_clip_table,
)
from gaitprivacy.data.video.reader import VideoInfo

FORMAT_VERSION = 1


class Row(NamedTuple):
    frame: int
    box: np.ndarray  # [4]; in whole pixels, and the mask's own, if there is one
    height: float
    joints: np.ndarray | None  # [17, 3]
    mask: Mask | None


def write_found(path: Path, rows: list[Row], video: VideoInfo) -> None:
    boxes = np.reshape([row.box for row in rows], (-1, 4)).astype(float)
    joints = [None if row.joints is None else row.joints.ravel() for row in rows]
    columns = {
        "frame": np.array([row.frame for row in rows], np.int32),
        **dict(zip(BOX_COLUMNS, boxes.T, strict=True)),
        "height": np.array([row.height for row in rows], float),
        "joints": pa.array(joints, pa.list_(pa.float64())),
        "mask": pa.array([row.mask and row.mask.packed for row in rows], pa.binary()),
    }
    write_clip_table(path, columns, FORMAT_VERSION, video)


def read_found(path: str | Path) -> list[Row]:
    table, _, _ = read_clip_table(path, FORMAT_VERSION, "height")
    rows = []
    for row, box in zip(table.to_pylist(), stack_columns(table, BOX_COLUMNS), strict=True):
        mask = row["mask"] and Mask(row["frame"], tuple(box.astype(int).tolist()), 0, row["mask"])
        joints = row["joints"] and np.reshape(row["joints"], (-1, 3))
        rows.append(Row(row["frame"], box, row["height"], joints, mask))
    return rows
