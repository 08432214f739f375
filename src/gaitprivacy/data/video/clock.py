"""Turns the stamps of frames, which may be missing, repeated or restarted, into rising times."""

import numpy as np

LONGEST_PAUSE = 10  # seconds. In a stream that may be spliced, FFmpeg takes more for a splice.


def steady(stamps: np.ndarray, nominal: float, longest: float) -> np.ndarray:
    """[frames] rising ticks from 0, for [frames] stamps in the order of display, NaN if absent.

    A frame with no stamp of its own is spaced evenly between its neighbours. Where the clock goes
    back, or on by more than `longest`, the recording continues at its usual interval. That is
    `nominal` if the stamps show none, and NaN results if that is NaN.
    """
    frames = np.flatnonzero(~np.isnan(stamps))
    frames = frames[np.diff(stamps[frames], prepend=np.nan) != 0]
    frames = frames[~_strays(stamps[frames])]
    steps, counts = np.diff(stamps[frames]), np.diff(frames)
    runs_on = (steps > 0) & (steps <= longest)
    usual = np.median((steps / counts)[runs_on]) if runs_on.any() else nominal
    intervals = np.full(len(stamps) - 1, usual)
    if runs_on.any():
        intervals[frames[0] : frames[-1]] = np.where(runs_on, steps / counts, usual).repeat(counts)
    return np.concatenate([[0], intervals.cumsum()])


def _strays(stamps: np.ndarray) -> np.ndarray:
    """Which stamps lie outside two neighbours that are in order, and so are wrong alone."""
    before, own, after = stamps[:-2], stamps[1:-1], stamps[2:]
    strays = np.zeros(len(stamps), bool)
    strays[1:-1] = (before < after) & ((own < before) | (own > after))
    return strays
