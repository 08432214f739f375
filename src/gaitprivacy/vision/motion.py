"""A third opinion, from the pixels alone: whatever differs from the empty scene."""

from dataclasses import replace
from itertools import compress, pairwise

import cv2
import numpy as np

from gaitprivacy.data.tracking import overlap
from gaitprivacy.vision.blobs import blobs, is_more_than_a_line, is_upright, without_flicker
from gaitprivacy.vision.changes import CHANGE, Changes, without_specks
from gaitprivacy.vision.cover import BOX_MARGIN
from gaitprivacy.vision.heads import has_head, head_disc
from gaitprivacy.vision.people import Person, boxes_of, tracks_of
from gaitprivacy.vision.regions import window

FAINT = 10  # levels; a place that differs by less is seen to be empty
MAX_LEFT = 0.02  # of such a place; whatever differs more is covered as it moves
MAX_PART = 0.7  # square body heights; a vehicle beside someone is larger
UNSURE = ("missed", "guessed", "assumed")
RESTING, REST_SECONDS = 0.7, 1.0  # the overlap of a box with itself that long after


def with_motion(changes: Changes, frames: range, times: np.ndarray) -> list[list[Person]]:
    """Everyone in `changes`, less those whose place is seen to be empty, and what else moves."""
    people, reel = [list(found) for found in changes.people], changes.reel
    things, faint, parts = ([list[Person]() for _ in people] for _ in range(3))
    for frame in {*frames, *changes.canvas.samples}:
        people[frame], levels = _still_there(changes, frame)
        dim = blobs((cv2.blur(levels, (3, 3)) >= FAINT).view(np.uint8), reel, is_upright)
        faint[frame] = list(compress(dim, ~overlap(boxes_of(dim), _reaches(people[frame])).any(1)))
        for blob in blobs(without_specks(levels >= CHANGE), reel, is_more_than_a_line):
            width, height = blob.box[2:] - blob.box[:2]
            # What is taller may be a child.
            owners = [
                own
                for own in _beside(blob, people[frame])
                if height < max(0.45 * own.height, 1.5 * width)
            ]
            if owners:
                parts[frame].append(_part_of(blob, owners))
            else:
                things[frame].append(blob)
    things = _with_shadows(without_flicker(things, faint, reel, changes.canvas, times), people)
    things = [own + others for own, others in zip(things, parts, strict=True)]
    _name_remains(things, changes.people, times)
    return [own + others for own, others in zip(people, things, strict=True)]


def _still_there(changes: Changes, frame: int) -> tuple[list[Person], np.ndarray]:
    """Those whose place is not seen to be empty, and the levels of change away from them."""
    levels, people = changes.levels(frame), changes.people[frame]
    taken = changes.covered([own for own in people if own.doubt not in UNSURE]) > 0
    differs = ((levels >= FAINT) | ~changes.known(frame)) & ~taken

    def is_there(person: Person) -> bool:
        if person.doubt not in UNSURE or person.mask is None:
            return True
        area = differs[window(np.divide(person.mask.box, changes.reel.shrink), 0, differs.shape)]
        return bool(area.size and without_specks(area).mean() >= MAX_LEFT)

    people = list(filter(is_there, people))
    levels[taken | (changes.covered([own for own in people if own.doubt in UNSURE]) > 0)] = 0
    return people, levels


def _reaches(people: list[Person]) -> np.ndarray:
    """[N, 4] their boxes, with what lies right beside them."""
    heights = [person.height for person in people]
    return boxes_of(people) + np.outer(heights, 2 * BOX_MARGIN * np.array([-1, -1, 1, 1]))


def _beside(blob: Person, people: list[Person]) -> list[Person]:
    """Those whose shadow, load or limb it could be."""
    area, near = np.prod(blob.box[2:] - blob.box[:2]), overlap(blob.box[None], _reaches(people))[0]
    return [own for own in compress(people, near) if area <= MAX_PART * own.height**2]


def _part_of(blob: Person, owners: list[Person]) -> Person:
    def is_below_head(owner: Person) -> bool:
        centre, radius = head_disc(owner)
        return has_head(owner) and bool(blob.box[1] > centre[1] + radius)

    height = max(blob.height, *(own.height for own in owners))
    return replace(blob, doubt="part", height=height, is_headless=all(map(is_below_head, owners)))


def _with_shadows(things: list[list[Person]], people: list[list[Person]]) -> list[list[Person]]:
    """What keeps to someone's side is their shadow on a wall. It is covered, but is nobody."""
    named = [[own for own in found if own.doubt == "part"] for found in things]
    for frames, track in tracks_of(things, lambda own: own.doubt != "part"):
        pairs = list(zip(frames, track, strict=True))
        is_shadow = np.mean([bool(_beside(own, people[frame])) for frame, own in pairs]) > 0.6
        for frame, own in pairs:
            named[frame].append(replace(own, doubt="part") if is_shadow else own)
    return named


def _name_remains(
    things: list[list[Person]], people: list[list[Person]], times: np.ndarray
) -> None:
    """What stays where someone was lost, or is there before they are first seen, is that person.
    Beside someone else, it must rest, or it would be that one's shadow."""

    def rests(box: np.ndarray, frame: int, before: int) -> bool:
        others = np.searchsorted(times, times[frame] + np.array([-1, 1]) * REST_SECONDS)
        found = [own for other in others if 0 < other < len(times) for own in things[other]]
        found += [own for own in things[before] if own.doubt == "held"]
        return bool((overlap(box[None], boxes_of(found)) > RESTING).any())

    for frames in (range(len(people)), range(len(people) - 1, -1, -1)):
        for before, frame in pairwise(frames):
            lost = [own for own in people[before] if own.doubt in ("missed", "guessed", "held")]
            lost += [own for own in things[before] if own.doubt == "held"]
            places = np.reshape([own.mask.box for own in lost if own.mask], (-1, 4))
            for row, shares in enumerate(overlap(boxes_of(things[frame]), places)):
                if shares.max(initial=0) <= 0.1:
                    continue
                own, height = things[frame][row], lost[shares.argmax()].height
                is_large = (own.box[2:] - own.box[:2]).max() >= height / 3
                if is_large and (own.doubt == "moving" or rests(own.box, frame, before)):
                    height = max(own.height, height)
                    things[frame][row] = replace(
                        own, doubt="held", height=height, is_headless=False
                    )
