"""Finds the site of each of a study's cameras, and of a clip that belongs to no study."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from gaitprivacy.anonymizers.base import Examples, Setup
from gaitprivacy.core import layout
from gaitprivacy.core.clips import ORIGINAL, Clip
from gaitprivacy.core.files import atomic
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.memo import remembered
from gaitprivacy.core.source import Camera
from gaitprivacy.data.formats.poses import read_poses
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.study.settings.anonymizers import Fitting
from gaitprivacy.vision.floor import Floor
from gaitprivacy.vision.site import Site, fit_site, most_at_once, samples_of
from gaitprivacy.vision.tracks import Track, tracks_in

log = logging.getLogger(__name__)

FILE = "sites.json"
# Clips whose lengths differ by less, as a median share, were cut by the clock and not at doors.
ALIKE, MIN_CLIPS = 0.015, 6
MAX_MISFIT = 0.12  # adults alone give about 0.04


def fit(settings: Fitting, examples: Examples, folder: Path, hardware: Hardware) -> None:
    sites = survey(examples.clips, examples.originals.camera)
    for name, site in sites.items():
        _comment(site, f"the camera {name}")
    with atomic(folder / FILE) as path:
        path.write_text(json.dumps({name: asdict(site) for name, site in sites.items()}, indent=1))
    _load.cache_clear()


@remembered
def survey(clips: list[Clip], camera: Camera | None) -> dict[str, Site]:
    """By `site_name`, from everyone in the original clips."""
    found = defaultdict(list)
    for clip in clips:
        poses = read_poses(layout.poses(ORIGINAL, clip))
        tracks, video = list(tracks_in(poses).values()), poses.video
        facts = clip.subject, video.size, video.is_sized, len(video.times)
        found[site_name(clip.camera, video)].append(
            (*facts, most_at_once(tracks), samples_of(tracks))
        )
    sites = {}
    for name, own in found.items():
        subjects, sizes, is_sized, lengths, crowds, samples = zip(*own, strict=True)
        width, height = np.max(sizes, axis=0).tolist()
        people = max(len(set(subjects)), *crowds)
        site = fit_site(np.concatenate(samples), people, (width, height), camera, is_sized[0])
        sites[name] = replace(site, is_timed=is_timed(lengths))
    return sites


def is_timed(lengths: Sequence[int]) -> bool:
    spread = np.median(abs(np.log(np.divide(lengths, np.median(lengths)))))
    return bool(len(lengths) >= MIN_CLIPS and spread < ALIKE)


def site_name(camera: str, video: VideoInfo) -> str:
    """Pictures of different sizes are from different cameras, whatever the sheet says."""
    size = f"of {video.width}×{video.height}" if video.is_sized else "of unknown size"
    return f"{camera} {size}".strip()


def site_of(setup: Setup, video: VideoInfo, tracks: list[Track]) -> Site:
    """The study's, or else that of the settings and these tracks."""
    if setup.surveyed:
        # A `Walk` does not say whether the size of its picture was guessed.
        sites, camera = _load(setup.surveyed), setup.camera_name
        unsized = site_name(camera, replace(video, is_sized=False))
        return sites.get(site_name(camera, video)) or sites[unsized]
    people = most_at_once(tracks)
    site = fit_site(samples_of(tracks), people, video.size, setup.camera, video.is_sized)
    if tracks:
        _comment(site, "this camera")
    return site


@lru_cache(maxsize=4)
def _load(folder: Path) -> dict[str, Site]:
    return {name: as_site(own) for name, own in json.loads((folder / FILE).read_bytes()).items()}


def as_site(stored: dict[str, Any]) -> Site:
    return replace(Site(**stored), floor=Floor(**stored["floor"]), picture=tuple(stored["picture"]))


def _comment(site: Site, camera: str) -> None:
    if site.is_coarse:
        log.warning(
            "Too few people are seen by %s for a floor that holds nobody's stature, so its scale "
            "is rounded, and figures may be 16%% too large or small. To avoid that, give "
            "`camera.elevation` and `camera.tilt`.",
            camera,
        )
    elif site.misfit > MAX_MISFIT:
        log.warning(
            "No one floor fits the people seen by %s, so figures will be of the wrong size. If "
            "there are several cameras, name them in the sheet's column `camera`.",
            camera,
        )
