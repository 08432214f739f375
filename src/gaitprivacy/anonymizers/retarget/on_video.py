"""Describes a whole video, and then draws it anew. No frame of it reaches the drawing.

Live regions are laid over what was drawn, afterwards.
"""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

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
from gaitprivacy.vision.site import Site
from gaitprivacy.vision.tracks import Track

SHAKE = 0.2  # seconds over which a camera's movement is smoothed; it may be someone's gait too


class Place(NamedTuple):
    """Where a shot was filmed, as its camera's other recordings also show it."""

    site: Site
    scene: np.ndarray  # the bytes of a JPEG file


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
            drawn = draw(shot, _unpacked(scene))
            yield from self.live[number].over(drawn, true) if self.live else drawn

    def part(self, frames: range, video: Video) -> "Release":
        """That which draws only these frames. `video` is their recording."""
        shots, scenes, live, first = [], [], [], 0
        for number, shot in enumerate(self.shots):
            own = slice(max(frames.start - first, 0), max(frames.stop - first, 0))
            first += len(shot.times)
            if len(shot.times[own]):
                views = None if shot.views is None else shot.views[own]
                shots.append(replace(shot, times=shot.times[own], views=views))
                scenes.append(self.scenes[number])
                live += [replace(x, periods=x.periods[own]) for x in self.live[number : number + 1]]
        return Release(shots, scenes, live, video)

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
    found = shots(footage, settings.gear, bool(settings.live))
    return release_of(settings, footage, ((shot, None) for shot in found))


def release_of(
    settings: Retarget, footage: Footage, placed: Iterable[tuple[Shot, Place | None]]
) -> Release:
    """A shot without a place has a floor and a scene of its own."""
    given = given_scene(settings.scene, footage.video) if settings.scene else None
    regions = regions_of(settings.live, footage.video)
    descriptions, scenes, live = list[Description](), [], []
    for shot, place in placed:
        is_later = bool(descriptions) and not shot.goes_on
        if given is not None and (shot.views is not None or is_later):
            raise AuditError(
                f"`scene` is one picture, but {footage.video.source.path} has a cut or a camera "
                "that moves. Remove `scene`, or split the video."
            )
        is_own = given is None and place is None
        scene, found = shot.backdrop.picture(footage.search if is_own or settings.live else None)
        if place and given is None:
            scene = _unpacked(place.scene)
            scenes.append(place.scene)
        else:
            scene = scene if given is None else given
            scenes.append(packed(scene))
        descriptions.append(_described(settings, shot, scene, footage, place))
        if settings.live:
            shift = shot.backdrop.shift
            still = Presence.of(found, np.linalg.inv(shift))
            live.append(live_of(regions, descriptions[-1], shot.present, shift, still))
    return Release(descriptions, scenes, live, footage.video)


def _unpacked(scene: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.imdecode(scene, cv2.IMREAD_COLOR))


def plain_tracks(sightings: Sightings, found: list[np.ndarray]) -> list[Track]:
    """What a floor is fitted to. `found` are the rows of each one's sightings."""
    seen, doubts = sightings.all, sightings.doubts
    return [seen.take(rows[doubts[rows] == ""]) for rows in found if is_plain(doubts[rows])]


def _described(
    settings: Retarget, shot: Shot, scene: np.ndarray, footage: Footage, place: Place | None
) -> Description:
    video, backdrop = footage.video, shot.backdrop
    times = video.times[shot.frames.start : shot.frames.stop]
    seen, doubts, gear, _ = sightings = Sightings.stacked(shot.parts)
    found = linked(sightings)
    if place:
        site = place.site
    else:
        site = site_of(footage.setup, video.info, plain_tracks(sightings, found))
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


def given_scene(path: Path, video: Video) -> np.ndarray:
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
