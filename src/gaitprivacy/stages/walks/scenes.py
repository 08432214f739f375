"""Names the camera and the scene of each recording in a folder.

A verdict counts a person's scenes as separate evidence, so recordings that may show the same walk
must share a scene.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from gaitprivacy.core.keys import digest
from gaitprivacy.study.blocks import MIN_SCENES
from gaitprivacy.study.document import normal_id
from gaitprivacy.study.folders import stem_of
from gaitprivacy.vision.cameras import View

DATE = re.compile(r"(?<!\d)(20\d\d)([-_./]?)(\d\d)\2(\d\d)(?!\d(?!\d{3}))")
DAY_FIRST = re.compile(r"(?<!\d)(\d\d)([-_.])(\d\d)\2(20\d\d)(?!\d)")
DAY = re.compile(r"(?<![a-z])(day[-_ ]?\d+|(mon|tues|wednes|thurs|fri|satur|sun)day(?![a-z]))")
CAMERA = re.compile(r"(?<![a-z])(cam|camera|ch|channel)[-_ ]?\d+")
WORD = re.compile(r"[^\W_]+")
MAX_LENGTH = 40  # characters, of up to four bytes each


def camera_names(views: Mapping[str, View], named: Mapping[str, str]) -> dict[str, str]:
    """By recording. Cameras that the user has not `named` are told by their pictures.

    Views that nothing tells apart count as one, as they do in a sheet with no `camera`.
    """
    known, cameras = dict[str, View](), {}
    for name, view in views.items():
        alike = (camera for camera, own in known.items() if own.agreement(view)[0])
        if name in named:
            cameras[name] = _id(named[name])
        else:
            cameras[name] = next(alike, f"view-{len(known) + 1}")
            known.setdefault(cameras[name], view)
    return cameras


def scene_names(folder: Path, cameras: Mapping[str, str]) -> dict[str, str]:
    """By recording: the day in its path, or else its path without what names its camera."""
    stems = {name: normal_id(stem_of(folder, name)).casefold() for name in cameras}
    days = {name: _day(stem) for name, stem in stems.items()}
    filmed = defaultdict(list)
    for name, camera in cameras.items():
        filmed[camera].append(set(WORD.findall(stems[name])))
    numbered = {found[0] for stem in stems.values() if (found := CAMERA.search(stem))}
    has_several = max(len(filmed), len(numbered)) > 1
    # One camera's recordings never show the same walk, so a few days need not limit the study.
    if all(days.values()) and (len(set(days.values())) > MIN_SCENES or has_several):
        return days
    is_rig = len(filmed) > 1 and min(map(len, filmed.values())) > 1
    always = {camera: set.intersection(*own) if is_rig else set() for camera, own in filmed.items()}
    scenes, spellings = {}, dict[str, str]()
    for name, stem in stems.items():
        words = WORD.findall(CAMERA.sub("", stem))
        scene = _id("-".join(word for word in words if word not in always[cameras[name]]))
        scenes[name] = spellings.setdefault(scene.lstrip("0"), scene)
    return scenes


def _day(path: str) -> str:
    dates = [(own[1], own[3], own[4]) for own in DATE.finditer(path)]
    for parts in dates:
        try:
            return date(*map(int, parts)).isoformat()
        except ValueError:
            continue  # a counter
    # Which of its numbers is the month does not matter here.
    return _id(found[0]) if (found := DAY_FIRST.search(path) or DAY.search(path)) else ""


def _id(text: str) -> str:
    """Plain enough for a file's name and a spreadsheet's cell."""
    plain = "-".join(WORD.findall(normal_id(text).casefold())) or "recording"
    return (
        plain
        if len(plain) <= MAX_LENGTH
        else f"{plain[-MAX_LENGTH:].lstrip('-')}-{digest(plain)[:6]}"
    )
