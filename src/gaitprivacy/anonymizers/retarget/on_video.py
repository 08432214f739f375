"""Describes a whole video, and then draws it anew. No frame of it reaches the drawing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.anonymizers.retarget.describe import describe
from gaitprivacy.anonymizers.retarget.description import Description, Thing, write_description
from gaitprivacy.anonymizers.retarget.draw import draw
from gaitprivacy.anonymizers.retarget.joining import people_in
from gaitprivacy.anonymizers.retarget.shots import Shot, shots
from gaitprivacy.anonymizers.retarget.survey import site_of
from gaitprivacy.anonymizers.retarget.things import things_of
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.data.video.reader import Video, frame_interval, undistort
from gaitprivacy.study.settings.basic_methods import Retarget
from gaitprivacy.vision.tracks import joined

SHAKE = 0.5  # seconds over which a camera's movement is smoothed; it may be someone's gait too
THUMBNAIL = 640  # pixels across each saved scene, where there are several


@dataclass(frozen=True)
class Release:
    """Iterating it draws its frames."""

    shots: list[Description]
    scenes: list[np.ndarray]  # for each shot, the bytes of a PNG file

    @property
    def times(self) -> np.ndarray:
        return np.concatenate([shot.times for shot in self.shots])

    def __iter__(self) -> Iterator[np.ndarray]:
        for shot, scene in zip(self.shots, self.scenes, strict=True):
            yield from draw(shot, _decoded(scene))

    def save(self, description: Path, scene: Path) -> None:
        """Several shots' scenes are saved one above the other."""
        picture = self.scenes[0]
        if len(self.scenes) > 1:
            small = [
                cv2.resize(own, (THUMBNAIL, THUMBNAIL * len(own) // own.shape[1] + 1))
                for own in map(_decoded, self.scenes)
            ]
            picture = cv2.imencode(".png", np.vstack(small))[1]
        with atomic(scene) as path:
            path.write_bytes(picture.tobytes())
        with atomic(description) as path:
            write_description(path, self.shots)


def release(settings: Retarget, footage: Footage) -> Release:
    given = _given_scene(settings.scene, footage.video) if settings.scene else None
    descriptions, scenes = [], []
    for shot in shots(footage, settings.gear):
        if given is not None and (shot.views is not None or len(shot.frames) < len(footage.video)):
            raise AuditError(
                f"`scene` is one picture, but {footage.video.source.path} has a cut or a camera "
                "that moves. Remove `scene`, or split the video."
            )
        descriptions.append(_described(settings, shot, footage))
        scenes.append(cv2.imencode(".png", shot.scene() if given is None else given)[1])
    return Release(descriptions, scenes)


def _described(settings: Retarget, shot: Shot, footage: Footage) -> Description:
    video = footage.video
    times = video.times[shot.frames.start : shot.frames.stop]
    people = people_in(shot.people, float(np.ptp(times)))
    tracks = [joined([shot.people[own] for own in person]) for person in people]
    site = site_of(footage.setup, video.info, tracks)
    is_whole = len(times) == len(video)
    described, order = describe(
        settings, dict(enumerate(tracks)), times, site, footage.setup, is_whole
    )

    visits = []
    for visit, number in zip(described.visits, order, strict=True):
        looks, helmets, vests = np.sum([shot.gear[own] for own in people[number]], axis=0).tolist()
        visits.append(replace(visit, helmet=helmets > looks / 2, vest=vests > looks / 2))
    # A clip that was cut anew has the same middle.
    delay = (described.times[0] + described.times[-1] - times[0] - times[-1]) / 2
    movers = [replace(own, times=own.times + delay) for own in shot.movers]
    things = [
        Thing(own.times, own.boxes - np.tile(shot.corner, 2))
        for own in things_of(movers, shot.size[1])
    ]
    left, top = shot.corner.tolist()
    floor, views = replace(site.floor, cx=site.floor.cx - left, cy=site.floor.cy - top), None
    if shot.views is not None:
        smooth = gaussian_filter1d(shot.views, SHAKE / frame_interval(times), 0, mode="nearest")
        frames = np.searchsorted(times, described.times - delay - 1e-6).clip(max=len(times) - 1)
        views = (smooth[frames, :2] - np.c_[np.zeros((2, 2)), shot.corner]).round(4)
    return replace(described, floor=floor, visits=visits, things=things, views=views)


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


def _decoded(png: np.ndarray) -> np.ndarray:
    picture = cv2.imdecode(png, cv2.IMREAD_COLOR)
    assert picture is not None
    return picture
