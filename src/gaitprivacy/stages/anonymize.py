"""Anonymizes a batch of clips with one method: their videos, silhouettes or poses."""

from __future__ import annotations

import json
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from gaitprivacy.anonymizers.base import Setup, apply
from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.core import layout
from gaitprivacy.core.clips import ORIGINAL, Clip
from gaitprivacy.core.domains import Frames
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.lineage import record_fitted_on
from gaitprivacy.data.formats.found import read_found
from gaitprivacy.data.formats.masks import read_masks
from gaitprivacy.data.formats.poses import read_poses, write_poses
from gaitprivacy.data.formats.silhouettes import read_silhouettes, write_silhouettes
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.data.walks import load_silhouettes
from gaitprivacy.stages.batch import stale_clips
from gaitprivacy.vision.people import Person, Sightings, merge_detections
from gaitprivacy.vision.views import Looker

if TYPE_CHECKING:
    from gaitprivacy.study.plan.tasks import AnonymizeTask


def run(task: AnonymizeTask, hardware: Hardware) -> None:
    surveyed = Path(task.surveyed) if task.surveyed else None
    record_fitted_on(task.name, task.fitted_on)
    # It is for one picture a clip, which is not worth a GPU.
    cores = Hardware(hardware.threads, "cpu")
    looker = Looker(*task.scanners, cores, Path(layout.ENGINES)) if task.scanners else None
    for clip, output in stale_clips(task.work, task.name):
        setup = Setup(hardware, Path(task.fitted), surveyed, task.originals.camera, clip.camera)
        with output.write() as path:
            try:
                if task.input == "video":
                    _video(task, clip, setup, path, looker)
                else:
                    (_poses if task.input == "poses" else _silhouettes)(task, clip, setup, path)
            except AuditError as error:
                raise AuditError(f"Anonymizer {task.name}, clip {clip.id}: {error}") from error


def _video(
    task: AnonymizeTask, clip: Clip, setup: Setup, path: Path, looker: Looker | None
) -> None:
    video = Video(task.originals.source(clip))

    def sightings() -> Sightings:
        poses, masks = read_poses(layout.poses(ORIGINAL, clip)), read_masks(layout.masks(clip))
        people = merge_detections(poses, masks)
        for frame, box, height, joints, mask in (
            read_found(layout.scanned(clip)) if task.scanners else ()
        ):
            people[frame].append(Person(box, height, joints, mask, is_scanned=True))
        return zip(video, people, strict=True)

    footage = Footage.of(video, task.anonymizer, sightings, setup, _target(task, clip), looker)
    release = apply(task.anonymizer, "video", footage)
    if task.anonymizer.is_redrawn:
        write_video(path, release, release.times)
        named = layout.video(task.name, clip)
        release.save(Path(layout.description(named)), Path(layout.scenes(named)))
    else:
        with closing(release) as images:  # it may hold raw frames
            write_video(path, images, video.times)
    with atomic(layout.fallbacks(layout.video(task.name, clip))) as counts:
        counts.write_text(json.dumps(footage.counts))


def _silhouettes(task: AnonymizeTask, clip: Clip, setup: Setup, path: Path) -> None:
    found = read_silhouettes(layout.silhouettes(ORIGINAL, clip))
    write_silhouettes(
        path, apply(task.anonymizer, "silhouettes", found, _target(task, clip), setup)
    )


def _poses(task: AnonymizeTask, clip: Clip, setup: Setup, path: Path) -> None:
    found = read_poses(layout.poses(ORIGINAL, clip))
    write_poses(path, apply(task.anonymizer, "poses", found, setup))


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
