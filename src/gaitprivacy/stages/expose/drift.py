"""Corners that travel together against the scene.

They tell people apart where shapes run together, as in a crowd, and they need no still scene, which
a travelling camera never shows.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from gaitprivacy.data.formats.finds import Find
from gaitprivacy.data.tracking import groups
from gaitprivacy.stages.expose.movers import MIN_HEIGHT, MIN_UPRIGHT, Shot, is_dark
from gaitprivacy.stages.expose.placement import moved_box
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import window

# Lengths are pixels of the shot.
MAX_CORNERS = 4000
SPACING = 3
PATCH = 9  # by which a corner is followed
REACH = 0.25  # seconds before and after the key frame
MIN_DRIFT = 3  # against the scene, from first to last
NEAR = 12  # corners of one body
MIN_CORNERS = 8
MARGIN = 0.12  # body heights around a known person, for their hands, feet and bags

_flow = partial(
    cv2.calcOpticalFlowPyrLK, winSize=(PATCH, PATCH), maxLevel=2, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
)


def drifters(shot: Shot, key: int, people: list[Person]) -> Iterator[Find]:
    """In the key frame, apart from its known `people`."""
    (image, _, changed), travels = shot.change(key), shot.travels
    free = np.ones_like(changed) if travels else changed.copy()
    for person in people:
        box = moved_box(shot.shrink, person.box)
        free[window(box, MARGIN * person.height * shot.shrink[0, 0] + PATCH / 2, free.shape)] = (
            False
        )
    corners = cv2.goodFeaturesToTrack(
        shot.images[key], MAX_CORNERS, 0.01, SPACING, mask=free.view(np.uint8)
    )
    if corners is None:
        return
    near = np.flatnonzero(np.abs(shot.times - shot.times[key]) <= REACH)
    first, last = min(near[0], key - 1), max(near[-1], key + 1)
    points = corners.reshape(-1, 2)
    before, kept = _followed(shot, points, range(key, first - 1, -1))
    after, still_kept = _followed(shot, points, range(key, last + 1))
    points, before, after = (own[kept & still_kept] for own in (points, before, after))
    if len(points) < MIN_CORNERS:
        return
    if travels:
        drift = _off_their_lines(before, after)
    else:
        before, after = (
            cv2.transform(own[None], (shot.views[key] @ np.linalg.inv(shot.views[frame]))[:2])[0]
            for own, frame in ((before, first), (after, last))
        )
        # What sways turns back.
        drift = np.linalg.norm(after - before, axis=1) * (
            ((after - points) * (points - before)).sum(1) > 0
        )
    moves = drift >= MIN_DRIFT
    for own in _bodies(points[moves], (after - before)[moves]):
        left, top, width, height = cv2.boundingRect(own)
        box = np.array([left, top, left + width, top + height]) + SPACING * np.array([-1, -1, 1, 1])
        area = window(box, 0, image.shape)
        pixels = np.zeros_like(image[area])
        for x, y in own.round().astype(int) - [area[1].start, area[0].start]:
            cv2.circle(pixels, (int(x), int(y)), SPACING, 1, -1)
        is_upright = height >= MIN_UPRIGHT * width
        is_shadow = not is_upright and is_dark(image, box, pixels > 0)
        if max(width, height) >= MIN_HEIGHT and not is_shadow:
            mask = shot.enlarged(key, area[1].start, area[0].start, pixels)
            yield Find(mask, "walker" if is_upright and not travels else "unsure")


def _followed(shot: Shot, points: np.ndarray, frames: range) -> tuple[np.ndarray, np.ndarray]:
    """Where the [N, 2] points end, and whether they can be followed back from there."""
    kept = np.ones(len(points), bool)
    steps = frames[:: -(-len(frames) // 4)]
    for pair in pairwise(dict.fromkeys([*steps, frames[-1]])):
        one, other = (shot.images[frame] for frame in pair)
        camera = (shot.views[pair[1]] @ np.linalg.inv(shot.views[pair[0]]))[:2]
        guess = cv2.transform(points[None], camera)[0]
        end, found, _ = _flow(one, other, points, guess.copy())
        back, _, _ = _flow(other, one, end, end - guess + points)
        kept &= (found.ravel() > 0) & (np.linalg.norm(back - points, axis=1) < 0.7)
        points = end
    return points, kept


def _off_their_lines(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """However near a still thing is, a travelling camera moves it along its epipolar line."""
    matrix, _ = cv2.findFundamentalMat(before, after, cv2.USAC_MAGSAC, 1.0, 0.999, 1000)
    if matrix is None:
        return np.zeros(len(before))
    lines = cv2.computeCorrespondEpilines(before, 1, matrix[:3]).reshape(-1, 3)
    return np.abs((lines[:, :2] * after).sum(1) + lines[:, 2])


def _bodies(points: np.ndarray, steps: np.ndarray) -> list[np.ndarray]:
    """Groups of neighbours that take much the same step."""
    one, other = KDTree(points).query_pairs(NEAR, output_type="ndarray").T
    allowed = 1 + 0.2 * np.linalg.norm(steps[one], axis=1)
    alike = np.linalg.norm(steps[one] - steps[other], axis=1) <= allowed
    links = coo_array((np.ones(alike.sum()), (one[alike], other[alike])), (len(points),) * 2)
    labels = connected_components(links, directed=False)[1]
    return [points[rows] for _, rows in groups(labels) if len(rows) >= MIN_CORNERS]
