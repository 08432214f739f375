"""Per-clip Parquet files, with a format version and a description of the video."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.video.reader import VideoInfo

METADATA_KEY = b"gaitprivacy"
LARGE = ("mask", "silhouette")  # columns
RERUN = "Delete it and run again."
BOX_COLUMNS = ("box_left", "box_top", "box_right", "box_bottom")


def write_clip_table(
    path: Path, columns: dict[str, Any], version: int, video: VideoInfo, **facts: object
) -> None:
    described = asdict(video) | {"times": video.times.tolist()}
    metadata = json.dumps({"format_version": version, "video": described, **facts})
    table = pa.Table.from_arrays(
        list(map(_array, columns.values())), list(columns), metadata={METADATA_KEY: metadata}
    )
    # Setting up the compression of a short column takes longer than it is worth.
    codecs = {name: "zstd" if name in LARGE else "snappy" for name in columns}
    pq.write_table(table, path, compression=codecs, use_dictionary=False, write_statistics=False)


def _array(values: np.ndarray | list[bytes] | pa.Array) -> pa.Array:
    """`pa.array` and `to_numpy` import pandas, which takes longer than many jobs."""
    if isinstance(values, pa.Array):
        return values
    if isinstance(values, list):
        ends = np.cumsum([0, *map(len, values)], dtype=np.int32)
        kind, parts = pa.binary(), [ends, b"".join(values)]
    else:
        bits = np.packbits(values, bitorder="little") if values.dtype == bool else values
        kind, parts = pa.from_numpy_dtype(values.dtype), [np.ascontiguousarray(bits)]
    return pa.Array.from_buffers(kind, len(values), [None, *map(pa.py_buffer, parts)])


def read_clip_table(
    path: str | Path, version: int, mark: str, advice: str = RERUN
) -> tuple[pa.Table, VideoInfo, dict[str, Any]]:
    """The table, its video and the other facts that were stored with it.

    `mark` is a column that only this kind of file has.
    """
    try:
        with pq.ParquetFile(path) as file:
            table = file.read(use_threads=False)
        if mark not in table.column_names:
            raise ValueError(f"it has no column {mark}")
        return table, *clip_facts(path, table, version)
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        raise AuditError(f"{path} cannot be read ({error}). {advice}") from error


def clip_facts(path: str | Path, table: pa.Table, version: int) -> tuple[VideoInfo, dict[str, Any]]:
    if METADATA_KEY not in (table.schema.metadata or {}):
        raise ValueError("the Parquet file has lost the metadata that describes its video")
    facts = json.loads(table.schema.metadata[METADATA_KEY])
    if (found := facts.pop("format_version")) != version:
        raise AuditError(
            f"{path} has format version {found}, and this release reads {version}. "
            "Upgrade gaitprivacy."
        )
    video = facts.pop("video")
    return VideoInfo(**video | {"times": np.array(video["times"])}), facts


def stack_columns(table: pa.Table, names: tuple[str, ...]) -> np.ndarray:
    """[rows, len(names)]"""
    return np.array(table.select(names).to_tensor())


def column(table: pa.Table, name: str) -> np.ndarray:
    """[rows] of numbers."""
    return stack_columns(table, (name,))[:, 0]
