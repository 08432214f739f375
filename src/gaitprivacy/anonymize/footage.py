"""What an anonymizer is given: a video, and everyone in it. It can be gone through once."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import cv2
import numpy as np

from gaitprivacy.anonymize.base import Setup
from gaitprivacy.anonymize.stretches import Stretch
from gaitprivacy.cover import GREY, Region, cover, covered
from gaitprivacy.people import Person
from gaitprivacy.silhouettes import Silhouettes
from gaitprivacy.video.reader import Video

Paint = Callable[[np.ndarray, list[Person]], tuple[np.ndarray, np.ndarray]]
MIN_PAINTED = 0.2  # of the region around a person; with less, the method missed them


@dataclass(frozen=True)
class Footage:
    video: Video
    stretches: Iterable[Stretch]
    setup: Setup = field(default_factory=Setup)
    target: Silhouettes | None = None  # for methods that imitate someone of the gallery
    counts: Counter[str] = field(default_factory=Counter)  # frames covered in doubt, by column

    def replace(
        self, region: Region, change: Callable[[np.ndarray, float], np.ndarray]
    ) -> Iterator[np.ndarray]:
        """The frames, with each person's region taken from `change(patch, body height)`."""
        for stretch, frame, image in self._frames(region):
            result = image.copy()
            # The tallest comes last, so that the strongest change wins where people overlap.
            for person in sorted(stretch.people[frame], key=lambda person: person.height):
                window, pixels = cover(person, region, image.shape)
                if pixels.size:
                    changed = change(image[window], person.height)
                    result[window] = cv2.copyTo(changed, pixels, result[window].copy())
            yield result

    def erased(self) -> Iterator[tuple[Stretch, int, np.ndarray]]:
        """The frames with the empty scene in place of everyone, each with its place."""
        for stretch, frame, image in self._frames("body"):
            region = covered(stretch.people[frame], "body", image.shape)
            if stretch.motion.is_fixed:
                region |= stretch.motion.surroundings(frame, stretch.times)
            yield stretch, frame, cv2.copyTo(stretch.scene, region, image)

    def inpaint(self, paint: Paint, fail_closed: bool) -> Iterator[np.ndarray]:
        """The frames from `paint(image, people)`, which also returns the pixels that it replaced.

        With `fail_closed`, all that it leaves of anyone is erased.
        """
        for stretch, frame, image in self._frames("body" if fail_closed else "none"):
            people = stretch.people[frame]
            result, replaced = paint(image, [person for person in people if not person.doubt])
            if fail_closed:
                left = (covered(people, "body", image.shape) > 0) & (replaced == 0)
                result = cv2.copyTo(stretch.scene, left.view(np.uint8), result.copy())
                missed = (_is_missed(person, result, replaced) for person in people)
                self.counts["erased_frames"] += any(missed)
            yield result

    def _frames(self, region: Region) -> Iterator[tuple[Stretch, int, np.ndarray]]:
        images = iter(self.video)
        for stretch in self.stretches:
            for frame, image in zip(stretch.own, islice(images, len(stretch.own)), strict=True):
                if region != "none":
                    doubts = {person.doubt for person in stretch.people[frame]}
                    self.counts["bridged_frames"] += bool(doubts & {"missed", "held"})
                    self.counts["motion_frames"] += "moving" in doubts or (
                        "part" in doubts and region != "face"
                    )
                yield stretch, frame, image


def _is_missed(person: Person, result: np.ndarray, replaced: np.ndarray) -> bool:
    window, pixels = cover(person, "body", replaced.shape)
    painted = (replaced[window] > 0) & (result[window] != GREY).any(2)
    return not person.doubt and painted[pixels > 0].sum() < MIN_PAINTED * pixels.sum()
