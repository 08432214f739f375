"""Coarse boxes for whatever moves and was not taken for a person.

It may be a person all the same, so neither its outline nor its movement within a second is kept.
"""

import numpy as np

from gaitprivacy.anonymizers.retarget.description import Thing
from gaitprivacy.anonymizers.retarget.joining import chained
from gaitprivacy.vision.tracks import Track, joined

CELLS = 16  # in the picture's height
INTERVAL = 1.0  # seconds between boxes
SHORTEST = 0.8  # seconds; anything briefer is flicker
SMALLEST = 0.6  # cells, the square root of its area


def things_of(movers: list[Track], height: int) -> list[Thing]:
    things, cell = [], height / CELLS
    for chain in chained(movers):
        track = joined([movers[own] for own in chain])
        area = np.median((track.boxes[:, 2:] - track.boxes[:, :2]).prod(1))
        if np.ptp(track.times) < SHORTEST or area < (SMALLEST * cell) ** 2:
            continue
        first, last = np.round(track.times[[0, -1]] / INTERVAL)
        times = INTERVAL * np.arange(first, max(last, first + 1) + 1)
        rows = np.searchsorted(track.times, times[:, None] + np.array([-0.3, 0.3]) * INTERVAL)
        rows = rows.clip(0, len(track.times) - 1)
        boxes = np.array([np.median(track.boxes[start : stop + 1], 0) for start, stop in rows])
        cells = np.round(boxes / cell)
        cells[:, 2:] = np.maximum(cells[:, 2:], cells[:, :2] + 1)
        things.append(Thing(times, cell * cells))
    return things
