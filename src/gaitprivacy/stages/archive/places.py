"""Gives the recordings of one camera one floor and one empty scene, for `retarget` to draw on.

Both are fixed by the run that first meets the camera, so that a recording which is added later
does not make all the others anew.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from filelock import FileLock

from gaitprivacy.anonymizers.retarget.backdrop import SCENES, emptied
from gaitprivacy.anonymizers.retarget.casting import linked
from gaitprivacy.anonymizers.retarget.gathering import Shot, Sightings
from gaitprivacy.anonymizers.retarget.on_video import Place, given_scene, plain_tracks
from gaitprivacy.anonymizers.retarget.survey import as_site, is_timed
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.source import Camera
from gaitprivacy.stages.archive.store import Item, Order, load, load_each, save
from gaitprivacy.stages.archive.tools import Tools
from gaitprivacy.study.settings.basic_methods import Retarget
from gaitprivacy.vision.background import filled, lit_as
from gaitprivacy.vision.cameras import Cameras, View
from gaitprivacy.vision.reel import packed
from gaitprivacy.vision.scan import searched
from gaitprivacy.vision.site import MAX_SAMPLES, Site, fit_site, most_at_once, samples_of

FILE = "cameras.json"
# So that memory stays level, a shot is ended beyond this many sightings and frames: at a seam
# where nobody is in view, and at twice as many wherever they are.
LONG_SHOT = 100_000


class Take(NamedTuple):
    """What one shot of a fixed camera adds to the survey."""

    view: View
    samples: np.ndarray
    crowd: int  # the most people at once
    frames: int
    lens: Camera | None


class Assigned(NamedTuple):
    camera: str
    site: Site
    scene: str  # a file among the scenes


class Known(NamedTuple):
    site: Site
    is_named: bool
    scenes: list[str]  # more than one if it has looked different, as by day and by night


def retarget_of(order: Order) -> Retarget:
    assert isinstance(order.method, Retarget)
    return order.method


def whole_shots(item: Item) -> Iterator[Shot]:
    shot, size = None, 0
    for piece in range(len(item.pieces)):
        for later in load_each(item.file("shots", piece)):
            if shot and later.goes_on and size < LONG_SHOT * (2 if _ends_busy(shot) else 1):
                shot.extend(later)
            else:
                if shot:
                    yield shot
                shot, size = later, 0
            size += sum(len(part.doubts) for part in later.parts) + len(later.frames)
    if shot:
        yield shot


def _ends_busy(shot: Shot) -> bool:
    return len(shot.parts[-1].doubts) > 0


def sample(tools: Tools, item: Item, _: int) -> None:
    """Stores a `Take` for each shot, or None where the camera moves."""
    takes: list[Take | None] = []
    given, video = retarget_of(tools.order).scene, tools.video(item)
    for number, shot in enumerate(whole_shots(item)):
        if shot.views is not None:
            takes.append(None)
            continue
        picture, holes = shot.backdrop.median()
        view, sightings = View.of(picture, holes), Sightings.stacked(shot.parts)
        if given and not View.of(given_scene(given, video)).agreement(view)[0]:
            raise AuditError(f"`scene`: {given} shows another view than this recording.")
        tracks = plain_tracks(sightings, linked(sightings))
        samples, crowd = _thinned(samples_of(tracks)), most_at_once(tracks)
        takes.append(Take(view, samples, crowd, len(shot.frames), video.camera))
        save(item.file("picture", number), (picture, holes))
    save(item.file("sample"), takes)


def survey(tools: Tools, items: list[Item]) -> None:
    """Stores for each shot of each recording what it is `Assigned`, or None."""
    order, known = tools.order, read_cameras(tools.order)
    views = {name: View.of(_scene(order, name)) for own in known.values() for name in own.scenes}
    cameras = Cameras({name: views[c.scenes[0]] for name, c in known.items() if not c.is_named})
    scenes = defaultdict(list, {name: list(own.scenes) for name, own in known.items()})
    takes, pictures, named = defaultdict(list), dict[str, list[Path]](), set()
    chosen: list[list[tuple[str, str] | None]] = []
    for item in items:
        chosen.append([])
        for number, take in enumerate(load(item.file("sample"))):
            if take is None:
                chosen[-1].append(None)
                continue
            # Pictures of different sizes are from different cameras, whatever the user says.
            given = item.camera and "{} of {}×{}".format(item.camera, *take.view.size)
            camera, picture = cameras(item.name, take.view, given), item.file("picture", number)
            named.add(given)
            scene = next((s for s in scenes[camera] if views[s].may_replace(take.view)), None)
            if scene is None:  # it goes by its first picture until it is made
                scene = str(picture)
                scenes[camera].append(scene)
                views[scene], pictures[scene] = take.view, []
            if scene in pictures:
                pictures[scene].append(picture)
            takes[camera].append(take._replace(view=views[scene]))
            chosen[-1].append((camera, scene))

    made = {scene: _shared_scene(tools, files) for scene, files in pictures.items()}
    for camera, own in takes.items():
        site = known[camera].site if camera in known else _fitted(own)
        known[camera] = Known(site, camera in named, [made.get(s, s) for s in scenes[camera]])
    stored = {name: own._asdict() | {"site": asdict(own.site)} for name, own in known.items()}
    with atomic(order.evidence / FILE) as path:
        path.write_text(json.dumps({"key": order.key, "cameras": stored}, indent=1))
    for item, pairs in zip(items, chosen, strict=True):
        assigned = [p and Assigned(p[0], known[p[0]].site, made.get(p[1], p[1])) for p in pairs]
        save(item.file("survey"), assigned)


def placed_shots(tools: Tools, item: Item) -> Iterator[tuple[Shot, Place | None]]:
    for shot, own in zip(whole_shots(item), load(item.file("survey")), strict=True):
        if own is None:
            yield shot, None
        else:
            # What takes several jobs was not cut to one walk, and keeps its length.
            site = replace(own.site, is_timed=own.site.is_timed or len(item.pieces) > 1)
            yield shot, Place(site, np.fromfile(tools.order.scenes / own.scene, np.uint8))


def read_cameras(order: Order) -> dict[str, Known]:
    """Those of earlier runs with the same settings."""
    path = order.evidence / FILE
    if not path.exists() or (stored := json.loads(path.read_bytes()))["key"] != order.key:
        return {}
    known = {}
    for name, own in stored["cameras"].items():
        if scenes := [scene for scene in own["scenes"] if (order.scenes / scene).exists()]:
            known[name] = Known(as_site(own["site"]), own["is_named"], scenes)
    return known


def keep_scene(order: Order, jpeg: np.ndarray) -> str:
    """Returns its name among the scenes."""
    name = hashlib.sha256(jpeg.tobytes()).hexdigest()[:12] + ".jpg"
    if not (order.scenes / name).exists():
        # Another job may be keeping the same picture.
        with FileLock(order.records / "scenes.lock"), atomic(order.scenes / name) as path:
            path.write_bytes(jpeg.tobytes())
    return name


def _scene(order: Order, name: str) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.fromfile(order.scenes / name, np.uint8), cv2.IMREAD_COLOR))


def _shared_scene(tools: Tools, files: list[Path]) -> str:
    """From a few of its shots, in the light of the first."""
    pictures = [load(file) for file in files[:: -(-len(files) // (SCENES - 1))]]
    first = filled(pictures[0][0], pictures[0][1] > 0)
    pictures = [(lit_as(filled(own, holes > 0), first), holes) for own, holes in pictures]
    # The first breaks a tie, or the darker of two would win, and gather the things of both.
    pictures += pictures[: 1 - len(pictures) % 2]
    search = partial(searched, tools.looker) if tools.looker else None
    return keep_scene(tools.order, packed(emptied(pictures, search)[0]))


def _fitted(takes: list[Take]) -> Site:
    """One person may be in every recording, so only those who are seen together count as many."""
    samples, people = np.concatenate([own.samples for own in takes]), max(t.crowd for t in takes)
    site = fit_site(samples, people, takes[0].view.size, takes[0].lens)
    return replace(site, is_timed=is_timed([own.frames for own in takes]))


def _thinned(samples: np.ndarray) -> np.ndarray:
    return samples[:: -(-len(samples) // MAX_SAMPLES) or 1]
