"""Stores the people whom only a harder search finds in a batch of originals."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from gaitprivacy.core import layout
from gaitprivacy.core.clips import ORIGINAL
from gaitprivacy.data.formats.finds import write_finds
from gaitprivacy.data.formats.masks import read_masks
from gaitprivacy.data.formats.poses import read_poses
from gaitprivacy.data.video.reader import Video
from gaitprivacy.stages.batch import stale_clips
from gaitprivacy.stages.expose.search import Searcher
from gaitprivacy.vision.people import merge_detections

if TYPE_CHECKING:
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import SearchTask


def run(task: SearchTask, hardware: Hardware) -> None:
    search = Searcher(task.pose, task.detectors, hardware, Path(layout.ENGINES))
    for clip, output in stale_clips(task.work, "people whom the detectors missed"):
        poses, masks = read_poses(layout.poses(ORIGINAL, clip)), read_masks(layout.masks(clip))
        found = search(Video(task.domain.source(clip)), merge_detections(poses, masks))
        with output.write() as path:
            write_finds(path, found, poses.video)
