"""Draws a neutral figure for each track, where a method has moved it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gaitprivacy.anonymize.randomness import own_random
from gaitprivacy.anonymize.redraw import Redraw, Track
from gaitprivacy.figure import draw_figure
from gaitprivacy.people import Person, tracks_of
from gaitprivacy.skeleton import STANDING

if TYPE_CHECKING:
    from gaitprivacy.anonymize.base import Setup
    from gaitprivacy.anonymize.footage import Footage
    from gaitprivacy.anonymize.stretches import Stretch

MIN_POSED = 0.25  # of a track
MIN_UNPOSED_FRAMES = 10  # a shorter track that only the segmentation sees may be a mistake
FADE_FRAMES = 15  # from one stretch's figure to the next one's


class _Figure(NamedTuple):
    joints: np.ndarray  # [17, 2]
    height: float
    depth: np.ndarray | None
    toes: np.ndarray | None


# By frame of a stretch, and then by the bytes of the pose that a figure stands for.
_Figures = dict[int, dict[bytes, _Figure]]


def redrawn(footage: Footage, method: Redraw) -> Iterator[np.ndarray]:
    figures: _Figures = {}
    for stretch, frame, image in footage.erased():
        if frame == stretch.own.start:
            earlier = {pose: f for own in figures.values() for pose, f in own.items()}
            figures = _move(stretch, method, footage.setup)
        share = (frame - stretch.own.start + 1) / FADE_FRAMES
        shown = [
            _blend(earlier[pose], figure, share) if share < 1 and pose in earlier else figure
            for pose, figure in figures[frame].items()
        ]
        for figure in sorted(shown, key=lambda figure: figure.joints[:, 1].max()):  # far to near
            draw_figure(image, figure.joints, figure.height, depth=figure.depth, toes=figure.toes)
        yield image


def _move(stretch: Stretch, method: Redraw, setup: Setup) -> _Figures:
    figures: _Figures = defaultdict(dict)
    for frames, people in map(_posed, tracks_of(stretch.people, lambda person: not person.doubt)):
        if not frames:
            continue
        joints = np.array([person.joints for person in people])
        heights = np.array([person.height for person in people])
        source = Track(joints, heights, stretch.times[frames], (stretch.shape[1], stretch.shape[0]))
        moved = method.move(source, own_random(method.seed, joints), setup)
        for row, frame in enumerate(frames):
            depth, toes = (
                None if part is None else part[row] for part in (moved.depth, moved.toes)
            )
            figure = _Figure(moved.joints[row, :, :2], moved.heights[row], depth, toes)
            figures[frame][joints[row].tobytes()] = figure
    return figures


def _posed(track: tuple[list[int], list[Person]]) -> tuple[list[int], list[Person]]:
    """The frames with a pose. Someone too small for poses stands upright in their box instead,
    since monitoring still needs to know where they are."""
    frames, people = track
    rows = [row for row, person in enumerate(people) if person.joints is not None]
    if len(rows) >= MIN_POSED * len(people) or len(people) < MIN_UNPOSED_FRAMES:
        return [frames[row] for row in rows], [people[row] for row in rows]
    return frames, [replace(person, joints=_upright(person.box)) for person in people]


def _upright(box: np.ndarray) -> np.ndarray:
    points = np.array(STANDING) * (box[3] - box[1]) + [box[[0, 2]].mean(), box[3]]
    return np.column_stack([points, np.full(len(points), 0.9)])


def _blend(old: _Figure, new: _Figure, share: float) -> _Figure:
    parts = zip(old, new, strict=True)
    return _Figure._make(b if a is None or b is None else a + share * (b - a) for a, b in parts)
