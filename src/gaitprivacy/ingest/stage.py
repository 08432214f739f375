"""Brings a batch of a user's own poses or silhouettes into this product's files."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from gaitprivacy import layout
from gaitprivacy.clips import ORIGINAL
from gaitprivacy.foreign.poses import load_poses
from gaitprivacy.foreign.silhouettes import load_silhouettes
from gaitprivacy.formats.poses import read_poses, write_poses
from gaitprivacy.formats.silhouettes import read_silhouettes, write_silhouettes
from gaitprivacy.progress import stale_clips
from gaitprivacy.video.alignment import align, in_original_terms
from gaitprivacy.walker import follow_walker, recorded_walker

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import IngestTask


def run(task: IngestTask, hardware: Hardware) -> None:
    for clip, output in stale_clips(task.work, f"{task.input} of {task.domain.name}"):
        source = task.domain.source(clip)
        with output.write() as path:
            if task.input == "silhouettes":
                found = load_silhouettes(source)
                if not task.domain.is_recorded:
                    original = read_silhouettes(layout.silhouettes(ORIGINAL, clip))
                    alignment = align(original.video, found.video)
                    scale = float(alignment.scale[1])
                    video = in_original_terms(found.video, alignment, original.video)
                    found = replace(found, video=video, problem=alignment.problem, scale=scale)
                write_silhouettes(path, found)
            elif task.domain.is_recorded:
                poses = load_poses(source)
                is_chosen = poses.walker.any() and clip.walker is None
                write_poses(path, poses if is_chosen else recorded_walker(poses, clip))
            else:
                before = read_poses(layout.poses(ORIGINAL, clip))
                write_poses(path, follow_walker(load_poses(source), before))
