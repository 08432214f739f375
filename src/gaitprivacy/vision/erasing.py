"""Takes people out of a frame without leaving their outline."""

import cv2
import numpy as np

from gaitprivacy.vision.background import filled, lit_as
from gaitprivacy.vision.changes import without_specks
from gaitprivacy.vision.chunks import Chunk
from gaitprivacy.vision.cover import around_people, covered
from gaitprivacy.vision.regions import shrunk

THUMBNAIL = 320  # pixels on the longer side
SHADE = 6  # levels by which a shadow differs from the scene
STEADY_SECONDS = 0.5
_NEAR = np.ones((3, 3), np.uint8)


class Eraser:
    def __init__(self, chunk: Chunk) -> None:
        self.chunk, self.scene = chunk, chunk.scene
        self.size = shrunk(np.zeros(chunk.shape[:2], np.uint8), THUMBNAIL).shape
        self._known: dict[int, np.ndarray] = {}

    def __call__(self, frame: int, image: np.ndarray) -> np.ndarray:
        """A copy, with the empty scene in place of everyone. A camera that travels has no such
        scene, and their place is then filled from its surroundings."""
        region = covered(self.chunk.people[frame], "body", image.shape) | self._surroundings(frame)
        if not region.any():
            return image.copy()
        if not self.scene.is_registered:
            return filled(image, region > 0)
        return cv2.copyTo(lit_as(self.scene.view(frame), image), region, image.copy())

    def _surroundings(self, frame: int) -> np.ndarray:
        """[H, W] uint8: everyone with their shadows, and where they are just before and after.

        Erased along its outline, a person's stride would still show as a patch without noise.
        """
        times = self.chunk.times
        first, last = np.searchsorted(times, times[frame] + np.array([-1, 1]) * STEADY_SECONDS)
        wide = np.bitwise_or.reduce(
            [self._taken(own) for own in range(first, min(last + 1, len(times)))]
        )
        if self.scene.is_registered:
            wide = self.scene.canvas.view(wide, frame, self.size)
        return cv2.resize(wide, self.chunk.shape[1::-1], interpolation=cv2.INTER_NEAREST)

    def _taken(self, frame: int) -> np.ndarray:
        if frame not in self._known:
            region = around_people(self.chunk.people[frame], self.size, self.chunk.shape)
            if self.scene.is_registered and region.any():
                levels = cv2.resize(
                    self.chunk.changes.levels(frame), self.size[::-1], interpolation=cv2.INTER_AREA
                )
                count, labels = cv2.connectedComponents(without_specks(levels >= SHADE) | region)
                touches = np.zeros(count, np.uint8)
                touches[labels[region > 0]] = 1
                region = touches[labels]
            region = cv2.dilate(region, _NEAR, iterations=3)
            is_placed = self.scene.is_registered
            self._known[frame] = self.scene.canvas.onto(region, frame) if is_placed else region
        return self._known[frame]
