"""Renders a batch of simulated walks to video, and keeps their true joints and masks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import cv2
import numpy as np

from gaitprivacy.core import layout
from gaitprivacy.core.files import atomic
from gaitprivacy.data.formats.masks import Mask, write_masks
from gaitprivacy.data.formats.poses import Poses, write_poses
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.simulate.walk import FilmedWalk, simulate_walk
from gaitprivacy.stages.batch import stale_clips

if TYPE_CHECKING:
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import SimulateTask


def run(task: SimulateTask, hardware: Hardware) -> None:
    cohort = task.cohort
    for clip, output in stale_clips(task.work, "simulation"):
        walk = simulate_walk(cohort, int(clip.subject) - 1, clip.scene, int(clip.sequence))
        video = VideoInfo(cohort.width, cohort.height, np.arange(len(walk.joints)) / cohort.fps)
        masks: list[Mask] = []
        with output.write() as path:
            write_video(path, film(walk, masks), video.times)
            with atomic(layout.truth("masks", clip)) as truth:
                write_masks(truth, masks, video)
            with atomic(layout.truth("poses", clip)) as truth:
                write_poses(truth, true_poses(walk, masks, video))


def film(walk: FilmedWalk, masks: list[Mask]) -> Iterator[np.ndarray]:
    """Yields the images, and adds each one's mask to `masks`."""
    for frame, (image, mask) in enumerate(walk.frames()):
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        masks.append(
            Mask.pack(frame, left, top, 1.0, mask[top : top + height, left : left + width])
        )
        yield image


def true_poses(walk: FilmedWalk, masks: list[Mask], video: VideoInfo) -> Poses:
    count = len(masks)
    return Poses(
        frame=np.arange(count),
        track=np.zeros(count, int),
        walker=np.ones(count, bool),
        box=np.array([mask.box for mask in masks]),
        score=np.ones(count),
        joints=np.dstack([walk.joints, np.ones(walk.joints.shape[:2])]),
        video=video,
        extractor="ground truth",
    )
