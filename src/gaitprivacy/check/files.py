"""Opens a supplied file just far enough to tell whether it can be read."""

from pathlib import Path

import cv2

from gaitprivacy.clips import Clip, Input
from gaitprivacy.domains import Domain
from gaitprivacy.errors import AuditError
from gaitprivacy.foreign.poses import load_poses
from gaitprivacy.foreign.silhouettes import is_one_file, load_silhouettes
from gaitprivacy.limits import MAX_CLIP_FRAMES
from gaitprivacy.video.reader import Video
from gaitprivacy.video.source import frame_files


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
    if Path(source.path).is_dir():
        files = frame_files(source.path)
        if bad := [file for file in files if not cv2.haveImageReader(file)]:
            raise AuditError(f"{', '.join(bad[:5])}: not an image. Replace or remove it.")
    return len(video.info.times)  # this decodes the first frame
