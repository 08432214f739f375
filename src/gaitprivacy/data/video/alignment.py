"""Which frame of an anonymized video shows the same moment as a frame of the original."""

from dataclasses import dataclass, replace

import numpy as np

from gaitprivacy.data.video.reader import VideoInfo, frame_interval, same_shape


@dataclass(frozen=True)
class Alignment:
    original: np.ndarray  # [pairs] frame numbers, rising
    anonymized: np.ndarray  # [pairs] frame numbers, rising
    scale: np.ndarray  # [2] original pixels for each anonymized pixel, in x and y
    problem: str = ""  # why there are no pairs


def align(original: VideoInfo, anonymized: VideoInfo) -> Alignment:
    """Pairs frames one to one: by number if the counts are equal, and otherwise by time."""
    sizes = original.size, anonymized.size
    if not (original.is_sized and anonymized.is_sized):
        sizes = original.size, original.size
    scale = np.divide(*sizes)
    nothing = np.zeros(0, int)
    if not same_shape(*sizes):
        problem = "the pictures differ in shape: {}×{} and {}×{}".format(*sizes[0], *sizes[1])
        return Alignment(nothing, nothing, np.ones(2), problem)

    ours, theirs = original.times, anonymized.times
    if len(ours) == len(theirs):
        return Alignment(np.arange(len(ours)), np.arange(len(ours)), scale)

    intervals = frame_interval(ours), frame_interval(theirs)
    if anonymized.is_recut:
        # Where it starts is not stored, since that would tell how long the original is.
        theirs = theirs + intervals[1] * round((ours[-1] - theirs[-1]) / 2 / intervals[1])
    elif abs(ours[-1] - theirs[-1]) > 2.5 * max(intervals):
        problem = f"the videos differ in length: {ours[-1]:.2f} s and {theirs[-1]:.2f} s"
        return Alignment(nothing, nothing, scale, problem)
    forth, back = _nearest(ours, theirs), _nearest(theirs, ours)
    mutual = back[forth] == np.arange(len(ours))
    frames = np.flatnonzero(mutual & (np.abs(theirs[forth] - ours) <= min(intervals) / 2))
    return Alignment(frames, forth[frames], scale)


def in_original_terms(video: VideoInfo, alignment: Alignment, original: VideoInfo) -> VideoInfo:
    """Frames that match one to one have the original's times, whatever rate their file states.

    Otherwise a copy that is merely played faster would pass for another cadence. Its own times
    are kept beside them, since they too may tell who walks.
    """
    is_copy = not alignment.problem and len(video.times) == len(original.times)
    if not is_copy or np.array_equal(video.times, original.times):
        return video
    return replace(video, times=original.times, stated_times=video.times.tolist())


def _nearest(moments: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.searchsorted((times[1:] + times[:-1]) / 2, moments)
