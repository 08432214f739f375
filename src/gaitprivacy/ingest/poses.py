"""Poses from other tools' files."""

from dataclasses import replace
from pathlib import Path

from gaitprivacy.errors import AuditError
from gaitprivacy.formats.alphapose import read_alphapose
from gaitprivacy.formats.poses import Poses, read_poses
from gaitprivacy.video.reader import frame_range
from gaitprivacy.video.source import Source


def load_poses(source: Source) -> Poses:
    match Path(source.path).suffix.lower():
        case ".json":
            poses = read_alphapose(source.path, source.folder_fps)
        case ".parquet":
            poses = read_poses(source.path)
        case _:
            raise AuditError(
                f"{source.path} is no pose file. Give AlphaPose's .json or this product's .parquet."
            )
    frames = frame_range(source, poses.video.times)
    rows = (poses.frame >= frames.start) & (poses.frame < frames.stop)
    times = poses.video.times[frames.start : frames.stop]
    kept = {
        name: getattr(poses, name)[rows] for name in ("track", "walker", "box", "score", "joints")
    }
    video = replace(poses.video, times=times - times[0])
    return Poses(poses.frame[rows] - frames.start, **kept, video=video, extractor=poses.extractor)
