"""Stores the small and the tilted people of a batch of originals, for the anonymizers to cover."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from gaitprivacy.core import layout
from gaitprivacy.core.clips import ORIGINAL
from gaitprivacy.data.formats.found import Row, write_found
from gaitprivacy.data.formats.masks import read_masks
from gaitprivacy.data.formats.poses import read_poses
from gaitprivacy.data.video.reader import Video
from gaitprivacy.stages.batch import stale_clips
from gaitprivacy.vision.people import merge_detections
from gaitprivacy.vision.scan import scanned
from gaitprivacy.vision.views import Looker

if TYPE_CHECKING:
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import ScanTask


def run(task: ScanTask, hardware: Hardware) -> None:
    looker = Looker(task.pose, task.segmentation, hardware, Path(layout.ENGINES))
    for clip, output in stale_clips(task.work, "small and tilted people"):
        poses, masks = read_poses(layout.poses(ORIGINAL, clip)), read_masks(layout.masks(clip))
        video = Video(task.domain.source(clip))
        sightings = zip(video, merge_detections(poses, masks), strict=True)
        rows = [
            Row(frame, person.box, person.height, person.joints, person.mask)
            for frame, (_, people) in enumerate(scanned(looker, sightings, video.times))
            for person in people
            if person.is_scanned
        ]
        with output.write() as path:
            write_found(path, rows, poses.video)
