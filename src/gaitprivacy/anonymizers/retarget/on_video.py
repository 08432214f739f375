"""Describes a whole video, and then draws it anew. No frame of it reaches the drawing.

Live regions are laid over what was drawn, afterwards.
"""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.anonymizers.retarget.casting import is_person, is_plain, linked, without_doubles
from gaitprivacy.anonymizers.retarget.describe import describe
from gaitprivacy.anonymizers.retarget.description import Description, write_description
from gaitprivacy.anonymizers.retarget.draw import draw
from gaitprivacy.anonymizers.retarget.gathering import Presence, Shot, Sightings, shots
from gaitprivacy.anonymizers.retarget.live import Live, live_of, regions_of
from gaitprivacy.anonymizers.retarget.survey import site_of
from gaitprivacy.anonymizers.retarget.things import is_speckle, things_of
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.data.video.reader import Video, frame_interval, undistort
from gaitprivacy.study.settings.basic_methods import Retarget
from gaitprivacy.vision.reel import packed

SHAKE = 0.2  # seconds over which a camera's movement is smoothed; it may be someone's gait too


@dataclass(frozen=True)
class Release:
    """Iterating it draws its frames."""

    shots: list[Description]
    scenes: list[np.ndarray]  # for each shot, the bytes of a JPEG file
    live: list[Live]  # for each shot, or none
    video: Video  # which only live regions are taken from

    @property
    def times(self) -> np.ndarray:
        return np.concatenate([shot.times for shot in self.shots])

    def __iter__(self) -> Iterator[np.ndarray]:
        true = iter(self.video if self.live else ())
        for number, (shot, scene) in enumerate(zip(self.shots, self.scenes, strict=True)):
            drawn = draw(shot, np.asarray(cv2.imdecode(scene, cv2.IMREAD_COLOR)))
            yield from self.live[number].over(drawn, true) if self.live else drawn

    def save(self, description: Path, scenes: Path) -> None:
        """`scenes` is a folder, which gets a picture for each shot."""
        if scenes.exists():
            shutil.rmtree(scenes)
        for number, scene in enumerate(self.scenes):
            with atomic(scenes / f"{number}.jpg") as path:
                path.write_bytes(scene.tobytes())
        with atomic(description) as path:
            write_description(path, self.shots)


def release(settings: Retarget, footage: Footage) -> Release:
    given = _given_scene(settings.scene, footage.video) if settings.scene else None
    regions = regions_of(settings.live, footage.video)
    descriptions, scenes, live = [], [], []
    for shot in shots(footage, settings.gear, bool(settings.live)):
        if given is not None and (shot.views is not None or len(shot.frames) < len(footage.video)):
            raise AuditError(
                f"`scene` is one picture, but {footage.video.source.path} has a cut or a camera "
                "that moves. Remove `scene`, or split the video."
            )
        scene, found = shot.backdrop.picture(
            footage.search if given is None or settings.live else None
        )
        scene = scene if given is None else given
        descriptions.append(_described(settings, shot, scene, footage))
        scenes.append(packed(scene))
        if settings.live:
            shift = shot.backdrop.shift
            still = Presence.of(found, np.linalg.inv(shift))
            live.append(live_of(regions, descriptions[-1], shot.present, shift, still))
    return Release(descriptions, scenes, live, footage.video)


def _described(settings: Retarget, shot: Shot, scene: np.ndarray, footage: Footage) -> Description:
    video, backdrop = footage.video, shot.backdrop
    times = video.times[shot.frames.start : shot.frames.stop]
    seen, doubts, gear, _ = sightings = Sightings.stacked(shot.parts)
    found = linked(sightings)
    plain = [seen.take(rows[doubts[rows] == ""]) for rows in found if is_plain(doubts[rows])]
    site = site_of(footage.setup, video.info, plain)
    people, (light, others) = [], backdrop.departures(scene)
    for rows in found:
        if is_person(seen.take(rows), doubts[rows], site.floor):
            people.append(rows)
        elif (doubts[rows] != "moving").any() or not is_speckle(seen.take(rows), len(scene)):
            others.append(seen.take(rows))
    people = [people[own] for own in without_doubles(list(map(seen.take, people)))]
    tracks = dict(enumerate(map(seen.take, people)))
    may_recut = len(times) == len(video) and not settings.live
    described, order = describe(settings, tracks, times, site, footage.setup, may_recut)

    visits = []
    for visit, number in zip(described.visits, order, strict=True):
        looks, helmets, vests = gear[people[number]].sum(0).tolist()
        visits.append(replace(visit, helmet=helmets > looks / 2, vest=vests > looks / 2))

    def anew(moments: np.ndarray) -> np.ndarray:
        """Where a clip was cut anew, nothing may tell when the original began and ended."""
        return np.interp(moments, times[[0, -1]], described.times[[0, -1]])

    others = [replace(own.moved(backdrop.shift), times=anew(own.times)) for own in others]
    light = light._replace(times=anew(light.times).round(3))
    left, top = backdrop.corner.tolist()
    floor, views = replace(site.floor, cx=site.floor.cx - left, cy=site.floor.cy - top), None
    if shot.views is not None:
        views = _views(backdrop.shift @ shot.views, times, len(described.times))
    things = things_of(others, len(scene))
    return replace(described, floor=floor, visits=visits, things=things, light=light, views=views)


def _views(views: np.ndarray, times: np.ndarray, count: int) -> np.ndarray:
    """[count, 3, 3] about the same middle. The camera goes on as it went, beyond either end."""
    spread = SHAKE / frame_interval(times)
    margin = count + round(4 * spread)
    views = views / views[:, 2:, 2:]
    longer = np.pad(views, [(margin, margin), (0, 0), (0, 0)], "reflect", reflect_type="odd")
    first = margin + round((len(views) - count) / 2)
    return gaussian_filter1d(longer, spread, 0)[first : first + count].round(8)


def _given_scene(path: Path, video: Video) -> np.ndarray:
    data = np.fromfile(path, np.uint8)
    picture = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
    if picture is None:
        raise AuditError(f"`scene`: {path} is not a readable image. Give a PNG or JPEG file.")
    if (size := picture.shape[1::-1]) != video.info.size:
        raise AuditError(
            "`scene`: {} is {}×{}, and the video is {}×{}. Give a frame of the same camera.".format(
                path, *size, *video.info.size
            )
        )
    return undistort(picture, video.source, None)
