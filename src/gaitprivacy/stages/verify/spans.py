"""Stretches of a video's time, as people read them."""

from typing import NamedTuple

import numpy as np

from gaitprivacy.data.video.reader import frame_interval

PAUSE = 1.0  # seconds


class Span(NamedTuple):
    """Seconds from the video's first frame."""

    start: float
    end: float

    def __str__(self) -> str:
        return f"{clock(self.start)} to {clock(self.end)}"


def spans(frames: list[int], times: np.ndarray, pause: float = PAUSE) -> list[Span]:
    """The stretches in which the rising frames lie, at most `pause` seconds apart."""
    starts, interval = times[frames], frame_interval(times)
    runs = np.split(starts, np.flatnonzero(np.diff(starts) > pause) + 1)
    return [Span(float(run[0]), float(run[-1] + interval)) for run in runs]


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 2), 60)
    return f"{minutes:.0f}:{rest:05.2f}"
