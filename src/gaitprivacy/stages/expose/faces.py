"""Whose face to look for in a frame, and where. Detectors also find legs, arms and groups."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np

from gaitprivacy.data.formats.finds import Kind
from gaitprivacy.data.tracking import overlap
from gaitprivacy.stages.expose.patches import HEADS, body, outlines, split
from gaitprivacy.vision.heads import has_head, head_disc
from gaitprivacy.vision.people import Person, boxes_of
from gaitprivacy.vision.regions import window

RIM = 3  # pixels from the picture's edge, within which someone is cut by it
SWING = 0.3  # body heights by which a limb runs ahead of the head
MIN_HEAD = 0.3  # of the square of a head's radius; with less in view, no face is
SHARED = 0.6  # of someone's pixels; with this much in others' outlines, they are part of those


def faced(
    people: list[tuple[Person, Kind]], nearby: Iterable[Person], shape: tuple[int, ...]
) -> Iterator[tuple[Person, Kind]]:
    """Those who may show a face, with a `head` if its place is known.

    `nearby` are the people of the frames around this one, the nearest in time first.
    """
    headed = cache(lambda: [own for own in nearby if has_head(own)])
    for person, kind in people:
        if has_head(person):
            yield replace(person, head=np.r_[*head_disc(person)]), kind
        elif _is_part(person, [own for own, _ in people if own is not person], shape):
            continue
        elif _cut_sides(person.box, shape)[:3].any() and (whole := _uncut(person, headed())):
            yield from ((own, kind) for own in _in_view(person, whole, shape))
        elif _stands(person):
            yield replace(person, head=np.r_[*head_disc(person)]), kind
        else:
            yield person, kind


def _stands(person: Person) -> bool:
    """By their box and by their pose, though that is unsure of the head, as it is from behind."""
    left, top, right, bottom = person.box
    is_on_top = head_disc(person)[0][1] < top + (bottom - top) / 3
    return bool(person.joints is not None and bottom - top > right - left and is_on_top)


def _is_part(person: Person, others: list[Person], shape: tuple[int, ...]) -> bool:
    """Of others who are larger, or whose heads are known."""
    others = [own for own in others if has_head(own) or own.height > 1.2 * person.height]
    shares = overlap(person.box[None], boxes_of(others))[0]
    if (shares > 0.7).any():
        return True
    area = window(person.box, 0, shape)
    ours, theirs = body(person, *area), outlines(list(compress(others, shares)), *area)
    heads = np.reshape([head_disc(own)[0] for own in others if has_head(own)], (-1, 2))
    is_group = ((person.box[:2] < heads) & (heads < person.box[2:])).all(1).sum() > 1
    parts, least = split(ours, HEADS), SHARED / 2 if is_group else SHARED
    is_tall = len(ours) > ours.shape[1]  # and so has its head, if any, at the top
    return bool(parts) and max(theirs[ours].mean(), is_tall * theirs[parts[0]].mean()) >= least


def _cut_sides(box: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """[4] bool."""
    return np.abs(box - [0, 0, shape[1], shape[0]]) <= RIM


def _uncut(person: Person, headed: list[Person]) -> Person | None:
    """For someone who is cut by the picture's edge: they, when their head was in view."""
    reach = SWING * np.array([-1, 0, 1, 0])
    for other in headed:
        is_level = abs(other.box[3] - person.box[3]) < 0.25 * other.height
        if is_level and overlap(person.box[None], other.box[None] + reach * other.height).any():
            return other
    return None


def _in_view(person: Person, whole: Person, shape: tuple[int, ...]) -> Iterator[Person]:
    """With a head, if enough of them lies at the height at which it was."""
    centre, radius = head_disc(whole)
    row = centre[1] + _cut_sides(person.box, shape)[1] * (person.box[3] - whole.box[3])
    area = window(person.box, 0, shape)
    y, x = np.nonzero(body(person, *area))
    points = np.column_stack([x + area[1].start, y + area[0].start])
    points = points[np.abs(points[:, 1] - row) <= 0.55 * radius]
    if len(points) >= MIN_HEAD * radius**2:
        yield replace(person, head=np.r_[points.mean(0), radius], height=whole.height)
