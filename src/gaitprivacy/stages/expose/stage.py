"""Compares a batch of anonymized clips with their originals, frame by frame."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gaitprivacy.core import layout
from gaitprivacy.core.clips import ORIGINAL, Clip
from gaitprivacy.data.formats.exposure import Exposure, flagged_frames, write_exposure
from gaitprivacy.data.formats.finds import read_finds
from gaitprivacy.data.formats.masks import read_masks
from gaitprivacy.data.formats.poses import read_poses
from gaitprivacy.data.pairing import exposure_of
from gaitprivacy.data.video.reader import Video
from gaitprivacy.stages.batch import stale_clips
from gaitprivacy.stages.expose.cast import Cast
from gaitprivacy.stages.expose.checker import check
from gaitprivacy.stages.expose.registration import Greys, TooDifferentError, register
from gaitprivacy.vision.people import merge_detections

if TYPE_CHECKING:
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import ExposeTask


def run(task: ExposeTask, hardware: Hardware) -> None:
    for clip, output in stale_clips(task.work, f"exposure of {task.domain.name}"):
        try:
            exposure = _measure(task, clip)
        except TooDifferentError as error:
            exposure = Exposure([], unmeasured=str(error))
        with output.write() as path:
            write_exposure(path, exposure)


def _measure(task: ExposeTask, clip: Clip) -> Exposure:
    ours, theirs = (read_poses(layout.poses(name, clip)) for name in (ORIGINAL, task.domain.name))
    original = Greys(Video(task.originals.source(clip)))
    release = Greys(Video(task.domain.source(clip, ours.video.span)))
    seen = merge_detections(ours, read_masks(layout.masks(clip)))
    casts = (
        Cast(seen, read_finds(layout.sought(clip))),
        Cast(merge_detections(theirs, []), []),
    )
    registration = None if task.is_in_place else register(original, release)
    findings = check(original, release, registration, casts, task.region)

    exposed, unjudged, dismissed = flagged_frames(findings, task.dismissed)
    if theirs.problem and not exposed:  # it may be another clip, which no pixel would tell
        return Exposure([], unmeasured=theirs.problem)
    if len(unjudged) == len(release.times):
        reasons = dict.fromkeys(own.reason for own in findings if own.id not in task.dismissed)
        return Exposure([], 0, ", and ".join(reasons), unjudged, dismissed, findings)
    found = exposure_of(np.isin(np.arange(len(release.times)), exposed), release.times)
    return replace(found, unjudged=unjudged, dismissed=dismissed, findings=findings)
