"""Cuts walks into pieces that are short enough to have one heading and one cadence."""

import numpy as np

from gaitprivacy.walks import MIN_FRAMES, AnyWalk, take

LONGEST = 4.0  # seconds
GAP = 1.0  # seconds; the walker may have turned or lost the beat meanwhile


def cut(walk: AnyWalk) -> list[AnyWalk]:
    """At least one piece. Scraps between gaps are left out unless there is nothing else."""
    runs = np.split(np.arange(len(walk.times)), np.flatnonzero(np.diff(walk.times) > GAP) + 1)
    pieces = []
    for run in runs:
        count = min(int(np.ptp(walk.times[run]) // LONGEST) + 1, len(run) // MIN_FRAMES)
        pieces += np.array_split(run, count) if count else []
    return [take(walk, np.s_[rows[0] : rows[-1] + 1]) for rows in pieces] or [walk]


def halves(walk: AnyWalk) -> list[AnyWalk]:
    """The first and second half. They overlap if the walk is very short."""
    length = max(len(walk.times) // 2, MIN_FRAMES)
    return [take(walk, rows) for rows in np.s_[:length, -length:]]


class Pieces:
    """The pieces of many walks, in one list."""

    def __init__(self, walks: list, with_halves: bool = False) -> None:
        """Halves show how measurements vary within a person, even one who has only one walk."""
        cuts = [cut(walk) for walk in walks]
        if with_halves:
            cuts = [[part for piece in own for part in (piece, *halves(piece))] for own in cuts]
        self.all = [piece for own in cuts for piece in own]
        self.owners = np.repeat(np.arange(len(cuts)), [len(own) for own in cuts])

    def means(self, values: np.ndarray) -> np.ndarray:
        """[pieces, F] → [walks, F]; each piece weighs as much as it has frames."""
        frames = np.array([[len(piece.times)] for piece in self.all])
        starts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        return np.add.reduceat(frames * values, starts) / np.add.reduceat(frames, starts)
