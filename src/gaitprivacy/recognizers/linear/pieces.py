"""Cuts walks into pieces that are short enough to have one heading and one cadence."""

import numpy as np

from gaitprivacy.walks import MIN_FRAMES, Walk

LONGEST = 4.0  # seconds
GAP = 1.0  # seconds; the walker may have turned or lost the beat meanwhile


def cut(walk: Walk) -> list[Walk]:
    """At least one piece. Scraps between gaps are left out unless there is nothing else."""
    runs = np.split(np.arange(len(walk.times)), np.flatnonzero(np.diff(walk.times) > GAP) + 1)
    pieces = []
    for run in runs:
        count = min(int(np.ptp(walk.times[run]) // LONGEST) + 1, len(run) // MIN_FRAMES)
        pieces += np.array_split(run, count) if count else []
    return [Walk(walk.joints[rows], walk.times[rows]) for rows in pieces] or [walk]


def halves(walk: Walk) -> list[Walk]:
    """The first and second half. They overlap if the walk is very short."""
    length = max(len(walk.times) // 2, MIN_FRAMES)
    return [Walk(walk.joints[rows], walk.times[rows]) for rows in np.s_[:length, -length:]]
