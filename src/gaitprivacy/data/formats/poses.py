"""Pose files: one row for each person detected in each frame of a clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitprivacy.core.skeleton import JOINTS
from gaitprivacy.data.formats.parquet import (
    BOX_COLUMNS,
    column,
    read_clip_table,
    stack_columns,
    write_clip_table,
)
from gaitprivacy.data.video.reader import VideoInfo

FORMAT_VERSION = 1
JOINT_COLUMNS = tuple(f"{joint}_{value}" for joint in JOINTS for value in ("x", "y", "confidence"))


@dataclass(frozen=True)
class Poses:
    """N detections in frame order. Positions are pixels of the upright, undistorted frame."""

    frame: np.ndarray  # [N], from 0 at the clip's first frame
    track: np.ndarray  # [N]
    walker: np.ndarray  # [N] bool, true at most once a frame
    box: np.ndarray  # [N, 4] left, top, right, bottom
    score: np.ndarray  # [N]
    joints: np.ndarray  # [N, 17, 3] x, y, raw confidence
    video: VideoInfo
    extractor: str = ""  # weights, device and precision
    doubt: str = ""  # why the choice of walker deserves a look
    problem: str = ""  # why an anonymized clip cannot be paired with its original
    scale: float = 1.0  # pixels of the original for each of this clip's
    windows: Sequence[Sequence[int]] = ()  # what the detector searched in each batch of frames

    def walker_rows(self) -> np.ndarray:
        """[frames] the walker's row in each frame, or -1."""
        rows = np.full(len(self.video.times), -1)
        rows[self.frame[self.walker]] = np.flatnonzero(self.walker)
        return rows


def write_poses(path: Path, poses: Poses) -> None:
    joints = poses.joints.reshape(-1, len(JOINT_COLUMNS)).astype(np.float32)
    columns = {
        "frame": poses.frame.astype(np.int32),
        "time": poses.video.times[poses.frame],
        "track": poses.track.astype(np.int32),
        "walker": poses.walker,
        **dict(zip(BOX_COLUMNS, poses.box.astype(np.float32).T, strict=True)),
        "score": poses.score.astype(np.float32),
        **dict(zip(JOINT_COLUMNS, joints.T, strict=True)),
    }
    facts = {
        name: getattr(poses, name) for name in ("extractor", "doubt", "problem", "scale", "windows")
    }
    write_clip_table(path, columns, FORMAT_VERSION, poses.video, **facts)


def read_poses(path: str | Path) -> Poses:
    table, video, facts = read_clip_table(path, FORMAT_VERSION, "walker")
    return Poses(
        frame=column(table, "frame"),
        track=column(table, "track"),
        walker=np.array(table["walker"].to_pylist(), bool),
        box=stack_columns(table, BOX_COLUMNS),
        score=column(table, "score"),
        joints=stack_columns(table, JOINT_COLUMNS).reshape(-1, len(JOINTS), 3),
        video=video,
        **facts,
    )
