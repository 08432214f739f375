"""What an anonymizer is given: a video, and everyone in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from gaitprivacy.background import empty_scene
from gaitprivacy.cover import Region, cover
from gaitprivacy.people import Person
from gaitprivacy.video.reader import Video


@dataclass(frozen=True)
class Footage:
    video: Video
    people: list[list[Person]]  # by frame

    def replace(
        self, region: Region, change: Callable[[np.ndarray, float], np.ndarray]
    ) -> Iterator[np.ndarray]:
        """The frames, with each person's region taken from `change(patch, body height)`."""
        for image, people in zip(self.video, self.people, strict=True):
            result = image.copy()
            # The tallest comes last, so that the strongest change wins where people overlap.
            for person in sorted(people, key=lambda person: person.height):
                window, pixels = cover(person, region, image.shape)
                if pixels.size:
                    changed = change(image[window], person.height)
                    result[window] = cv2.copyTo(changed, pixels, result[window].copy())
            yield result

    def erased(self) -> Iterator[np.ndarray]:
        """The frames, with the empty scene in place of everyone."""
        scene = empty_scene(self.video, len(self.video), lambda frame: self._covered(frame, "box"))
        for frame, image in enumerate(self.video):
            yield cv2.copyTo(scene, self._covered(frame, "body"), image)

    def _covered(self, frame: int, region: Region) -> np.ndarray:
        info = self.video.info
        covered = np.zeros((info.height, info.width), np.uint8)
        for person in self.people[frame]:
            window, pixels = cover(person, region, covered.shape)
            covered[window] |= pixels
        return covered
