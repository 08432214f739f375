"""Turns another tool's detections into poses in which every joint has a place on the body.

Tools write a joint that they did not find as a point at the origin, or as no number. Taken at its
word it would stretch the body, and leaving its frame out would lose most of a walk seen from the
side. So it gets a place from the rest of its track, and a confidence of 0.
"""

__lazy_modules__ = ["scipy.sparse", "scipy.sparse.csgraph"]

from functools import cache

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

from gaitprivacy.core.limits import MAX_PEOPLE
from gaitprivacy.core.skeleton import EDGES, JOINTS, MIRROR
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.tracking import groups, track
from gaitprivacy.data.video.reader import VideoInfo

# COCO, Halpe-26, COCO-WholeBody and Halpe-136 all begin with COCO's 17 joints.
COCO_FIRST = {count: list(range(len(JOINTS))) for count in (17, 26, 133, 136)}
MIN_FOUND = 3  # joints; fewer are no person
MIN_HEIGHT = 5  # pixels
MAX_POSITION = 1e6
# Most files do not say how large the picture was. Whoever is farthest right or down need not be at
# its edge, where frames are left out, so the picture is taken to reach this much further.
ROOM = 1.25


def assemble(
    frame: np.ndarray,
    joints: np.ndarray,
    video: VideoInfo | np.ndarray,
    extractor: str,
    **known: np.ndarray,
) -> Poses:
    """From frames [N] and joints [N, 17, 3], in any order. Raises a ValueError that says why not.

    `video` is only the frames' times where the picture's size is unknown. `known` holds whichever
    of `box`, `track`, `walker` and `score` the file has. A box of NaN is that of the joints.
    """
    times = video.times if isinstance(video, VideoInfo) else video
    found = _found(joints)
    rows = np.argsort(frame, kind="stable")
    is_person = found.sum(1) >= MIN_FOUND
    if is_blank := "box" in known and not is_person.any():
        # Boxes alone can identify. Joints that are all in one point reach no attacker on poses.
        box = known["box"]
        is_person = np.isfinite(box).all(1) & (box[:, 3] - box[:, 1] >= MIN_HEIGHT)
    rows = rows[is_person[rows]]
    frame, joints, found = frame[rows], joints[rows], found[rows]
    known = {name: values[rows] for name, values in known.items()}
    if np.bincount(frame).max(initial=0) > MAX_PEOPLE:
        raise ValueError(f"a frame has more than {MAX_PEOPLE} people, which is the limit")
    confidence = np.nan_to_num(joints[..., 2], posinf=1).clip(min=0)
    joints[..., 2] = found * (confidence if confidence[found].any() else 1)
    joints[~found, :2] = np.nan
    if is_blank:
        joints[..., :2] = known["box"].reshape(-1, 1, 2, 2).mean(2)
        found[:] = True

    box = known.get("box", np.full((len(frame), 4), np.nan, joints.dtype))
    is_stretched = ~found.all(1) & (box[:, :2] <= 0).all(1)  # drawn around the unfound joints too
    unboxed = is_stretched | ~np.isfinite(box).all(1) | (box[:, 3] <= box[:, 1])
    box[unboxed] = _box_around(joints[unboxed])
    heights = np.ptp(_box_around(joints)[:, 1::2], axis=1)
    if len(box) and not is_blank and np.median(heights) < MIN_HEIGHT:
        raise ValueError(f"its people are under {MIN_HEIGHT} high; give positions in pixels")
    if np.nanmax(np.abs(np.c_[box, _box_around(joints)]), initial=0) > MAX_POSITION:
        raise ValueError("a position is over a million; give positions in pixels")
    tracks = known["track"] if "track" in known else track(frame, box, times)
    for _, own in groups(tracks):
        if not found[own].all():
            joints[own, :, :2] = _placed(joints[own, :, :2], found[own], times[frame[own]])
    box[unboxed] = _box_around(joints[unboxed])

    if not isinstance(video, VideoInfo):
        extent = np.maximum(box, _box_around(joints))[:, 2:].max(0, initial=1)
        width, height = np.ceil(ROOM * extent).astype(int).tolist()
        video = VideoInfo(width, height, times, is_sized=False)
    walker = known.get("walker", np.zeros(len(frame), bool))
    score = known.get("score", joints[..., 2].mean(1).clip(0, 1))
    return Poses(frame, tracks, walker, box, score, joints, video, extractor)


def _found(joints: np.ndarray) -> np.ndarray:
    """[N, 17] A real position is kept even without confidence, as an attacker would keep it."""
    x, y, confidence = np.moveaxis(joints, -1, 0)
    is_marker = (x == y) & ((x == 0) | (x == -1))  # Ultralytics leaves the confidence beside it
    is_filler = ~(confidence > 0) & ((x == y) | (x <= 0) | (y <= 0))
    return np.isfinite(x) & np.isfinite(y) & ~is_marker & ~is_filler


def _box_around(joints: np.ndarray) -> np.ndarray:
    return np.hstack([np.nanmin(joints[..., :2], 1), np.nanmax(joints[..., :2], 1)])


@cache
def _nearest() -> np.ndarray:
    """[17, 16] each joint's others, by the number of bones between them."""
    bones = coo_array((np.ones(len(EDGES)), tuple(np.transpose(EDGES))), (len(JOINTS),) * 2)
    return shortest_path(bones.tocsr(), directed=False).argsort(kind="stable")[:, 1:]


def _placed(points: np.ndarray, found: np.ndarray, times: np.ndarray) -> np.ndarray:
    """One track's points [T, 17, 2], without NaN."""
    for joint, others in enumerate(_nearest()):
        # It stays where it was, before and after, relative to the nearest joint that is found.
        for other in others:
            gaps = np.isnan(points[:, joint, 0]) & found[:, other]
            if gaps.any() and (both := found[:, joint] & found[:, other]).any():
                offsets = (points[both, joint] - points[both, other]) @ np.array([1, 1j])
                offsets = np.interp(times[gaps], times[both], offsets)
                points[gaps, joint] = points[gaps, other] + np.c_[offsets.real, offsets.imag]
    seen = points.copy()
    for joint, others in enumerate(_nearest()):
        # One that is never found is hidden behind its twin, or else joins the nearest one.
        for other in (MIRROR[joint], *others):
            gaps = np.isnan(points[:, joint, 0])
            points[gaps, joint] = seen[gaps, other]
    return points
