"""Anonymizes a batch of clips with one method: their videos, silhouettes or poses."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gaitprivacy import layout
from gaitprivacy.anonymize.base import Anonymizer, Setup
from gaitprivacy.anonymize.footage import Footage
from gaitprivacy.anonymize.randomness import own_random
from gaitprivacy.anonymize.redraw import Redraw, Track
from gaitprivacy.anonymize.reshape import Reshape
from gaitprivacy.anonymize.stretches import Stretch, stretches
from gaitprivacy.clips import ORIGINAL, Clip
from gaitprivacy.domains import Frames
from gaitprivacy.errors import AuditError
from gaitprivacy.files import atomic
from gaitprivacy.formats.masks import read_masks
from gaitprivacy.formats.poses import read_poses, write_poses
from gaitprivacy.formats.silhouettes import read_silhouettes, write_silhouettes
from gaitprivacy.lineage import record_teachers
from gaitprivacy.people import body_heights, merge_detections
from gaitprivacy.progress import stale_clips
from gaitprivacy.silhouettes import Silhouettes
from gaitprivacy.tracking import groups
from gaitprivacy.video.reader import Video
from gaitprivacy.video.writer import write_video
from gaitprivacy.walks import load_silhouettes

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import AnonymizeTask


def run(task: AnonymizeTask, hardware: Hardware) -> None:
    setup = Setup(hardware, Path(task.fitted))
    record_teachers(task.name, task.teachers)
    write = {"video": _video, "silhouettes": _silhouettes, "poses": _poses}[task.input]
    for clip, output in stale_clips(task.work, task.name):
        with output.write() as path:
            write(task, clip, setup, path)


def _video(task: AnonymizeTask, clip: Clip, setup: Setup, path: Path) -> None:
    method, video = task.anonymizer, Video(task.originals.source(clip))
    surveyed: Iterable[Stretch] = ()
    if isinstance(method, Anonymizer) and method.covers != "none":
        poses, masks = read_poses(layout.poses(ORIGINAL, clip)), read_masks(layout.masks(clip))
        sightings = zip(video, merge_detections(poses, masks), strict=True)
        surveyed = stretches(sightings, video.times, method.motion)
    footage = Footage(video, surveyed, setup, _target(task, clip))
    write_video(path, method.anonymize(footage), video.times)
    with atomic(layout.fallbacks(layout.video(task.name, clip))) as counts:
        counts.write_text(json.dumps(footage.counts))


def _silhouettes(task: AnonymizeTask, clip: Clip, setup: Setup, path: Path) -> None:
    method, found = task.anonymizer, read_silhouettes(layout.silhouettes(ORIGINAL, clip))
    if isinstance(method, Reshape) and len(found.frame):
        random = own_random(method.seed, found.pictures)
        pictures = method.protect(found.walk(), _target(task, clip), random, setup)
        found = replace(found, pictures=pictures)
    write_silhouettes(path, found)


def _poses(task: AnonymizeTask, clip: Clip, setup: Setup, path: Path) -> None:
    method, poses = task.anonymizer, read_poses(layout.poses(ORIGINAL, clip))
    if isinstance(method, Redraw):
        joints, heights = poses.joints.copy(), body_heights(poses)
        for _, rows in groups(np.where(poses.walker, -1, poses.track)):
            source = Track(
                joints[rows], heights[rows], poses.video.times[poses.frame[rows]], poses.video.size
            )
            joints[rows] = method.move(source, own_random(method.seed, source.joints), setup).joints
        if not np.array_equal(joints, poses.joints, equal_nan=True):
            # The old boxes and scores would give the old walk away.
            box = np.hstack([joints[..., :2].min(1), joints[..., :2].max(1)])
            poses = replace(poses, joints=joints, box=box, score=joints[..., 2].mean(1))
    write_poses(path, poses)


def _target(task: AnonymizeTask, clip: Clip) -> Silhouettes | None:
    if clip.id not in task.targets:
        return None
    target = task.targets[clip.id]
    if not (walks := load_silhouettes([target], Frames(ORIGINAL))):
        raise AuditError(
            f"{target.id}, the target of {clip.id}, has no usable silhouettes. Take it out of "
            "the study, or use `targets: simulated`."
        )
    return walks[target]
