"""Every field of a clip as it was released: no frame is left out, resampled or cut off."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gaitprivacy.core import layout
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.domains import Frames
from gaitprivacy.core.memo import remembered
from gaitprivacy.data.formats.poses import Poses, read_poses
from gaitprivacy.data.formats.silhouettes import SilhouetteClip, read_silhouettes
from gaitprivacy.data.walks import (
    LOADERS,
    MIN_FRAMES,
    poses_in_view,
    silhouette_boxes,
    usable_silhouettes,
)
from gaitprivacy.study.settings.appearance import PixelRecognizer
from gaitprivacy.study.settings.recognizers import Recognizer


@dataclass(frozen=True)
class Release:
    """The T frames in which the walker was found. Positions are in the original's pixels."""

    times: np.ndarray  # [T] seconds
    frames: np.ndarray  # [T] their numbers
    boxes: np.ndarray  # [T, 4] left, top, right, bottom
    in_view: np.ndarray  # [T] bool: false where the picture's edge cuts the walker
    clock: np.ndarray  # [frames of the clip] the seconds that its own file states
    joints: np.ndarray | None = None  # [T, 17, 3]; silhouettes have none, nor scores or ids
    scores: np.ndarray | None = None  # [T]
    tracks: np.ndarray | None = None  # [T] the ids that the walker has in the file


def load_pose_releases(clips: list[Clip], frames: Frames) -> dict[Clip, Release]:
    """Whatever the keypoints hold, and whichever frames are paired: a recipient has them all."""
    return {c: own for c in clips if (own := _pose_release(layout.poses(frames.domain, c)))}


@remembered
def _pose_release(path: str) -> Release | None:
    poses = read_poses(path)
    if len(rows := np.flatnonzero(poses.walker)) < MIN_FRAMES:
        return None
    release = _release(poses, rows, poses.box[rows], poses_in_view(poses, rows))
    joints = poses.joints[rows] * np.array([poses.scale, poses.scale, 1])
    return replace(release, joints=joints, scores=poses.score[rows], tracks=poses.track[rows])


def load_silhouette_releases(clips: list[Clip], frames: Frames) -> dict[Clip, Release]:
    paths = {clip: layout.silhouettes(frames.domain, clip) for clip in clips}
    return {clip: own for clip, path in paths.items() if (own := _silhouette_release(path))}


@remembered
def _silhouette_release(path: str) -> Release | None:
    found = read_silhouettes(path)
    if len(rows := np.arange(len(found.frame))) < MIN_FRAMES:
        return None
    return _release(found, rows, silhouette_boxes(found, rows), usable_silhouettes(found, rows))


def loader(recognizer: Recognizer) -> Callable[[list[Clip], Frames], dict[Clip, Any]]:
    if isinstance(recognizer, PixelRecognizer):
        return partial(LOADERS["looks"], name=recognizer.features.name, array=recognizer.reads)
    if not recognizer.as_released:
        return LOADERS[recognizer.sees]
    return load_pose_releases if recognizer.sees == "poses" else load_silhouette_releases


def _release(
    found: Poses | SilhouetteClip, rows: np.ndarray, boxes: np.ndarray, in_view: np.ndarray
) -> Release:
    video, frames = found.video, found.frame[rows]
    clock = np.asarray(video.stated_times or video.times)
    return Release(video.times[frames], frames, found.scale * boxes, np.isin(rows, in_view), clock)
