"""Finds the tracks that are of one person, who would otherwise be drawn twice, or come and go."""

import numpy as np

from gaitprivacy.vision.tracks import Track, joined

SAME_BOX = 0.55  # intersection over union
INSIDE = 0.8  # of a box without a pose of its own, which is then a part of someone
LONGEST_GAP = 2.5  # seconds
NEAR, STRAYING = 0.3, 0.25  # body heights from where someone is expected; more for each second
BRIEF = 0.4  # seconds; what is seen for less is a mistake, unless the clip is about as short


def people_in(tracks: list[Track], seconds: float) -> list[list[int]]:
    """The tracks of each person in a clip of this length."""
    groups = _without_doubles(tracks)
    whole = [joined([tracks[own] for own in group]) for group in groups]
    chains = [[own for link in chain for own in groups[link]] for chain in chained(whole)]
    times = [np.concatenate([tracks[own].times for own in chain]) for chain in chains]
    least = min(BRIEF, seconds / 2)
    return [
        chain
        for chain, own in zip(chains, times, strict=True)
        if np.ptp(own) >= least and (len(own) >= 3 or seconds < 1)
    ]


def chained(tracks: list[Track]) -> list[list[int]]:
    """Those that follow on from each other, in order."""
    starts, ends = np.reshape([own.times[[0, -1]] for own in tracks], (-1, 2)).T
    links = [
        (cost, first, int(second))
        for first, end in enumerate(ends)
        for second in np.flatnonzero((starts > end) & (starts <= end + LONGEST_GAP))
        if (cost := _jump(tracks[first], tracks[second])) < 1
    ]
    after: dict[int, int] = {}
    continued = set()
    for _, first, second in sorted(links):
        if first not in after and second not in continued:
            after[first] = second
            continued.add(second)
    chains = [[own] for own in range(len(tracks)) if own not in continued]
    for chain in chains:
        while chain[-1] in after:
            chain.append(after[chain[-1]])
    return chains


def _jump(before: Track, after: Track) -> float:
    """Below 1 if one person can have made it. Heads are compared, since legs are often hidden."""
    gap = after.times[0] - before.times[-1]
    heads, velocities, sizes = [], [], []
    for track, end in ((before, -1), (after, 0)):
        near = track.take(abs(track.times - track.times[end]) <= 1)
        tops = near.boxes[:, ::2].mean(1) + 1j * near.boxes[:, 1]
        heads.append(tops[end])
        if (seconds := np.ptp(near.times)) > 0.3:
            velocities.append((tops[-1] - tops[0]) / seconds)
        sizes.append((near.boxes[:, 2:] - near.boxes[:, :2]).max())
    miss = abs(heads[1] - heads[0] - gap * np.mean(velocities or [0])) / max(*sizes, 1)
    unlike = max(0.5 - min(sizes) / max(*sizes, 1), 0)
    # Lying down moves the top of the box by a body's height, but the box stays where it was.
    stays = _shared(before.boxes[-1:], after.boxes[:1]).max() > 0.6 and gap < 0.5
    return min(miss / (NEAR + STRAYING * gap) + 4 * unlike + 0.1 * gap, 0.99 if stays else np.inf)


def _without_doubles(tracks: list[Track]) -> list[list[int]]:
    """Each group starts with its longest track."""
    starts, ends = np.reshape([own.times[[0, -1]] for own in tracks], (-1, 2)).T
    groups: dict[int, list[int]] = {}
    for index in sorted(range(len(tracks)), key=lambda own: -len(tracks[own].times)):
        meeting = np.flatnonzero((starts <= ends[index]) & (ends >= starts[index])).tolist()
        owners = (own for own in meeting if own in groups and _doubles(tracks[index], tracks[own]))
        groups.setdefault(next(owners, index), []).append(index)
    return list(groups.values())


def _doubles(track: Track, other: Track) -> bool:
    """Whether it is where the other is, in nearly all the time that they share."""
    both = (track.times >= other.times[0]) & (track.times <= other.times[-1])
    if not both.any():
        return False
    track = track.take(both)
    boxes = np.column_stack([np.interp(track.times, other.times, side) for side in other.boxes.T])
    ours, theirs = _shared(track.boxes, boxes)
    is_same = ours * theirs > SAME_BOX * (ours + theirs - ours * theirs)
    is_part = (ours > INSIDE) & np.isnan(track.points).all(1)
    return bool((is_same | is_part).mean() > 0.7)


def _shared(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[2, N] the share of each of two boxes that lies in both."""
    sides = np.minimum(boxes[:, 2:], others[:, 2:]) - np.maximum(boxes[:, :2], others[:, :2])
    areas = [(own[:, 2:] - own[:, :2]).prod(1) for own in (boxes, others)]
    return sides.clip(0).prod(1) / np.maximum(areas, 1e-9)
