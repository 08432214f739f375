"""Tries every supplied file that is new, and reports all the bad ones together."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from gaitprivacy.core import layout
from gaitprivacy.core.clips import Clip, Input
from gaitprivacy.core.code_keys import code_of
from gaitprivacy.core.domains import Domain
from gaitprivacy.core.errors import AuditError, raise_all
from gaitprivacy.core.limits import MAX_CLIP_FRAMES
from gaitprivacy.core.progress import progress
from gaitprivacy.core.source import bag_files, frame_files
from gaitprivacy.data.foreign.poses import load_poses
from gaitprivacy.data.foreign.silhouettes import is_one_file, load_silhouettes
from gaitprivacy.data.video.reader import Video

if TYPE_CHECKING:
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import CheckTask


def problem_with(kind: Input, domain: Domain, originals: Domain, clip: Clip) -> str:
    """The message for the user, or nothing."""
    try:
        if (frames := _count_frames(kind, domain, originals, clip)) > MAX_CLIP_FRAMES:
            return (
                f"{domain.path(clip)}: the clip {clip.id} has {frames:,} frames, and the limit is "
                f"{MAX_CLIP_FRAMES:,}. List its walks with first_frame and last_frame."
            )
    except AuditError as error:
        return str(error)
    except OSError as error:
        return f"{error.filename} cannot be opened: {error.strerror}. Supply it, readable."
    return ""


def _count_frames(kind: Input, domain: Domain, originals: Domain, clip: Clip) -> int:
    source = domain.source(clip)
    if kind == "poses":
        return len(load_poses(source).video.times)
    if kind == "silhouettes" and is_one_file(source):
        return len(load_silhouettes(source).video.times)
    if domain.is_cut_by_time and Path(clip.path).exists():
        source = domain.source(clip, Video(originals.source(clip)).info.span)
    video = Video(source)
    if Path(source.path).is_dir() and not bag_files(source.path):
        files = frame_files(source.path)
        if bad := [file for file in files if not cv2.haveImageReader(file)]:
            raise AuditError(f"{', '.join(bad[:5])}: not an image. Replace or remove it.")
    return len(video.info.times)  # this decodes the first frame


def run(task: CheckTask, hardware: Hardware) -> None:
    code, passed = code_of(__name__).key, set()
    with suppress(OSError, ValueError, LookupError, TypeError):  # then everything is tried
        passed.update(json.loads(Path(layout.CHECKED).read_bytes())[code])
    files = [(domain, clip, keys[clip.id]) for domain, keys in task.files for clip in task.clips]
    new = [(domain, clip) for domain, clip, key in files if key not in passed]
    problems = (
        problem_with(task.input, domain, task.originals, clip)
        for domain, clip in progress(new, "checking", "clip")
    )
    raise_all(list(dict.fromkeys(filter(None, problems))))
    if task.output:
        with task.output.write() as path:
            path.write_text(json.dumps({code: [key for _, _, key in files]}))
