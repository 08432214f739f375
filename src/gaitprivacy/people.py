"""Everyone to cover in each frame: whoever either model saw, and those whom both briefly missed."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gaitprivacy.formats.masks import Mask
from gaitprivacy.formats.poses import Poses
from gaitprivacy.skeleton import HIPS, SHOULDERS
from gaitprivacy.tracking import groups, match, overlap, track

# Detectors miss people who are entering or leaving, so tracks are covered beyond their ends.
EDGE_SECONDS = 0.5
TORSOS_IN_A_BODY = 3.0


@dataclass(frozen=True, slots=True)
class Person:
    box: np.ndarray  # [4] left, top, right, bottom
    height: float  # of the whole body in pixels, even where part of it is out of view
    joints: np.ndarray | None = None  # [17, 3]
    mask: Mask | None = None

    @property
    def is_seen(self) -> bool:
        """False for someone who is only presumed to be there."""
        return self.joints is not None or self.mask is not None


def find_people(poses: Poses, masks: list[Mask]) -> list[list[Person]]:
    times = poses.video.times
    people = _merge(poses, masks)
    frames = np.array([frame for frame, found in enumerate(people) for _ in found], int)
    seen = [person for found in people for person in found]
    boxes = np.array([person.box for person in seen]).reshape(-1, 4)

    people = [[] for _ in times]
    for _, rows in groups(track(frames, boxes, times)):
        own = _steady_heights([seen[row] for row in rows], times[frames[rows]])
        sightings = list(zip(frames[rows].tolist(), own, strict=True))
        for frame, person in (*sightings, *_gaps(sightings), *_ends(sightings, times)):
            people[frame].append(person)
    return people


def _merge(poses: Poses, masks: list[Mask]) -> list[list[Person]]:
    """Joins each pose with its mask. Either alone still counts as a person."""
    people: list[list[Person]] = [[] for _ in poses.video.times]
    for frame, box, joints in zip(poses.frame, poses.box, poses.joints, strict=True):
        torso = np.linalg.norm(joints[SHOULDERS, :2].mean(0) - joints[HIPS, :2].mean(0))
        height = max(*(box[2:] - box[:2]), TORSOS_IN_A_BODY * torso)
        people[frame].append(Person(box, float(height), joints))
    for frame, rows in groups(np.array([mask.frame for mask in masks], int)):
        found = people[frame]
        boxes = np.array([masks[row].box for row in rows], float)
        posed = np.array([person.box for person in found]).reshape(-1, 4)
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


def _gaps(sightings: list[tuple[int, Person]]) -> list[tuple[int, Person]]:
    """Someone who was missed between two sightings is somewhere between them."""
    return [
        (frame, Person(_union(before.box, after.box), max(before.height, after.height)))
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
            added.append((frame, Person(_union(person.box, moved), person.height)))
            frame += direction
    return added


def _union(box: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.concatenate([np.minimum(box[:2], other[:2]), np.maximum(box[2:], other[2:])])
