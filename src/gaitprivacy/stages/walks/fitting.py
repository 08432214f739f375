"""Writes a study that fits a folder of recordings, whether or not their walks have been found."""

import json
import re
from pathlib import Path

import numpy as np

from gaitprivacy.core.hardware import has_gpu
from gaitprivacy.core.progress import progress
from gaitprivacy.stages.walks.folder import Recordings
from gaitprivacy.stages.walks.glance import PERSON, Glance, glance, official_weights
from gaitprivacy.stages.walks.scenes import camera_names, scene_names
from gaitprivacy.study.blocks import MIN_SCENES
from gaitprivacy.study.folders import named_cameras
from gaitprivacy.study.model import StudySettings

MOST_OPENED = 40  # recordings; a video is read through once before a frame of it can be sought


def fitted_study(
    template: str, folder: Path, out: Path, cameras: str | None, topic: str | None
) -> tuple[str, list[str]]:
    """The study's text, and what the user should know of the recordings."""
    recordings = Recordings.of(folder, out, StudySettings(topic=topic or ""))
    names = list(recordings.sources)
    named = named_cameras(names, cameras)
    seen = {}
    for name in progress(names[:: -(-len(names) // MOST_OPENED)], "opening", "recording"):
        with recordings.trying(name):
            seen[name] = glance(recordings.sources[name])
    recordings.require_some(len(seen))
    # The study has one size for all, so it is that of the recordings which need the most.
    imgsz, gpu = max(own.imgsz for own in seen.values()), has_gpu()
    changes = {
        key: f"{{weights: {official_weights(kind, gpu)}, imgsz: {imgsz}}}"
        for key, kind in (("pose", "pose"), ("segmentation", "seg"))
    }
    if not gpu:
        changes["gpgait"] = "{model: gpgait++, size: small}"
    for key, value in changes.items():
        template = re.sub(rf"(?m)^( *{key}): .*$", rf"\1: {value}", template)
    if topic:
        template += f"\ntopic: {json.dumps(topic)}\n"
    filmed = camera_names({name: own.view for name, own in seen.items()}, named)
    facts = _facts(list(seen.values()), len(names), filmed, scene_names(folder, filmed), imgsz)
    if not gpu:
        facts.append("This machine has no usable GPU, so the study takes the small networks.")
    return template, [*facts, *recordings.failed.values()]


def _facts(
    seen: list[Glance], total: int, cameras: dict[str, str], scenes: dict[str, str], imgsz: int
) -> list[str]:
    sizes = ", ".join("{}×{}".format(*size) for size in sorted({own.view.size for own in seen}))
    minutes, count = sum(own.seconds for own in seen) / 60, len(set(scenes.values()))
    facts = [
        f"Opened {len(seen)} of {total} recordings: {minutes:,.1f} minutes at {sizes}. "
        f"Camera views: {len(set(cameras.values()))}. Scenes: {count}."
    ]
    if heights := [height for own in seen for height in own.heights]:
        facts.append(f"People are about {np.median(heights):.0f} pixels tall.")
        shares = [height / max(own.view.size) for own in seen for height in own.heights]
        if min(np.median(heights) * 2, np.median(shares) * imgsz) < PERSON * 0.75:
            facts.append("That is small: many will be missed. Record them from nearer if you can.")
    if count <= MIN_SCENES and len(seen) == total:
        facts.append(
            f"Clearing an anonymizer takes {MIN_SCENES + 1} scenes of each person. With fewer, the "
            "study can only show that people are recognized."
        )
    return facts
