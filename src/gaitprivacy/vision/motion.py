"""A third opinion, from the pixels alone: whatever differs from the empty scene."""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.tracking import overlap
from gaitprivacy.vision.changes import CHANGE, Changes, without_specks
from gaitprivacy.vision.cover import BOX_MARGIN, Cover, convex_cover
from gaitprivacy.vision.heads import has_head, head_disc
from gaitprivacy.vision.people import Person, boxes_of, tracked, tracks_of
from gaitprivacy.vision.regions import moved_points, window

# In pixels of the working size.
MIN_WIDTH, MIN_LENGTH = 2, 6
MAX_MARGIN = 8
MAX_REGIONS = 400  # in a frame; more are joined until they are no more
SPECK_AREA = 0.0005  # of the picture; anything smaller must travel, or it is a leaf or noise
MIN_TRAVEL = 0.4  # of its own size
FAINT = 10  # levels; a place that differs by less is seen to be empty
MAX_LEFT = 0.02  # of such a place; whatever differs more is covered as it moves
UNSURE = ("guessed", "assumed")
_GAP = np.ones((7, 3), np.uint8)


def with_motion(changes: Changes, frames: range, times: np.ndarray) -> list[list[Person]]:
    """Everyone in `changes`, less those whose place is seen to be empty, and what else moves."""
    people = [list(found) for found in changes.people]
    things: list[list[Person]] = [[] for _ in people]
    for frame in {*frames, *changes.canvas.samples}:
        levels = changes.levels(frame)
        taken = changes.covered([own for own in people[frame] if own.doubt not in UNSURE])
        levels[taken > 0] = 0
        people[frame] = [
            own for own in people[frame] if not _has_left(own, changes, frame, levels, taken)
        ]
        guessed = [own for own in people[frame] if own.doubt in UNSURE]
        rest = (levels >= CHANGE) & (changes.covered(guessed) == 0)
        for region in _regions(without_specks(rest), changes, frame):
            owners = [own for own in people[frame] if own.doubt != "part" and _is_part(region, own)]
            if owners:
                height = max(region.height, *(own.height for own in owners))
                low = all(_is_below_head(region, own) for own in owners)
                people[frame].append(replace(region, doubt="part", height=height, is_headless=low))
            else:
                things[frame].append(region)
    things = _without_flicker(things, changes, times)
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


def _regions(changed: np.ndarray, changes: Changes, frame: int) -> list[Person]:
    if not changed.any():
        return []
    joined = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, _GAP)
    while True:
        outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        outlines = [own for own in outlines if _is_more_than_a_line(*cv2.boundingRect(own)[2:])]
        if len(outlines) <= MAX_REGIONS:
            break
        joined = cv2.dilate(joined, _GAP)
    regions, shrink = [], changes.reel.shrink
    for outline in outlines:
        left, top, width, height = cv2.boundingRect(outline)
        margin = np.clip(BOX_MARGIN * max(width, height), 3, MAX_MARGIN) * shrink
        area, pixels = _widened((outline[:, 0] + 0.5) * shrink, margin, changes.reel.shape)
        box = np.array([left, top, left + width, top + height], float) * shrink
        mask = Mask.pack(frame, area[1].start, area[0].start, 0, pixels)
        regions.append(Person(box, max(width, height) * shrink, mask=mask, doubt="moving"))
    return regions


def _is_more_than_a_line(width: int, height: int) -> bool:
    """Someone upright may show as a sliver. What is flat and as thin is a tape or a wire."""
    return min(width, height / 2.5) >= MIN_WIDTH and max(width, height) >= MIN_LENGTH


def _widened(outline: np.ndarray, margin: float, shape: tuple[int, ...]) -> Cover:
    """Its convex hull, as parts of a person may match the scene, unless that is mostly empty."""
    (rows, columns), pixels = hull = convex_cover(outline, margin, shape)
    own = np.zeros_like(pixels)
    rim = np.floor(outline - [columns.start, rows.start]).astype(np.int32)
    cv2.fillPoly(own, [rim], 1)
    cv2.polylines(own, [rim], True, 1, round(2 * margin))
    return hull if 2 * np.count_nonzero(own) > np.count_nonzero(pixels) else Cover(hull.window, own)


def _is_part(region: Person, person: Person) -> bool:
    """Whether it is their shadow, load or limb."""
    reach = 2 * BOX_MARGIN * person.height
    if not overlap(region.box[None], person.box[None] + [-reach, -reach, reach, reach]) > 0:
        return False
    width, height = region.box[2:] - region.box[:2]
    return bool(height < max(0.45 * person.height, 1.5 * width))  # or it may be a child


def _is_below_head(region: Person, person: Person) -> bool:
    if not has_head(person):
        return False
    centre, radius = head_disc(person)
    return bool(region.box[1] > centre[1] + radius)


def _without_flicker(
    things: list[list[Person]], changes: Changes, times: np.ndarray
) -> list[list[Person]]:
    """Tracked by their cover, which overlaps from frame to frame though they are thin."""
    shape, matrices = changes.reel.shape, changes.canvas.matrices
    wide = [
        [replace(own, box=np.array(own.mask.box, float)) for own in found if own.mask]
        for found in things
    ]
    boxes = {id(own.mask): own.box for found in things for own in found}
    kept: list[list[Person]] = [[] for _ in things]
    for frames, track in tracks_of(tracked(wide, times), lambda _: True):
        track = [replace(own, box=boxes[id(own.mask)]) for own in track]
        sides = np.diff(boxes_of(track).reshape(-1, 2, 2), axis=1)[:, 0]
        way = [
            moved_points(matrices[frame], own.box.reshape(2, 2)).mean(0)
            for frame, own in zip(frames, track, strict=True)
        ]
        travels = np.ptp(way, axis=0).max() >= MIN_TRAVEL * sides.max()
        is_large = sides.prod(1).max() >= SPECK_AREA * shape[0] * shape[1]
        if is_large or (travels and len(track) >= 3):
            for frame, own in zip(frames, track, strict=True):
                kept[frame].append(own)
    return kept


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
