"""What people wear, and the groups of walks that look alike in it."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from gaitprivacy.core.skeleton import ANKLES, EARS, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS

# Distances are in levels of Lab, for the usual part of the body.
OTHER = 30.0  # between two looks at one person, this is too much
ALIKE = 8.0  # within a group
ELSEWHERE = 1.5  # times as alike must walks of different recordings be: there are more strangers
HUE = np.array([1, 2, 2])  # lightness also changes with shade and direction
CAUTION = 0.8  # of the distance at which people begin who are known to differ
NEIGHBOURS = 30  # that a walk is compared with, since all pairs would be too many
_ALONG = np.linspace(0, 1, 7)[:, None, None]

Span = tuple[str, int, int]  # a recording, and the first and last frame of a walk in it


def clothes(image: np.ndarray, joints: np.ndarray, height: float) -> np.ndarray:
    """[parts, 3] the median Lab colour along the middle of each part of the body."""
    points = joints[:, :2]
    ears, shoulders, hips = (points[pair] for pair in (EARS, SHOULDERS, HIPS))
    elbows, wrists, knees, ankles = (points[pair] for pair in (ELBOWS, WRISTS, KNEES, ANKLES))
    up = np.array([0, -height], np.float32)
    head, neck, seat = (_narrowed(own) for own in (ears, shoulders, hips))
    parts = [
        (head + 0.02 * up, head + 0.05 * up),
        *(
            (neck + (seat - neck) * at, neck + (seat - neck) * (at + 0.25))
            for at in (0.05, 0.35, 0.65)
        ),
        (shoulders, elbows),
        (elbows, wrists),
        (seat, (seat + knees) / 2),
        ((seat + knees) / 2, knees),
        (knees, ankles),
        (ankles - 0.01 * up, ankles - 0.04 * up),
    ]
    starts, ends = np.array(parts).transpose(1, 0, 2, 3)[:, :, None]
    places = (starts + _ALONG * (ends - starts)).reshape(len(parts), -1, 2).astype(np.float32)
    x, y = places.transpose(2, 0, 1)
    pixels = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.median(cv2.cvtColor(pixels, cv2.COLOR_BGR2Lab), axis=1)


def _narrowed(pair: np.ndarray) -> np.ndarray:
    return (pair + pair.mean(0)) / 2


def usual_clothes(seen: Sequence[np.ndarray]) -> np.ndarray:
    return np.median(seen, axis=0)


def is_other_clothes(before: Sequence[np.ndarray], now: np.ndarray) -> bool:
    return bool(np.median(np.linalg.norm(usual_clothes(before) - now, axis=1)) > OTHER)


def groups(outfits: Sequence[np.ndarray], spans: Sequence[Span]) -> list[int]:
    """Each walk's group, from 1. Every two walks of a group are alike, and never in view at once.

    A person who is split over groups costs a keystroke, while a stranger in a group must be
    noticed. So groups are kept small.
    """
    worn = np.asarray(outfits, np.float32) * HUE
    files = np.unique([name for name, _, _ in spans], return_inverse=True)[1]

    def distance(some: np.ndarray, others: np.ndarray) -> np.ndarray:
        apart = np.linalg.norm(worn[some] - worn[others], axis=-1).mean(-1)
        return apart * np.where(files[some] == files[others], 1, ELSEWHERE)

    pairs = np.reshape(list(_in_view_at_once(spans)), (-1, 2)).astype(int)
    # Where everyone wears the same, people who are seen together show how little a likeness means.
    limit = min(ALIKE, CAUTION * np.quantile(distance(*pairs.T), 0.05)) if len(pairs) else ALIKE
    strangers = [set[int]() for _ in spans]
    for one, other in pairs.tolist():
        strangers[one].add(other)
        strangers[other].add(one)

    flat, count = worn.reshape(len(worn), -1), min(NEIGHBOURS, len(worn))
    near = np.reshape(KDTree(flat).query(flat, count)[1], -1)
    own = np.repeat(np.arange(len(worn)), count)
    apart = distance(own, near)
    members = [[walk] for walk in range(len(worn))]  # the walks of a group share one list
    for link in np.argsort(apart, kind="stable")[: np.count_nonzero(apart <= limit)]:
        ours, theirs = sorted((members[own[link]], members[near[link]]), key=len)
        if ours is theirs or any(not strangers[walk].isdisjoint(theirs) for walk in ours):
            continue
        if all(distance(np.array(walk), np.array(theirs)).max() <= limit for walk in ours):
            theirs += ours
            for walk in ours:
                members[walk] = theirs
    numbers: dict[int, int] = {}
    return [numbers.setdefault(group[0], len(numbers) + 1) for group in members]


def _in_view_at_once(spans: Sequence[Span]) -> Iterator[tuple[int, int]]:
    present: list[int] = []
    for walk in sorted(range(len(spans)), key=spans.__getitem__):
        name, first, _ = spans[walk]
        present = [own for own in present if spans[own][0] == name and spans[own][2] > first]
        yield from ((other, walk) for other in present)
        present.append(walk)
