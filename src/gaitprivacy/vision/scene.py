"""The empty scene of a chunk, at the video's own resolution."""

from functools import cached_property

import numpy as np

from gaitprivacy.vision.background import filled, free_median
from gaitprivacy.vision.changes import Changes
from gaitprivacy.vision.cover import around_people
from gaitprivacy.vision.people import Person

SAMPLE_BYTES = 700_000_000


class Scene:
    """It is made only of pixels that lie outside the box of everyone and everything covered."""

    def __init__(self, changes: Changes, people: list[list[Person]]) -> None:
        self._changes, self._reel, self._people = changes, changes.reel, people
        self.canvas = changes.canvas
        self.matrices = self.canvas.matrices  # [3, 3] from each frame's pixels to the picture's
        self.is_fixed = self.canvas.is_fixed

    @property
    def is_registered(self) -> bool:
        """False if the frames cannot be laid on one another. The picture is then a smear."""
        return self._changes.is_registered

    @cached_property
    def picture(self) -> np.ndarray:
        return filled(*self.seen)

    @cached_property
    def seen(self) -> tuple[np.ndarray, np.ndarray]:
        """The picture, and [H, W] its holes: where someone was in every sample."""
        width, height = self.canvas.size.tolist()
        # The samples of a very large picture are decoded again for each band of rows.
        step = max(SAMPLE_BYTES // (3 * width * len(self.canvas.samples)), 1)
        bands = (self._median(slice(top, top + step)) for top in range(0, height, step))
        pictures, frees = zip(*bands, strict=True)
        return np.vstack(pictures), np.vstack(frees) == 0

    def _median(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        shape, onto = self._reel.shape, self.canvas.onto
        return free_median(
            (
                onto(self._reel.picture(frame, 1), frame)[rows],
                onto(around_people(self._people[frame], shape, shape), frame, outside=1)[rows],
            )
            for frame in self.canvas.samples
        )

    def view(self, frame: int) -> np.ndarray:
        return self.canvas.view(self.picture, frame, self._reel.shape)
