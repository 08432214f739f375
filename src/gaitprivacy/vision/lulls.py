"""A picture that was searched in vain, and has not changed, need not be searched all the time."""

from collections.abc import Iterable

import cv2
import numpy as np

from gaitprivacy.vision.background import difference, edges
from gaitprivacy.vision.regions import shrunk

LOOKS = 3  # in a row that find nobody, since noise moves a faint person's score
SECONDS = 10.0  # between looks after that
# Pictures are compared at this many pixels a side, but shrunk by no more than the second number.
SIDE, MAX_SHRINK = 640, 2
CHANGE = 16  # levels, beyond what a codec does at edges


class Lull:
    """Of one video, whose frames it is given in order."""

    def __init__(self) -> None:
        self._looks, self._looked_at = 0, 0.0
        # From the first of those looks, so that a slow change adds up.
        self._picture = self._allowed = np.empty(0, np.uint8)

    def excuses(self, images: Iterable[np.ndarray], time: float) -> bool:
        """Whether these frames need no look. If they do, `note` must be told what it found."""
        if self._looks and any(map(self._has_changed, images)):
            self._looks = 0
        return self._looks >= LOOKS and time - self._looked_at < SECONDS

    def note(self, image: np.ndarray, time: float, has_people: bool) -> None:
        if not self._looks and not has_people:
            self._picture = _small(image)
            self._allowed = edges(self._picture) // 4 + np.uint8(CHANGE)
        self._looks, self._looked_at = 0 if has_people else self._looks + 1, time

    def _has_changed(self, image: np.ndarray) -> bool:
        changed = difference(_small(image), self._picture) >= self._allowed
        return bool(cv2.erode(changed.view(np.uint8), np.ones((2, 2), np.uint8)).any())


def _small(image: np.ndarray) -> np.ndarray:
    return shrunk(image, max(SIDE, max(image.shape) // MAX_SHRINK))
