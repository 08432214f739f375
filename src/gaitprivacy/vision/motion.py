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
from gaitprivacy.vision.people import Person, boxes_of
from gaitprivacy.vision.regions import window

FAINT = 10  # levels; a place that differs by less is seen to be empty
MAX_LEFT = 0.02  # of such a place; whatever differs more is covered as it moves
UNSURE = ("missed", "guessed", "assumed")


def with_motion(changes: Changes, frames: range, times: np.ndarray) -> list[list[Person]]:
    """Everyone in `changes`, less those whose place is seen to be empty, and what else moves."""
    people = [list(found) for found in changes.people]
    things: list[list[Person]] = [[] for _ in people]
    faint: list[list[Person]] = [[] for _ in people]
    reel = changes.reel
    for frame in {*frames, *changes.canvas.samples}:
        levels = changes.levels(frame)
        taken = changes.covered([own for own in people[frame] if own.doubt not in UNSURE])
        levels[taken > 0] = 0
        people[frame] = [
            own for own in people[frame] if not _has_left(own, changes, frame, levels, taken)
        ]
        guessed = [own for own in people[frame] if own.doubt in UNSURE]
        levels[changes.covered(guessed) > 0] = 0
        dim = blobs((cv2.blur(levels, (3, 3)) >= FAINT).view(np.uint8), reel, is_upright)
        beside = overlap(boxes_of(dim), _reaches(people[frame])).any(1)
        faint[frame] = list(compress(dim, ~beside))
        for region in blobs(without_specks(levels >= CHANGE), reel, is_more_than_a_line):
            owners = [own for own in people[frame] if own.doubt != "part" and _is_part(region, own)]
            if owners:
                height = max(region.height, *(own.height for own in owners))
                low = all(_is_below_head(region, own) for own in owners)
                people[frame].append(replace(region, doubt="part", height=height, is_headless=low))
            else:
                things[frame].append(region)
    things = without_flicker(things, faint, reel, changes.canvas, times)
    _name_remains(things, changes.people)
    return [own + others for own, others in zip(people, things, strict=True)]


def _has_left(
    person: Person, changes: Changes, frame: int, levels: np.ndarray, taken: np.ndarray
) -> bool:
    """Whether all that is not `taken` by others, where they might have gone, is the empty scene."""
    if person.doubt not in UNSURE or person.mask is None:
        return False
    area = window(np.divide(person.mask.box, changes.reel.shrink), 0, levels.shape)
    differs = (levels[area] >= FAINT) | ~(changes.known(frame)[area] | (taken[area] > 0))
    return not differs.size or without_specks(differs).mean() < MAX_LEFT


def _reaches(people: list[Person]) -> np.ndarray:
    """[N, 4] their boxes, with what lies right beside them."""
    heights = [person.height for person in people]
    return boxes_of(people) + np.outer(heights, 2 * BOX_MARGIN * np.array([-1, -1, 1, 1]))


def _is_part(region: Person, person: Person) -> bool:
    """Whether it is their shadow, load or limb."""
    if not overlap(region.box[None], _reaches([person])).any():
        return False
    width, height = region.box[2:] - region.box[:2]
    return bool(height < max(0.45 * person.height, 1.5 * width))  # or it may be a child


def _is_below_head(region: Person, person: Person) -> bool:
    if not has_head(person):
        return False
    centre, radius = head_disc(person)
    return bool(region.box[1] > centre[1] + radius)


def _name_remains(things: list[list[Person]], people: list[list[Person]]) -> None:
    """What stays where someone was lost, or is there before they are first seen, is that person."""
    for frames in (range(len(people)), range(len(people) - 1, -1, -1)):
        for before, frame in pairwise(frames):
            lost = [own for own in people[before] if own.doubt in ("missed", "guessed", "held")]
            lost += [own for own in things[before] if own.doubt == "held"]
            places = np.reshape([own.mask.box for own in lost if own.mask], (-1, 4))
            for row, shares in enumerate(overlap(boxes_of(things[frame]), places)):
                if shares.max(initial=0) > 0.1:
                    own, height = things[frame][row], lost[shares.argmax()].height
                    if own.height >= height / 3:
                        things[frame][row] = replace(
                            own, doubt="held", height=max(own.height, height)
                        )
