"""Streams one video through the detectors and a method, in memory that does not grow."""

import os
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from gaitprivacy.anonymize.base import Anonymizer, Setup
from gaitprivacy.anonymize.footage import Footage
from gaitprivacy.anonymize.stretches import Sightings, Stretch, stretches
from gaitprivacy.detect.subtraction import subtract_background
from gaitprivacy.download import fetch_weights, set_aside_damaged
from gaitprivacy.errors import AuditError
from gaitprivacy.files import atomic
from gaitprivacy.formats.poses import Poses
from gaitprivacy.hardware import Hardware
from gaitprivacy.oneoff.settings import choose
from gaitprivacy.people import merge_detections
from gaitprivacy.prefetch import ahead
from gaitprivacy.study.model import StudySettings
from gaitprivacy.video.reader import Video
from gaitprivacy.video.source import Source
from gaitprivacy.video.writer import CONTAINERS, write_video
from gaitprivacy.yolo.settings import Yolo

CHUNK_BYTES = 200_000_000  # of frames, for a background to be taken from


def anonymize_video(
    source: Path, target: Path, name: str, study: Path | None, force: bool, mirror: str | None
) -> Counter[str]:
    """Returns the counts of frames: all, and those that were covered in doubt."""
    _check_paths(source, target, force)
    settings, method, fitted = choose(name, study, source)
    video = Video(Source(str(source), camera=settings.camera, folder_fps=settings.folder_fps))
    hardware = Hardware(len(os.sched_getaffinity(0)), settings.device)
    files, surveyed = method.downloads(), iter(list[Stretch]())
    if isinstance(method, Anonymizer) and method.covers != "none":
        models = [m for m in (settings.pose, settings.segmentation) if isinstance(m, Yolo)]
        files = files + [str(model.file) for model in models if model.is_official]
        surveyed = stretches(_sightings(video, settings, hardware), video.times, method.motion)
    set_aside_damaged(files)
    for file in map(Path, files):
        if not file.exists():
            fetch_weights(file, mirror)
    footage = Footage(video, ahead(surveyed), Setup(hardware, fitted))
    bar = tqdm(method.anonymize(footage), "anonymizing", len(video), unit="frame", disable=None)
    with bar, atomic(target) as path:
        write_video(path, bar, video.times, CONTAINERS[target.suffix.lower()])
    return footage.counts + Counter(frames=len(video))


def _check_paths(source: Path, target: Path, force: bool) -> None:
    if not source.exists():
        raise AuditError(f"{source} does not exist.")
    if target.exists() and target.samefile(source):
        raise AuditError(f"{target} is the input, which is never overwritten. Name another file.")
    if target.suffix.lower() not in CONTAINERS or target.is_dir():
        raise AuditError(f"{target} must be a file that ends in {', '.join(CONTAINERS)}.")
    if target.exists() and not force:
        raise AuditError(f"{target} exists already. Name another file, or add --force.")


def _sightings(video: Video, settings: StudySettings, hardware: Hardware) -> Sightings:
    from gaitprivacy.yolo.detector import BATCH, MaskDetector, PoseDetector

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gaitprivacy")
    find_poses, method, info = (
        PoseDetector(settings.pose, hardware, cache),
        settings.segmentation,
        video.info,
    )
    size = max(CHUNK_BYTES // (3 * info.width * info.height), BATCH)
    if isinstance(method, Yolo):
        find_masks, size = MaskDetector(method, hardware, cache), BATCH
    images = iter(video)
    while chunk := list(islice(images, size)):
        found = find_poses(chunk)
        none, part = np.zeros(len(found.frame), bool), replace(info, times=info.times[: len(chunk)])
        poses = Poses(found.frame, none, none, found.box, found.score, found.joints, part)
        if isinstance(method, Yolo):
            masks = find_masks(chunk)
        else:
            masks = subtract_background(chunk, poses, method.threshold)
        yield from zip(chunk, merge_detections(poses, masks), strict=True)
