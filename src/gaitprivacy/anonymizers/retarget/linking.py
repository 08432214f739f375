"""Follows each person through a shot, by where they are heading and by the colours they wear.

The colours serve only to keep people apart where they cross. They are no part of the description.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitprivacy.data.tracking import MAX_GAP_SECONDS, groups, match, overlap
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.tracks import Track

BANDS, SAMPLES = 3, (24, 10)  # from head to foot; the pixels that are looked at, down and across
NO_COLOURS = np.full((BANDS, 3), np.nan)
UNLIKE = 15  # units of CIELAB by which two people's clothes differ at least
MEMORY = 1.0  # seconds over which a heading is taken
RECENT = 32  # sightings, which are more than that takes
FADING = 0.2  # the weight of the latest colours
LEAST_FIT = 0.15  # of a sighting with where, and in what colours, someone is expected
UNKNOWN = 0.6  # the unlikeness of colours that were not seen


def colours_of(image: np.ndarray, person: Person) -> np.ndarray:
    """[BANDS, 3] in CIELAB; NaN where nothing of them is seen."""
    if person.doubt or person.mask is None:
        return NO_COLOURS
    mask, (left, top, *_) = person.mask.pixels(), person.mask.box
    rows, columns = (
        ((np.arange(count) + 0.5) / count * side).astype(int)
        for count, side in zip(SAMPLES, mask.shape, strict=True)
    )
    pixels = image[np.ix_(top + rows, left + columns)].astype(np.float32) / 255
    bands = cv2.cvtColor(pixels, cv2.COLOR_BGR2Lab).reshape(BANDS, -1, 3)
    weights = mask[np.ix_(rows, columns)].reshape(BANDS, -1, 1)
    return (bands * weights).sum(1) / np.where(weights.any(1), weights.sum(1), np.nan)


def usual_colours(colours: np.ndarray) -> np.ndarray:
    """[N, BANDS, 3] → [BANDS, 3]"""
    known = colours[np.isfinite(colours).all((1, 2))]
    return np.median(known, 0) if len(known) else NO_COLOURS


def unlikeness(colours: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[N, BANDS, 3] × [M, BANDS, 3] → [N, M], 1 or more between most two people."""
    distances = np.linalg.norm(colours[:, None] - others, axis=-1).mean(-1)
    return np.nan_to_num(distances / UNLIKE, nan=UNKNOWN)


@dataclass
class _Follower:
    rows: list[int]
    colours: np.ndarray
    velocity: np.ndarray  # [4] of the box's sides, in pixels a second

    def add(self, row: int, seen: Track, colours: np.ndarray) -> None:
        self.rows.append(row)
        rows = np.array(self.rows[-RECENT:])
        rows = rows[seen.times[rows] >= seen.times[row] - MEMORY]
        times = seen.times[rows] - seen.times[rows].mean()
        # A line through them all, since a box jumps where someone passes behind another.
        sides = times @ seen.boxes[rows] / (times @ times + 0.002)
        self.velocity = np.tile((sides[:2] + sides[2:]) / 2, 2)
        faded = self.colours + FADING * np.nan_to_num(colours - self.colours)
        self.colours = np.where(np.isnan(self.colours), colours, faded)


def followed(seen: Track, colours: np.ndarray, is_sure: np.ndarray) -> list[np.ndarray]:
    """The rows of each person, from everyone's N sightings with colours [N, BANDS, 3].

    Sightings that are not sure get only the people who are left over.
    """
    everyone, live = list[_Follower](), list[_Follower]()
    for _, rows in groups(np.unique(seen.times, return_inverse=True)[1]):
        time = seen.times[rows[0]]
        live = [own for own in live if time - seen.times[own.rows[-1]] <= MAX_GAP_SECONDS]
        free = list(live)
        for among in (rows[is_sure[rows]], rows[~is_sure[rows]]):
            matches = match(_fits(seen, colours, among, free), LEAST_FIT)
            for index, row in enumerate(among):
                if index in matches:
                    free[matches[index]].add(row, seen, colours[row])
                else:
                    everyone.append(_Follower([row], colours[row], np.zeros(4)))
                    live.append(everyone[-1])
            free = [own for index, own in enumerate(free) if index not in matches.values()]
    return [np.array(own.rows) for own in everyone]


def _fits(
    seen: Track, colours: np.ndarray, rows: np.ndarray, people: list[_Follower]
) -> np.ndarray:
    """[rows, people] from 0 to 1. Whoever was seen just now fits better."""
    if not len(rows) or not people:
        return np.zeros((len(rows), len(people)))
    last = [own.rows[-1] for own in people]
    waits = seen.times[rows[0]] - seen.times[last]
    expected = seen.boxes[last] + waits[:, None] * [own.velocity for own in people]
    unlike = unlikeness(colours[rows], np.array([own.colours for own in people]))
    fits = overlap(seen.boxes[rows], expected) * np.exp(-0.5 * unlike**2)
    return fits * (1 - 0.5 * waits / MAX_GAP_SECONDS)
