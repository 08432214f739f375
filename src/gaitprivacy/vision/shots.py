"""Follows the camera from frame to frame, and notices cuts."""

from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import corners, moved_points, paint_box, shrunk

THUMBNAIL = 480  # pixels on the longer side; the distances below are in those
CORNERS, MIN_CORNERS = 200, 12
STILL, INLIER = 0.2, 0.7
CELLS, MIN_COLUMNS = 8, 4  # what moves in fewer columns of cells is a thing, and not the camera
FAINT, CHANGE = 8, 20  # grey levels
CUT = (0.2, 0.35)  # of the picture, changed at once: plainly, or faintly
STEADY = 0.02  # picture sizes; a camera that moves less only shakes
SAME = np.eye(3)


class Step(NamedTuple):
    matrix: np.ndarray  # [3, 3] from this frame's pixels to those of the frame before
    unrest: float  # the share of the picture, away from people, that changed in spite of that
    is_cut: bool
    parallax: float = 0  # the share of the picture's corners that went another way

    @property
    def moves(self) -> bool:
        return self.matrix is not SAME


def travel(matrix: np.ndarray, shape: tuple[int, ...]) -> float:
    """How far it moves the picture's corners, in picture sizes."""
    size = np.array(shape[1::-1])
    points = corners(np.r_[0, 0, size])
    return float((np.abs(moved_points(matrix, points) - points) / size).max())


class CameraFollower:
    """Frames are matched with an earlier one that is kept for long, so errors hardly add up."""

    def __init__(self) -> None:
        self._last: tuple[np.ndarray, np.ndarray] | None = None
        # What changed at the last step. One cut sets no standard for the next, but two in a row do.
        self._shares, self._was_cut = np.zeros(2), False
        self._matrix: np.ndarray = SAME  # from the last frame to the anchor

    def __call__(self, image: np.ndarray, people: list[Person]) -> Step:
        grey = cv2.cvtColor(shrunk(image, THUMBNAIL), cv2.COLOR_BGR2GRAY)
        scale = np.divide(grey.shape[::-1], image.shape[1::-1])
        taken = np.zeros_like(grey)
        for person in people:
            paint_box(taken, person.box * np.tile(scale, 2), 3)
        last, self._last = self._last, (grey, taken)
        if last is None:
            self._anchor_at(grey, taken)
            return Step(SAME, 0, True)

        to_anchor, agreement, parallax = self._register(grey, taken)
        step = SAME if to_anchor is self._matrix else np.linalg.inv(self._matrix) @ to_anchor
        before, hidden = _warped(last[0], step), taken | last[1]
        shares = np.array([_changed_share(grey, before, hidden, own) for own in (CHANGE, FAINT)])
        is_cut, unrest = bool((shares > np.maximum(CUT, 3 * self._shares)).any()), float(shares[0])
        self._matrix, self._shares = to_anchor, shares * (not is_cut or self._was_cut)
        self._was_cut = is_cut
        if is_cut or agreement < 0.6 or travel(to_anchor, grey.shape) > 0.08:
            self._anchor_at(grey, taken)
        if is_cut or step is SAME:
            return Step(SAME, unrest, is_cut, 0 if is_cut else parallax)
        matrix = np.diag([*1 / scale, 1]) @ step @ np.diag([*scale, 1])
        return Step(matrix / matrix[2, 2], unrest, False, parallax)

    def _anchor_at(self, grey: np.ndarray, taken: np.ndarray) -> None:
        found = cv2.goodFeaturesToTrack(grey, CORNERS, 0.005, max(grey.shape) / 40, mask=1 - taken)
        self._corners = np.empty((0, 2), np.float32) if found is None else found.reshape(-1, 2)
        self._anchor, self._taken, self._matrix = grey, taken, SAME

    def _register(self, grey: np.ndarray, taken: np.ndarray) -> tuple[np.ndarray, float, float]:
        """The map to the anchor, which is the last one itself if the camera stood; the share of
        the anchor's corners that agree; and the share of those found that do not."""
        hidden, before = taken | self._taken, self._matrix
        if before is SAME and _changed_share(grey, self._anchor, hidden, FAINT) < 0.005:
            return before, 1, 0
        here, there = self._matches(grey, taken)
        if len(here) < MIN_CORNERS:
            return before, 0, 0

        def errors(matrix: np.ndarray) -> np.ndarray:
            return np.linalg.norm(moved_points(matrix, here) - there, axis=1)

        best = before
        if np.median(errors(before)) > STILL:
            for matrix in _fits(here, there):  # the freer one has to earn its place
                costs = [np.minimum(errors(own), INLIER).mean() for own in (matrix, best)]
                is_sane = travel(matrix, grey.shape) < 0.5
                best = matrix if is_sane and costs[0] < 0.85 * costs[1] else best
        agrees = errors(best) < INLIER
        if best is not before and not self._explains(grey, hidden, best):
            best = before  # the anchor stays, so a slow drift adds up until it is plain
        return best, agrees.sum() / len(self._corners), 1 - agrees.mean()

    def _explains(self, grey: np.ndarray, hidden: np.ndarray, matrix: np.ndarray) -> bool:
        """Whether the picture fits better across its width than if the camera had stood. On a
        plain wall, the few corners are those of an unseen walker, of shadows and of noise."""
        ours, misfits = cv2.blur(grey, (3, 3)), []  # or warping would win by smoothing noise
        for own in (self._matrix, matrix):
            errors = cv2.absdiff(ours, cv2.blur(_warped(self._anchor, own), (3, 3)))
            errors = (np.minimum(errors, CHANGE) * (hidden == 0)).astype(np.float32)
            misfits.append(cv2.resize(errors, (CELLS, CELLS), interpolation=cv2.INTER_AREA))
        better, worse = (a < 0.85 * b - 0.1 for a, b in (misfits[::-1], misfits))
        return bool(better.any(0).sum() >= MIN_COLUMNS and better.sum() > 2 * worse.sum())

    def _matches(self, grey: np.ndarray, taken: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Corners [N, 2] in this frame, and in the anchor."""
        there = self._corners
        if not len(there):
            return there, there
        guess = moved_points(np.linalg.inv(self._matrix), there).astype(np.float32)
        here, found, _ = cv2.calcOpticalFlowPyrLK(
            self._anchor, grey, there, guess, winSize=(15, 15), flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        good = (found.ravel() > 0) & ((here >= 0) & (here < grey.shape[::-1])).all(1)
        good[good] = taken[tuple(here[good].astype(int).T[::-1])] == 0
        return here[good], there[good]


def _fits(here: np.ndarray, there: np.ndarray) -> list[np.ndarray]:
    """A shift with a turn and a zoom, and then a full change of perspective."""
    similar, _ = cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=INLIER)
    full, _ = cv2.findHomography(here, there, cv2.RANSAC, INLIER, maxIters=300)
    fits = [None if similar is None else np.vstack([similar, [0, 0, 1]]), full]
    return [matrix for matrix in fits if matrix is not None]


def _warped(before: np.ndarray, step: np.ndarray) -> np.ndarray:
    if step is SAME:
        return before
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, before.shape[::-1]
    return cv2.warpPerspective(before, step, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _changed_share(grey: np.ndarray, other: np.ndarray, hidden: np.ndarray, levels: int) -> float:
    changed = (cv2.absdiff(grey, other) >= levels) & (hidden == 0)
    return np.count_nonzero(changed) / grey.size
