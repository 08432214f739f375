"""What a recognizer sees of a clip: the walker's usable poses, in order."""

from dataclasses import dataclass

import numpy as np

from gaitprivacy import layout
from gaitprivacy.clips import ORIGINAL, Clip
from gaitprivacy.domains import Frames
from gaitprivacy.formats.poses import Poses, read_poses
from gaitprivacy.pairing import pair_frames
from gaitprivacy.skeleton import HEAD

MIN_FRAMES = 5
EDGE = 0.005  # of the picture's longer side; someone this close to an edge is partly out of view
RELATIVE_CONFIDENCE = 0.9
POSE_ADVICE = "Check that people are in view, and that `pose.weights` and `pose.imgsz` suit them."


@dataclass(frozen=True)
class Walk:
    joints: np.ndarray  # [T, 17, 3] float64: x and y in pixels, confidence
    times: np.ndarray  # [T] seconds


def usable_rows(poses: Poses, rows: np.ndarray) -> np.ndarray:
    """Those of the walker's rows that recognizers get; none if too few are left.

    A few guessed skeletons spoil a network that pools by the maximum. They are told by comparison
    with the rest of the clip, so that a clip which is poor throughout is still attacked.
    """
    joints = poses.joints[rows]
    rows = rows[np.isfinite(joints).all((1, 2)) & (np.ptp(joints[..., 1], axis=1) >= 1)]
    if len(rows) < MIN_FRAMES:
        return rows[:0]

    size = np.array([poses.video.width, poses.video.height])
    margin = EDGE * size.max()
    boxes = poses.box[rows]
    rows = _prefer(rows, ((boxes[:, :2] > margin) & (boxes[:, 2:] < size - margin)).all(1))
    confidence = poses.joints[rows, len(HEAD) :, 2].mean(1)
    return _prefer(rows, confidence >= RELATIVE_CONFIDENCE * np.median(confidence))


def _prefer(rows: np.ndarray, good: np.ndarray) -> np.ndarray:
    return rows[good] if good.sum() >= max(MIN_FRAMES, len(rows) / 4) else rows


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
            # In the original's pixels, or a smaller copy would pass for smaller people.
            walks[clip] = Walk(poses.joints[rows] * np.array([poses.scale, poses.scale, 1]), times)
    return walks
