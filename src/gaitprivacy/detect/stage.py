"""Stores the person masks of a batch of videos."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gaitprivacy import layout
from gaitprivacy.clips import ORIGINAL
from gaitprivacy.detect.subtraction import subtract_background
from gaitprivacy.formats.masks import write_masks
from gaitprivacy.formats.poses import read_poses
from gaitprivacy.progress import stale_clips
from gaitprivacy.video.reader import Video

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import DetectTask


def run(task: DetectTask, hardware: Hardware) -> None:
    settings = task.segmentation
    if settings.method == "yolo":
        from gaitprivacy.yolo.detector import MaskDetector  # the other method needs no PyTorch

        detector = MaskDetector(settings, hardware)
    for clip, output in stale_clips(task.work, f"masks of {task.domain.name}"):
        span = None
        if task.domain.is_cut_by_time:
            span = read_poses(layout.poses(ORIGINAL, clip)).video.span
        video = Video(task.domain.source(clip, span))
        if settings.method == "yolo":
            masks = detector(video)
        else:
            poses = read_poses(layout.poses(task.domain.name, clip))
            masks = subtract_background(video, poses, settings.threshold)
        with output.write() as path:
            write_masks(path, masks, video.info)
