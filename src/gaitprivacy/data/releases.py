"""Every field of a clip as it was released: no frame is left out, resampled or cut off."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gaitprivacy.core import layout
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.domains import Frames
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
    releases = {}
    for clip in clips:
        poses = read_poses(layout.poses(frames.domain, clip))
        if len(rows := np.flatnonzero(poses.walker)) >= MIN_FRAMES:
            release = _release(poses, rows, poses.box[rows], poses_in_view(poses, rows))
            joints = poses.joints[rows] * np.array([poses.scale, poses.scale, 1])
            releases[clip] = replace(
                release, joints=joints, scores=poses.score[rows], tracks=poses.track[rows]
            )
    return releases


def load_silhouette_releases(clips: list[Clip], frames: Frames) -> dict[Clip, Release]:
    releases = {}
    for clip in clips:
        found = read_silhouettes(layout.silhouettes(frames.domain, clip))
        if len(rows := np.arange(len(found.frame))) >= MIN_FRAMES:
            boxes = silhouette_boxes(found, rows)
            releases[clip] = _release(found, rows, boxes, usable_silhouettes(found, rows))
    return releases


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
