"""What a recognizer sees of a clip: the walker's usable poses or silhouettes, in order."""

__lazy_modules__ = ["scipy.ndimage"]

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from gaitprivacy.core import layout
from gaitprivacy.core.clips import ORIGINAL, Clip
from gaitprivacy.core.domains import Frames
from gaitprivacy.core.memo import remembered
from gaitprivacy.core.skeleton import HEAD, HIPS, SHOULDERS
from gaitprivacy.data.formats.poses import Poses, read_poses
from gaitprivacy.data.formats.silhouettes import SilhouetteClip, read_silhouettes
from gaitprivacy.data.looks import load_looks
from gaitprivacy.data.pairing import pair_frames
from gaitprivacy.data.silhouettes import SIZE, Silhouettes

MIN_FRAMES = 5
EDGE = 0.005  # of the picture's longer side; someone this close to an edge is partly out of view
RELATIVE_CONFIDENCE = 0.9
MIN_RELATIVE_HEIGHT = 0.8  # of the neighbouring frames
ADVICE = {
    "poses": "Check that people are in view, and that `pose.weights` and `pose.imgsz` suit them.",
    "silhouettes": "Check that people are in view, and that `segmentation` finds them.",
    "looks": "Check that people are in view, and that the pose model finds them.",
}


@dataclass(frozen=True)
class Walk:
    """One person's poses. There may be gaps between them, and an anonymizer may get only one."""

    joints: np.ndarray  # [T, 17, 3] x and y in pixels, confidence; float64 for a recognizer
    times: np.ndarray  # [T] seconds
    # [T] of the body in pixels, by default the joints' extent. It sets how thick a figure is drawn.
    heights: np.ndarray = None  # type: ignore[assignment]
    picture: tuple[float, float] = (np.inf, np.inf)  # width and height
    depth: np.ndarray | None = None  # [T, 17] distances in any unit, to put drawn limbs in order
    toes: np.ndarray | None = None  # [T, 2, 2] in pixels, left and right, to draw the feet

    def __post_init__(self) -> None:
        if self.heights is None:
            y = self.joints[..., 1]
            object.__setattr__(self, "heights", np.fmax.reduce(y, -1) - np.fmin.reduce(y, -1))

    @property
    def path(self) -> np.ndarray:
        """[T, 2] the centre of the trunk, in pixels."""
        return self.joints[:, HIPS + SHOULDERS, :2].mean(1)


def take[AnyWalk: (Walk, Silhouettes)](walk: AnyWalk, rows: np.ndarray | slice) -> AnyWalk:
    arrays = {name: value for name, value in vars(walk).items() if isinstance(value, np.ndarray)}
    return replace(walk, **{name: array[rows] for name, array in arrays.items()})  # type: ignore[arg-type]


def usable_rows(poses: Poses, rows: np.ndarray) -> np.ndarray:
    """Those of the walker's rows that recognizers get; none if too few are left.

    A few guessed skeletons spoil a network that pools by the maximum. They are told by comparison
    with the rest of the clip, so that a clip which is poor throughout is still attacked.
    """
    joints = poses.joints[rows]
    rows = rows[np.isfinite(joints).all((1, 2)) & (np.ptp(joints[..., 1], axis=1) >= 1)]
    if len(rows) < MIN_FRAMES:
        return rows[:0]

    rows = poses_in_view(poses, rows)
    body = poses.joints[rows, len(HEAD) :, 2]
    # Joints that a tool did not find have a confidence of 0. One side of the body may be hidden.
    confidence = body.sum(1) / np.maximum((body > 0).sum(1), body.shape[1] // 2)
    return _prefer(rows, confidence >= RELATIVE_CONFIDENCE * np.median(confidence))


def poses_in_view(poses: Poses, rows: np.ndarray) -> np.ndarray:
    """Without the rows that the picture's edge cuts, unless too few would be left."""
    size = np.array([poses.video.width, poses.video.height])
    margin = EDGE * size.max()
    boxes = poses.box[rows]
    return _prefer(rows, ((boxes[:, :2] > margin) & (boxes[:, 2:] < size - margin)).all(1))


def _prefer(rows: np.ndarray, good: np.ndarray) -> np.ndarray:
    return rows[good] if good.sum() >= max(MIN_FRAMES, len(rows) / 4) else rows


def silhouette_boxes(clip: SilhouetteClip, rows: np.ndarray) -> np.ndarray:
    """[N, 4] around the silhouettes themselves, which are narrower than their pictures."""
    left, top, right, bottom = clip.box[rows].T
    filled, step = clip.pictures[rows].max(1) > 127, (right - left) / SIZE  # [N, 64] columns
    margins = step * filled.argmax(1), step * filled[:, ::-1].argmax(1)
    return np.column_stack([left + margins[0], top, right - margins[1], bottom])


def usable_silhouettes(clip: SilhouetteClip, rows: np.ndarray) -> np.ndarray:
    """Without those that are cut by the picture's side, or have lost a part of the body."""
    if len(rows) < MIN_FRAMES:
        return rows[:0]
    box, (left, _, right, _) = clip.box[rows], silhouette_boxes(clip, rows).T
    step = (box[:, 2] - box[:, 0]) / SIZE
    if np.ptp(box[:, 0] + box[:, 2]) > 2 * np.median(box[:, 3] - box[:, 1]):  # not cropped already
        rows = _prefer(rows, (left > step) & (right < clip.video.width - step))
    heights = clip.box[rows, 3] - clip.box[rows, 1]
    return _prefer(rows, heights >= MIN_RELATIVE_HEIGHT * median_filter(heights, 15, mode="mirror"))


def load_walks(clips: list[Clip], frames: Frames) -> dict[Clip, Walk]:
    """The walks of the clips that have one. Callers count the others as lost."""
    return {clip: walk for clip in clips if (walk := _walk(clip, frames))}


@remembered
def _walk(clip: Clip, frames: Frames) -> Walk | None:
    sides = {name: read_poses(layout.poses(name, clip)) for name in frames.sources}
    poses, rows = _offered(sides, frames)
    if not len(rows := usable_rows(poses, rows)):
        return None
    times = poses.video.times[poses.frame[rows]]
    # In the original's pixels, or a smaller copy would pass for smaller people.
    return Walk(poses.joints[rows] * np.array([poses.scale, poses.scale, 1]), times)


def load_silhouettes(clips: list[Clip], frames: Frames) -> dict[Clip, Silhouettes]:
    """As `load_walks`."""
    walks = {}
    for clip in clips:
        sides = {name: read_silhouettes(layout.silhouettes(name, clip)) for name in frames.sources}
        found, rows = _offered(sides, frames)
        if len(rows := usable_silhouettes(found, rows)):
            walks[clip] = found.walk(rows)
    return walks


LOADERS: dict[str, Callable[..., dict[Clip, Any]]] = {
    "poses": load_walks,
    "silhouettes": load_silhouettes,
    "looks": load_looks,
}


def _offered[Found: (Poses, SilhouetteClip)](
    sides: dict[str, Found], frames: Frames
) -> tuple[Found, np.ndarray]:
    found = sides[frames.domain]
    if frames.paired_with:
        pairs = pair_frames(sides[ORIGINAL], sides[frames.paired_with], common_run=True)
        return found, pairs.original if frames.domain == ORIGINAL else pairs.anonymized
    rows = found.walker_rows()
    return found, rows[rows >= 0]
