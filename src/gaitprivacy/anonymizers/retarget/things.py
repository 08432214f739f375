"""Coarse boxes for whatever moves, or stands in the scene for a while, and got no figure.

It may be a person all the same, so neither its outline nor its movement within a second is kept.
"""

import numpy as np

from gaitprivacy.anonymizers.retarget.description import CELLS, Thing
from gaitprivacy.vision.tracks import Track

INTERVAL = 1.0  # seconds between boxes
SHORTEST = 0.6  # seconds; anything briefer is flicker
SMALLEST = 0.8  # cells, the square root of its area
SPECKLE = 2  # cells likewise; what is smaller must go twice as far


def is_speckle(track: Track, height: int) -> bool:
    """Of what merely differs from the scene, as a pattern does when the exposure changes."""
    size = np.sqrt(np.median((track.boxes[:, 2:] - track.boxes[:, :2]).prod(1)))
    centres, least = track.boxes @ [0.5, 0.5j, 0.5, 0.5j], SPECKLE * height / CELLS
    return bool(size < least and abs(centres - centres[0]).max() < 2 * least)


def things_of(tracks: list[Track], height: int) -> list[Thing]:
    """`height` is the scene's."""
    things, cell = [], height / CELLS
    for track in tracks:
        area = np.median((track.boxes[:, 2:] - track.boxes[:, :2]).prod(1))
        if np.ptp(track.times) < SHORTEST or area < (SMALLEST * cell) ** 2:
            continue
        first, last = np.round(track.times[[0, -1]] / INTERVAL)
        times = INTERVAL * np.arange(first, max(last, first + 1) + 1)
        moments = times[:, None] + INTERVAL * np.linspace(-0.3, 0.3, 7)
        sides = [np.median(np.interp(moments, track.times, own), 1) for own in track.boxes.T]
        cells = np.round(np.column_stack(sides) / cell)
        cells[:, 2:] = np.maximum(cells[:, 2:], cells[:, :2] + 1)
        things.append(Thing(times, cell * cells))
    return sorted(things, key=lambda own: (own.times[0], *own.boxes[0]))
