"""Which frame of an anonymized video shows the same moment as a frame of the original."""

from dataclasses import dataclass

import numpy as np

from gaitprivacy.video.reader import VideoInfo, frame_interval, same_shape


@dataclass(frozen=True)
class Alignment:
    original: np.ndarray  # [pairs] frame numbers, rising
    anonymized: np.ndarray  # [pairs] frame numbers, rising
    scale: np.ndarray  # [2] original pixels for each anonymized pixel, in x and y
    problem: str = ""  # why there are no pairs


def align(original: VideoInfo, anonymized: VideoInfo) -> Alignment:
    """Pairs frames one to one: by number if the counts are equal, and otherwise by time."""
    sizes = original.size, anonymized.size
    scale = np.divide(*sizes)
    nothing = np.zeros(0, int)
    if not same_shape(*sizes):
        problem = "the pictures differ in shape: {}×{} and {}×{}".format(*sizes[0], *sizes[1])
        return Alignment(nothing, nothing, scale, problem)

    ours, theirs = original.times, anonymized.times
    if len(ours) == len(theirs):
        return Alignment(np.arange(len(ours)), np.arange(len(ours)), scale)

    intervals = frame_interval(ours), frame_interval(theirs)
    if abs(ours[-1] - theirs[-1]) > 2.5 * max(intervals):
        problem = f"the videos differ in length: {ours[-1]:.2f} s and {theirs[-1]:.2f} s"
        return Alignment(nothing, nothing, scale, problem)
    forth, back = _nearest(ours, theirs), _nearest(theirs, ours)
    mutual = back[forth] == np.arange(len(ours))
    frames = np.flatnonzero(mutual & (np.abs(theirs[forth] - ours) <= min(intervals) / 2))
    return Alignment(frames, forth[frames], scale)


def _nearest(moments: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.searchsorted((times[1:] + times[:-1]) / 2, moments)
