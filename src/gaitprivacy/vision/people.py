"""Everyone to cover in each frame: whoever either model saw, and those whom both briefly missed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import cv2
import numpy as np

from gaitprivacy.core.skeleton import HIPS, SHOULDERS
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.tracking import groups, match, overlap, track
from gaitprivacy.vision.regions import corners

# Detectors miss people who are entering or leaving, so tracks are covered beyond their ends.
EDGE_SECONDS = 0.5
MAX_SWING = 0.2  # body heights by which a stride widens a box on each side
TORSOS_IN_A_BODY = 3.0

Doubt = Literal["", "missed", "guessed", "held", "assumed", "moving", "part"]


@dataclass(frozen=True, slots=True)
class Person:
    box: np.ndarray  # [4] left, top, right, bottom
    height: float  # of the whole body in pixels, even where part of it is out of view
    joints: np.ndarray | None = None  # [17, 3]
    mask: Mask | None = None
    track: int = -1
    # For someone whom no detector saw: missed along a track, guessed to have gone straight on,
    # held where they look as before, assumed to be where they vanished, something moving, or a
    # part of someone else in this frame.
    # Their `mask` is then all that must be covered.
    doubt: Doubt = ""
    is_scanned: bool = False  # found by the harder search, and not by a frame's one look
    head: np.ndarray | None = None  # x, y and radius, if taken from another frame of the track
    is_headless: bool = False  # a part that lies below a head whose place is known
    sway: float = 0  # pixels by which the joints of someone unseen may be off

    def hull(self) -> np.ndarray:
        """[N, 2] a convex outline: the box, unless a mask fills enough of it."""
        if self.mask is None:
            return corners(self.box)
        outlines, _ = cv2.findContours(
            self.mask.pixels(), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        points = (
            np.vstack([np.empty((0, 1, 2), np.int32), *outlines])[:, 0] + 0.5 + self.mask.box[:2]
        )
        if self.joints is not None:
            points = np.vstack([points, self.joints[self.joints[:, 2] > 0.5, :2]])
        is_spanned = (
            len(points) and (np.ptp(points, axis=0) > 0.75 * (self.box[2:] - self.box[:2])).all()
        )
        return cv2.convexHull(points.astype(np.float32))[:, 0] if is_spanned else corners(self.box)


Sightings = Iterable[tuple[np.ndarray, list[Person]]]  # each frame, and whom the detectors found


def boxes_of(people: list[Person]) -> np.ndarray:
    return np.reshape([person.box for person in people], (-1, 4)).astype(float)


def find_people(poses: Poses, masks: list[Mask]) -> list[list[Person]]:
    return follow_people(merge_detections(poses, masks), poses.video.times)


def follow_people(people: list[list[Person]], times: np.ndarray) -> list[list[Person]]:
    """Gives each frame's people their tracks, and adds those who were missed along them."""
    people = tracked(people, times)
    for frames, own in list(tracks_of(people, lambda _: True)):
        sightings = list(zip(frames, own, strict=True))
        for frame, person in (*_gaps(sightings, times), *_ends(sightings, times)):
            people[frame].append(person)
    return people


def tracked(
    people: list[list[Person]], times: np.ndarray, by_mask: bool = False
) -> list[list[Person]]:
    """With track numbers, and heights that are steady along them. What is thin is better linked
    `by_mask`, whose margin overlaps from frame to frame."""
    frames = np.array([frame for frame, found in enumerate(people) for _ in found], int)
    seen = [person for found in people for person in found]
    people = [[] for _ in times]
    boxes = np.reshape([own.mask.box if by_mask and own.mask else own.box for own in seen], (-1, 4))
    for number, rows in groups(track(frames, boxes.astype(float), times)):
        own = [replace(seen[row], track=number) for row in rows]
        for frame, person in zip(
            frames[rows], _steady_heights(own, times[frames[rows]]), strict=True
        ):
            people[frame].append(person)
    return people


def tracks_of(
    people: list[list[Person]], wanted: Callable[[Person], bool]
) -> Iterator[tuple[list[int], list[Person]]]:
    """The frames of each track, and its person in each."""
    tracks: dict[int, dict[int, Person]] = defaultdict(dict)
    for frame, found in enumerate(people):
        for person in filter(wanted, found):
            tracks[person.track][frame] = person
    return ((list(own), list(own.values())) for own in tracks.values())


def body_heights(poses: Poses) -> np.ndarray:
    """[N] pixels. Someone half out of view has a short box, and their whole torso."""
    torsos = poses.joints[:, SHOULDERS, :2].mean(1) - poses.joints[:, HIPS, :2].mean(1)
    sides = (poses.box[:, 2:] - poses.box[:, :2]).max(1)
    return np.fmax(sides, TORSOS_IN_A_BODY * np.linalg.norm(torsos, axis=1))


def merge_detections(poses: Poses, masks: list[Mask]) -> list[list[Person]]:
    """Joins each pose with its mask. Either alone still counts as a person."""
    people: list[list[Person]] = [[] for _ in poses.video.times]
    rows_of_poses = zip(poses.frame, poses.box, body_heights(poses), poses.joints, strict=True)
    for frame, box, height, joints in rows_of_poses:
        people[frame].append(Person(box, float(height), joints))
    for frame, rows in groups(np.array([mask.frame for mask in masks], int)):
        found = people[frame]
        boxes = np.array([masks[row].box for row in rows], float)
        posed = boxes_of(found)
        owners = match(overlap(boxes, posed), 0.3)
        for index, (row, box) in enumerate(zip(rows, boxes, strict=True)):
            if index in owners:
                owner = found[owners[index]]
                found[owners[index]] = replace(owner, box=_union(owner.box, box), mask=masks[row])
            else:
                found.append(Person(box, float(max(box[2:] - box[:2])), mask=masks[row]))
    return people


def _steady_heights(sightings: list[Person], times: np.ndarray) -> list[Person]:
    """A half-hidden person looks short, and would get too weak a blur."""
    heights = np.array([person.height for person in sightings])
    starts = np.searchsorted(times, times - EDGE_SECONDS)
    stops = np.searchsorted(times, times + EDGE_SECONDS, "right")
    return [
        replace(person, height=float(heights[start:stop].max()))
        for person, start, stop in zip(sightings, starts, stops, strict=True)
    ]


def _gaps(sightings: list[tuple[int, Person]], times: np.ndarray) -> list[tuple[int, Person]]:
    """Someone who was missed between two sightings is somewhere between them."""
    return [
        (frame, _missed(before, after.box, np.abs(times[[start, stop]] - times[frame]).min()))
        for (start, before), (stop, after) in pairwise(sightings)
        for frame in range(start + 1, stop)
    ]


def _ends(sightings: list[tuple[int, Person]], times: np.ndarray) -> list[tuple[int, Person]]:
    """Before the first sighting and after the last, someone stood still or walked straight on."""
    added = []
    for ordered, direction in ((sightings, -1), (sightings[::-1], 1)):
        (end, person), (inner, other) = ordered[0], ordered[min(len(ordered) - 1, 10)]
        shift = (person.box - other.box).reshape(2, 2).mean(0) / max(abs(end - inner), 1)
        frame = end + direction
        while 0 <= frame < len(times) and abs(times[frame] - times[end]) <= EDGE_SECONDS:
            moved = person.box + np.tile(shift, 2) * abs(frame - end)
            added.append((frame, _missed(person, moved, abs(times[frame] - times[end]))))
            frame += direction
    return added


def _missed(person: Person, other_box: np.ndarray, seconds: float) -> Person:
    swing = min(seconds, MAX_SWING) * person.height  # limbs swing by about a height a second
    box = _union(person.box, other_box) + np.array([-swing, 0, swing, 0])
    return Person(box, person.height, track=person.track, doubt="missed")


def _union(box: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.concatenate([np.minimum(box[:2], other[:2]), np.maximum(box[2:], other[2:])])
