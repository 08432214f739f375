"""Gathers from a video's chunks, shot by shot, all that it is described from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.anonymizers.retarget.backdrop import Backdrop
from gaitprivacy.anonymizers.retarget.gear import gear_of
from gaitprivacy.anonymizers.retarget.linking import BANDS, colours_of
from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.tracking import overlap
from gaitprivacy.vision.chunks import Chunk
from gaitprivacy.vision.cover import box_around
from gaitprivacy.vision.people import Person, boxes_of
from gaitprivacy.vision.regions import bounds, corners, moved_points, share_within
from gaitprivacy.vision.shots import STEADY, travel
from gaitprivacy.vision.tracks import Track

RATE = 15  # sightings a second that are enough
NO_POSE = np.full((17, 3), np.nan)
# Guesses and parts are covered to be safe, and say little of where anyone is.
DOUBTS = ("", "held", "missed", "moving")
SAME, INSIDE, BEHIND = 0.7, 0.9, 0.5  # shares of a box


class Sightings(NamedTuple):
    """N sightings of anyone and anything, frame by frame."""

    all: Track
    doubts: np.ndarray  # [N] one of DOUBTS
    gear: np.ndarray  # [N, 3] whether it could be told, and then the helmet and the vest
    colours: np.ndarray  # [N, bands, 3] of their clothes

    @classmethod
    def stacked(cls, parts: list["Sightings"]) -> "Sightings":
        tracks, *rest = zip(*parts, strict=True)
        return cls(Track.stacked(tracks), *map(np.concatenate, rest))


class Presence(NamedTuple):
    """Everyone and everything that is covered in one picture, in doubt or not."""

    view: np.ndarray  # [3, 3] from its pixels to the reference frame's
    bodies: np.ndarray  # [N, 4]
    covers: np.ndarray  # [N, 4] likewise, with all that must be hidden of each

    @classmethod
    def of(cls, people: list[Person], view: np.ndarray) -> "Presence":
        return cls(view, boxes_of(people), np.reshape(list(map(box_around, people)), (-1, 4)))


@dataclass
class Shot:
    """Positions are pixels of one frame, the reference, which the others are laid on."""

    frames: range
    backdrop: Backdrop
    views: np.ndarray | None = None  # [frames, 3, 3] to the reference, unless the camera is fixed
    parts: list[Sightings] = field(default_factory=list)  # one for each chunk
    present: list[Presence] = field(default_factory=list)  # for each frame, if any region is live
    goes_on: bool = False  # whether it began in an earlier piece of the video

    def condensed(self) -> "Shot":
        self.backdrop.condense()
        return self

    def extend(self, later: "Shot") -> None:
        self.frames = range(self.frames.start, later.frames.stop)
        self.backdrop.extend(later.backdrop)
        self.parts += later.parts
        self.present += later.present


def shots(footage: Footage, gear: bool, is_live: bool, start: int = 0) -> Iterator[Shot]:
    """A shot ends at a cut. While the camera moves, each chunk is a shot. Frames are numbered from
    `start`."""
    shot, frames = None, footage.frames("body")
    last, is_fixed = footage.carried.get("camera", (np.eye(3), False))
    for chunk, _, first in frames:
        _refuse_travel(chunk)
        own, matrices = chunk.own, np.array(chunk.scene.matrices)
        onto = last @ np.linalg.inv(matrices[own.start - 1])  # from its scene to the reference
        goes_on = is_fixed and own.start > 0 and _is_steady(onto @ matrices[own], chunk)
        if shot is None or not goes_on:
            if shot:
                yield shot
            onto = onto if goes_on else np.linalg.inv(matrices[own[len(own) // 2]])
            shot = _begun(start, onto @ matrices[own], chunk)
            shot.goes_on = goes_on
        start, last, is_fixed = start + len(own), onto @ matrices[own[-1]], shot.views is None
        footage.carried["camera"] = last, is_fixed
        shot.frames = range(shot.frames.start, start)
        shot.backdrop.add(*chunk.scene.seen, onto, chunk.times[own])

        images = chain([first], (image for *_, image in islice(frames, len(own) - 1)))
        ticks = np.floor(chunk.times * RATE + 1e-3)
        found = [
            _sightings(chunk, frame, onto @ matrices[frame], image, gear)
            for frame, image in zip(own, images, strict=True)
            if frame in (own[0], own[-1]) or ticks[frame] > ticks[frame - 1]
        ]
        shot.parts.append(Sightings.stacked(found))
        if is_live:
            shot.present += [Presence.of(chunk.people[at], onto @ matrices[at]) for at in own]
    if shot:
        yield shot


def _refuse_travel(chunk: Chunk) -> None:
    if not chunk.scene.is_registered:
        raise AuditError(
            "retarget draws on one picture of the empty scene, and there is none between "
            f"{chunk.times[chunk.own[0]]:.1f} and {chunk.times[chunk.own[-1]]:.1f} s, where the "
            "camera travels. Use `mask-out`, which hides the body, or `avatar`, which keeps the "
            "poses; neither hides the gait."
        )


def _is_steady(views: np.ndarray, chunk: Chunk) -> bool:
    """Such a camera is shown as fixed, since its shake may be someone's gait."""
    return all(travel(view, chunk.shape) <= STEADY for view in views)


def _begun(start: int, views: np.ndarray, chunk: Chunk) -> Shot:
    frames, box = range(start, start), np.array([0, 0, *chunk.shape[1::-1]])
    if _is_steady(views, chunk):
        return Shot(frames, Backdrop(box))
    seen = bounds(np.vstack([moved_points(view, corners(box)) for view in views]))
    box = seen.round().clip(np.tile(-box[2:], 2), np.tile(2 * box[2:], 2)).astype(int)
    return Shot(frames, Backdrop(box), views)


def _distinct(people: list[Person]) -> list[Person]:
    """Without second sightings of someone, or of a piece of them."""

    def rank(person: Person) -> tuple[int, bool, float]:
        return DOUBTS.index(person.doubt), person.joints is None, person.box[1] - person.box[3]

    ranked = sorted((own for own in people if own.doubt in DOUBTS), key=rank)
    boxes, rows = boxes_of(ranked), list[int]()
    shared, inside = overlap(boxes, boxes), share_within(boxes, boxes)
    for row, person in enumerate(ranked):
        # What is followed by its pixels may have been taken along by a passer-by.
        most = BEHIND if person.doubt else INSIDE if person.joints is None else 1
        if (shared[row, rows] > SAME).any() or (inside[row, rows] > most + 1e-6).any():
            continue
        if not any(_is_piece(person, ranked[own]) for own in rows if shared[row, own]):
            rows.append(row)
    return [ranked[row] for row in rows]


def _is_piece(person: Person, other: Person) -> bool:
    """Two people's boxes may overlap, but their pixels do not."""
    if person.doubt or person.joints is not None or not person.mask or not other.mask:
        return False
    pixels = person.mask.pixels()
    shift = np.column_stack([np.eye(2), np.subtract(other.mask.box, person.mask.box)[:2]])
    theirs = cv2.warpAffine(other.mask.pixels(), shift, pixels.shape[::-1])
    return bool(np.count_nonzero(pixels & theirs) > BEHIND * np.count_nonzero(pixels))


def _sightings(
    chunk: Chunk, frame: int, view: np.ndarray, image: np.ndarray, has_gear: bool
) -> Sightings:
    people, size = _distinct(chunk.people[frame]), (chunk.shape[1], chunk.shape[0])
    times = np.full(len(people), chunk.times[frame])
    joints = np.reshape([NO_POSE if p.joints is None else p.joints for p in people], (-1, 17, 3))
    track = Track.of(times, boxes_of(people), joints, size).moved(view)
    gear = np.zeros((len(people), 3), bool)
    for row, person in enumerate(people):
        if has_gear and not person.doubt and (worn := gear_of(image, joints[row])):
            gear[row] = True, *worn
    colours = np.reshape([colours_of(image, own) for own in people], (-1, BANDS, 3))
    return Sightings(track, np.array([own.doubt for own in people], "U6"), gear, colours)
