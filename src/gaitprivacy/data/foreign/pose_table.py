"""Reads a pose Parquet that a user supplies, who may have edited it with pandas or the like."""

__lazy_modules__ = ["pandas"]

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.skeleton import JOINTS
from gaitprivacy.data.foreign.detections import assemble
from gaitprivacy.data.foreign.numbering import MAX_FRAMES
from gaitprivacy.data.formats.parquet import BOX_COLUMNS, METADATA_KEY, clip_facts
from gaitprivacy.data.formats.poses import FORMAT_VERSION, JOINT_COLUMNS, Poses
from gaitprivacy.data.video.reader import VideoInfo, frame_interval

SAME_TIME = 1e-3  # seconds


def read_pose_table(path: str | Path, fps: float) -> Poses:
    try:
        with pq.ParquetFile(path) as file:
            table = file.read(use_threads=False)
        video, facts = None, dict[str, Any]()
        if METADATA_KEY in (table.schema.metadata or {}):  # pandas drops it
            video, facts = clip_facts(path, table, FORMAT_VERSION)
        rows = table.to_pandas(use_threads=False)
        # A column that was made the index may be stored in pandas' metadata alone.
        rows = rows.reset_index([n for n in rows.index.names if n and n not in rows.columns])
        return _poses(rows, video, facts.get("extractor", "a table"), fps)
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError) as error:
        raise AuditError(
            f"{path} cannot be read as a pose Parquet: {error}. Give one clip, with the columns "
            "that gaitprivacy writes."
        ) from error


def _poses(rows: pd.DataFrame, video: VideoInfo | None, extractor: str, fps: float) -> Poses:
    if missing := [name for name in ("frame", *JOINT_COLUMNS) if name not in rows]:
        raise ValueError(f"it has no column {missing[0]}")
    if rows.empty and video is None:
        raise ValueError("it has no rows")
    keys = [name for name in ("frame", "track") if name in rows]
    if rows.duplicated(keys).any():
        rows = rows.drop_duplicates([*keys, *JOINT_COLUMNS])
        if "track" in rows and rows.duplicated(keys).any():
            raise ValueError("a track has two rows in one frame")
    rows = rows.iloc[np.lexsort([_numbers(rows, name) for name in reversed(keys)])]
    frame = _counts(rows, "frame", 0, MAX_FRAMES)

    known = {}
    if "track" in rows:
        known["track"] = _counts(rows, "track", -1, 2**31)
    if "walker" in rows:
        known["walker"] = (
            rows["walker"].astype(str).str.lower().isin(["true", "1", "1.0"]).to_numpy()
        )
        if (np.diff(frame[known["walker"]]) == 0).any():
            raise ValueError("a frame has two walkers")
    if "score" in rows:
        known["score"] = np.nan_to_num(_numbers(rows, "score"))
    if set(BOX_COLUMNS) <= set(rows):
        known["box"] = _numbers(rows, list(BOX_COLUMNS)).astype(np.float32)
    joints = _numbers(rows, list(JOINT_COLUMNS)).astype(np.float32).reshape(-1, len(JOINTS), 3)
    return assemble(frame, joints, _video(rows, frame, video, fps), extractor, **known)


def _video(
    rows: pd.DataFrame, frame: np.ndarray, stored: VideoInfo | None, fps: float
) -> VideoInfo | np.ndarray:
    """What is stored, if it still fits the rows; or else the time of every frame up to the last."""
    fits = stored is not None and frame.max(initial=0) < len(stored.times)
    if "time" not in rows:
        return stored if stored and fits else np.arange(frame[-1] + 1) / fps
    is_duration = rows["time"].dtype.kind in "mM"
    seconds = (
        (rows["time"] - rows["time"].min()).dt.total_seconds().to_numpy(float, na_value=np.nan)
        if is_duration
        else _numbers(rows, "time")
    )
    if stored and fits and np.allclose(stored.times[frame], seconds, 0, SAME_TIME):
        return stored
    frames, first, place = np.unique(frame, return_index=True, return_inverse=True)
    moments = seconds[first]
    if not np.allclose(moments[place], seconds, 0, SAME_TIME) or (np.diff(moments) <= 0).any():
        raise ValueError("`time` does not rise with `frame`")
    times = np.interp(np.arange(frames[0], frames[-1] + 1), frames, moments)
    step = frame_interval(times) if len(times) > 1 else 1 / fps
    if step > 1:
        raise ValueError(f"its frames are {step:g} apart in `time`, which must be in seconds")
    return np.r_[times[0] - step * np.arange(frames[0], 0, -1), times]


def _numbers(rows: pd.DataFrame, columns: str | list[str]) -> np.ndarray:
    return rows[columns].astype(float).to_numpy()


def _counts(rows: pd.DataFrame, column: str, least: int, limit: int) -> np.ndarray:
    values = _numbers(rows, column)
    if not (good := (values == values.round()) & (values >= least) & (values < limit)).all():
        raise ValueError(f"`{column}` holds {values[~good][0]:g}, which numbers no {column}")
    return values.astype(int)
