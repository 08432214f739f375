"""Brings a batch of a user's own poses or silhouettes into this product's files."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from gaitprivacy import layout
from gaitprivacy.clips import ORIGINAL, Clip
from gaitprivacy.foreign.poses import load_poses
from gaitprivacy.foreign.silhouettes import load_silhouettes
from gaitprivacy.formats.poses import Poses, read_poses, write_poses
from gaitprivacy.formats.silhouettes import SilhouetteClip, read_silhouettes, write_silhouettes
from gaitprivacy.progress import stale_clips
from gaitprivacy.video.alignment import align, in_original_terms
from gaitprivacy.walker import follow_walker, recorded_walker

if TYPE_CHECKING:
    from gaitprivacy.domains import Domain
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import IngestTask


def run(task: IngestTask, hardware: Hardware) -> None:
    for clip, output in stale_clips(task.work, f"{task.input} of {task.domain.name}"):
        with output.write() as path:
            if task.input == "silhouettes":
                write_silhouettes(path, _silhouettes(task.domain, clip))
            else:
                write_poses(path, _poses(task.domain, clip))


def _silhouettes(domain: Domain, clip: Clip) -> SilhouetteClip:
    found = load_silhouettes(domain.source(clip))
    if domain.is_recorded:
        return found
    original = read_silhouettes(layout.silhouettes(ORIGINAL, clip))
    alignment = align(original.video, found.video)
    video = in_original_terms(found.video, alignment, original.video)
    return replace(found, video=video, problem=alignment.problem, scale=float(alignment.scale[1]))


def _poses(domain: Domain, clip: Clip) -> Poses:
    poses = load_poses(domain.source(clip))
    if not domain.is_recorded:
        return follow_walker(poses, read_poses(layout.poses(ORIGINAL, clip)))
    is_chosen = poses.walker.any() and clip.walker is None
    return poses if is_chosen else recorded_walker(poses, clip)
