"""Gathers from a video's chunks, shot by shot, all that it is described from."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import cv2
import numpy as np

from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.anonymizers.retarget.gear import gear_of
from gaitprivacy.data.tracking import groups
from gaitprivacy.data.tracking import track as link
from gaitprivacy.vision.chunks import Chunk
from gaitprivacy.vision.people import Person, tracks_of
from gaitprivacy.vision.tracks import Track

STEADY = 0.02  # of the picture's longer side; a camera that moves less is shown as fixed
SCENES = 8  # of a shot's chunks, at most, whose median is its empty scene
RATE = 15  # sightings a second that are enough
NO_POSE = np.full((17, 3), np.nan)


@dataclass
class Shot:
    """Positions are pixels of one frame, the reference, which the others are laid on."""

    frames: range
    size: tuple[int, int]  # of a frame
    last: np.ndarray  # [3, 3] from its last frame to the reference
    views: np.ndarray | None = None  # [frames, 3, 3] likewise, unless the camera is fixed
    corner: np.ndarray = field(default_factory=lambda: np.zeros(2))  # of the scene's picture
    pictures: list[np.ndarray] = field(default_factory=list)
    chunks: int = 0
    people: list[Track] = field(default_factory=list)
    gear: list[np.ndarray] = field(default_factory=list)  # for each: looks, helmets and vests
    movers: list[Track] = field(default_factory=list)

    def scene(self) -> np.ndarray:
        """Someone whom one chunk took for part of the scene is outvoted by the others."""
        return np.sort(self.pictures, axis=0)[len(self.pictures) // 2]


def shots(footage: Footage, gear: bool) -> Iterator[Shot]:
    """A shot ends at a cut. While the camera moves, each chunk is a shot."""
    shot, images = None, iter(footage.video)
    for chunk in footage.chunks:
        picture, matrices = _scene_of(chunk, footage)
        own, size = chunk.own, (chunk.shape[1], chunk.shape[0])
        onto = None  # from the chunk's picture to the reference
        if shot and shot.views is None and own.start:
            onto = shot.last @ np.linalg.inv(matrices[own.start - 1])
        if shot is None or onto is None or not _is_steady(onto @ matrices[own], size):
            if shot:
                yield shot
            onto = np.linalg.inv(matrices[own[len(own) // 2]])
            start = shot.frames.stop if shot else 0
            shot = Shot(range(start, start), size, onto)
        views = onto @ matrices
        shot.frames, shot.last = (
            range(shot.frames.start, shot.frames.stop + len(own)),
            views[own[-1]],
        )
        if not _is_steady(views[own], size):
            corners = _corners(views[own], size)
            shot.views, shot.corner = views[own], np.floor(corners.min((0, 1)))
            size = tuple(np.ceil(corners.max((0, 1)) - shot.corner).astype(int).tolist())
        _add_picture(shot, picture, onto[:2] - np.c_[np.zeros((2, 2)), shot.corner], size)
        _add_tracks(shot, chunk, views, islice(images, len(own) if gear else 0))
    if shot:
        yield shot


def _scene_of(chunk: Chunk, footage: Footage) -> tuple[np.ndarray, np.ndarray]:
    """The empty scene, and [frames, 3, 3] from each frame's pixels to its own."""
    return chunk.scene, np.tile(np.eye(3), (len(chunk.times), 1, 1))


def _corners(views: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """[frames, 4, 2]"""
    corners = np.array([[0, 0, 1], [size[0], 0, 1], [*size, 1], [0, size[1], 1]])
    return corners @ views[:, :2].transpose(0, 2, 1)


def _is_steady(views: np.ndarray, size: tuple[int, int]) -> bool:
    moves = _corners(views, size) - _corners(np.eye(3)[None], size)
    return bool(abs(moves).max() <= STEADY * max(size))


def _add_picture(shot: Shot, picture: np.ndarray, onto: np.ndarray, size: tuple[int, ...]) -> None:
    """Those that are kept are spread over the shot, however long it gets."""
    stride = 1 << (shot.chunks // SCENES).bit_length()
    if shot.chunks % stride == 0:
        shot.pictures = shot.pictures[:: 2 if len(shot.pictures) == SCENES else 1]
        shot.pictures.append(cv2.warpAffine(picture, onto, size, borderMode=cv2.BORDER_REPLICATE))
    shot.chunks += 1


def _add_tracks(shot: Shot, chunk: Chunk, views: np.ndarray, images: Iterator[np.ndarray]) -> None:
    people = [found if frame in chunk.own else [] for frame, found in enumerate(chunk.people)]
    worn: dict[int, np.ndarray] = {}
    for frame, image in zip(chunk.own, images, strict=False):
        for person in people[frame]:
            is_posed = not person.doubt and person.joints is not None
            if is_posed and (gear := gear_of(image, person.joints)):  # type: ignore[arg-type]
                worn[person.track] = worn.get(person.track, 0) + np.array([1, *gear])

    def track_of(frames: list[int], seen: list[Person]) -> Track:
        joints = np.array([NO_POSE if own.joints is None else own.joints for own in seen])
        boxes, times = np.array([own.box for own in seen]), chunk.times[frames]
        track = Track.of(times, boxes, joints, shot.size)
        across, down, shift = (views[frames, 0] + 1j * views[frames, 1]).T[..., None]
        points = across * track.points.real + down * track.points.imag + shift
        corners = across * boxes[:, ::2] + down * boxes[:, 1::2] + shift
        boxes = np.dstack([corners.real, corners.imag]).reshape(-1, 4)
        track = replace(track, points=points, boxes=boxes)
        rows = np.unique(np.floor(times * RATE), return_index=True)[1]
        return track.take(np.union1d(rows, [len(times) - 1]))

    for present, seen in tracks_of(people, lambda person: person.doubt in ("", "held")):
        # Someone who is held stays as they were last seen.
        latest = np.maximum.accumulate([0 if own.doubt else row for row, own in enumerate(seen)])
        shot.people.append(track_of(present, [seen[row] for row in latest]))
        shot.gear.append(worn.get(seen[0].track, np.zeros(3)))
    moving = [(f, own) for f in chunk.own for own in people[f] if own.doubt == "moving"]
    frames, boxes = np.array([f for f, _ in moving], int), np.array([own.box for _, own in moving])
    for _, rows in groups(link(frames, boxes, chunk.times)):
        shot.movers.append(track_of(frames[rows].tolist(), [moving[row][1] for row in rows]))
