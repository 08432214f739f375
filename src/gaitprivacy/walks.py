"""What a recognizer sees of a clip: the walker's usable poses, in order."""

from dataclasses import dataclass

import numpy as np

from gaitprivacy import layout
from gaitprivacy.clips import ORIGINAL, Clip
from gaitprivacy.domains import Frames
from gaitprivacy.formats.poses import Poses, read_poses
from gaitprivacy.pairing import pair_frames

MIN_FRAMES = 5


@dataclass(frozen=True)
class Walk:
    joints: np.ndarray  # [T, 17, 3] float64: x and y in pixels, confidence
    times: np.ndarray  # [T] seconds


def usable_rows(poses: Poses, rows: np.ndarray) -> np.ndarray:
    """Those of the walker's rows that recognizers get; none if too few are left."""
    joints = poses.joints[rows]
    sound = np.isfinite(joints).all((1, 2)) & (np.ptp(joints[..., 1], axis=1) >= 1)
    rows = rows[sound]
    return rows if len(rows) >= MIN_FRAMES else rows[:0]


def load_walks(clips: list[Clip], frames: Frames) -> dict[Clip, Walk]:
    """The walks of the clips that have one. Callers count the others as lost."""
    walks = {}
    for clip in clips:
        sides = {name: read_poses(layout.poses(name, clip)) for name in frames.sources}
        poses = sides[frames.domain]
        rows = np.flatnonzero(poses.walker)
        if frames.paired_with:
            pairs = pair_frames(sides[ORIGINAL], sides[frames.paired_with], common_run=True)
            rows = pairs.original if frames.domain == ORIGINAL else pairs.anonymized
        if len(rows := usable_rows(poses, rows)):
            times = poses.video.times[poses.frame[rows]]
            walks[clip] = Walk(poses.joints[rows].astype(np.float64), times)
    return walks
