"""Applies a method on poses. In a video, each person is erased and drawn as a neutral figure."""

from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np

from gaitprivacy.anonymizers.base import Setup, own_random
from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.tracking import groups
from gaitprivacy.data.walks import Walk, take
from gaitprivacy.study.settings.anonymizers import PoseAnonymizer
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.vision.chunks import Chunk
from gaitprivacy.vision.lifting import draw_pose
from gaitprivacy.vision.people import body_heights
from gaitprivacy.vision.stand_ins import people_tracks, with_joints

FADE_FRAMES = 15  # from one chunk's figure to the next one's
FRAME_SHAPES = {"joints": (17, 3), "heights": (), "depth": (17,), "toes": (2, 2)}  # in a `Walk`


# By frame of a chunk, and then by the bytes of the pose that it stands for: a walk of one frame.
_Figures = dict[int, dict[bytes, Walk]]


def redrawn(method: PoseAnonymizer, footage: Footage) -> Iterator[np.ndarray]:
    figures: _Figures = footage.carried.get("figures", {})
    for chunk, frame, image in footage.erased():
        if frame == chunk.own.start:
            earlier = {pose: f for own in figures.values() for pose, f in own.items()}
            figures = footage.carried["figures"] = _move(chunk, method, footage.setup)
        share = (frame - chunk.own.start + 1) / FADE_FRAMES
        shown = [
            _blend(earlier[pose], figure, share) if share < 1 and pose in earlier else figure
            for pose, figure in figures[frame].items()
        ]
        for figure in sorted(shown, key=lambda figure: figure.joints[..., 1].max()):  # far to near
            _draw(image, figure)
        yield image


def moved_poses(method: PoseAnonymizer, poses: Poses, setup: Setup) -> Poses:
    joints, heights = poses.joints.copy(), body_heights(poses)
    for _, rows in groups(np.where(poses.walker, -1, poses.track)):
        times = poses.video.times[poses.frame[rows]]
        source = Walk(joints[rows], times, heights[rows], poses.video.size)
        joints[rows] = _moved(method, source, setup).joints
    if np.array_equal(joints, poses.joints, equal_nan=True):
        return poses
    # The old boxes and scores would give the old walk away.
    box = np.hstack([joints[..., :2].min(1), joints[..., :2].max(1)])
    return replace(poses, joints=joints, box=box, score=joints[..., 2].mean(1))


def keep_pose(settings: PoseAnonymizer, walk: Walk, *_: object) -> Walk:
    return walk


def _moved(method: PoseAnonymizer, source: Walk, setup: Setup) -> Walk:
    # A copy, so that a method which works in place is still compared with what it was given.
    moved = invoke(method, deepcopy(source), own_random(method.seed, source.joints), setup)
    if fault := _fault(moved, source):
        raise AuditError(f"The anonymizer {method.method} returned {fault}. Correct its code.")
    return moved


def _fault(moved: object, source: Walk) -> str:
    """Broken poses would be lost to the attacks, and pass for privacy."""
    if not isinstance(moved, Walk):
        return f"a {type(moved).__name__}, not a Walk"
    if not np.array_equal(moved.times, source.times):
        return "other times than it was given"
    # What the source lacks may stay missing: a joint, and the rest of that joint's frame.
    known = np.isfinite(source.joints).all(2)
    for name, of_frame in FRAME_SHAPES.items():
        if (values := getattr(moved, name)) is None:
            continue
        shape = (len(source.times), *of_frame)
        if not isinstance(values, np.ndarray) or values.dtype.kind not in "fiu":
            return f"{name} that are no NumPy array of real numbers"
        if values.shape != shape:
            return f"{name} of shape {list(values.shape)}, not {list(shape)}"
        if not np.isfinite(values[known if name == "joints" else known.all(1)]).all():
            return f"{name} that are not finite"
    return ""


def _move(chunk: Chunk, method: PoseAnonymizer, setup: Setup) -> _Figures:
    figures: _Figures = defaultdict(dict)
    for frames, track in people_tracks(chunk.people, chunk.times):
        people = with_joints(track, chunk.times[frames])
        joints = np.array([person.joints for person in people])
        heights = np.array([person.height for person in people])
        source = Walk(joints, chunk.times[frames], heights, (chunk.shape[1], chunk.shape[0]))
        moved = _moved(method, source, setup)
        for row, frame in enumerate(frames):
            figures[frame][joints[row].tobytes()] = take(moved, slice(row, row + 1))
    return figures


def _blend(old: Walk, new: Walk, share: float) -> Walk:
    pairs = {name: (getattr(old, name), getattr(new, name)) for name in FRAME_SHAPES}
    known = {name: (a, b) for name, (a, b) in pairs.items() if a is not None and b is not None}
    return replace(new, **{name: a + share * (b - a) for name, (a, b) in known.items()})


def _draw(image: np.ndarray, figure: Walk) -> None:
    depth, toes = (None if part is None else part[0] for part in (figure.depth, figure.toes))
    draw_pose(image, figure.joints[0, :, :2], figure.heights[0], depth=depth, toes=toes)
