"""What an anonymizer is given: a video, and everyone in it. It can be gone through once."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import cv2
import numpy as np

from gaitprivacy.anonymizers.base import Setup
from gaitprivacy.anonymizers.checks import describe
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.prefetch import ahead
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.data.video.reader import Video
from gaitprivacy.study.settings.anonymizers import Anonymizer
from gaitprivacy.vision.chunks import Chunk, Sightings, chunks
from gaitprivacy.vision.cover import GREY, Region, cover, covered
from gaitprivacy.vision.people import Person

Paint = Callable[[np.ndarray, list[Person]], tuple[np.ndarray, np.ndarray]]
MIN_PAINTED = 0.2  # of the region around a person; with less, the method missed them


@dataclass(frozen=True)
class Footage:
    video: Video
    chunks: Iterable[Chunk]
    setup: Setup = field(default_factory=Setup)
    target: Silhouettes | None = None  # for methods that imitate someone of the gallery
    counts: Counter[str] = field(default_factory=Counter)  # frames covered in doubt, by column
    doubts: dict[str, list[int]] = field(default_factory=dict)  # frames worth a look, by reason

    @classmethod
    def of(
        cls,
        video: Video,
        method: Anonymizer,
        sightings: Callable[[], Sightings],
        setup: Setup,
        target: Silhouettes | None = None,
    ) -> "Footage":
        """From what the detectors found, which is asked for only if the method needs it."""
        found = (
            chunks(sightings(), video.times, method.covers_motion) if method.needs_people else ()
        )
        return cls(video, ahead(found) if setup.hardware.threads > 1 else found, setup, target)

    def replace(
        self, region: Region, change: Callable[[np.ndarray, float], np.ndarray]
    ) -> Iterator[np.ndarray]:
        """The frames, with each person's region taken from `change(patch, body height)`."""
        for chunk, frame, image in self._frames(region):
            result = image.copy()
            # The tallest comes last, so that the strongest change wins where people overlap.
            for person in sorted(chunk.people[frame], key=lambda person: person.height):
                window, pixels = cover(person, region, image.shape)
                if pixels.size:
                    changed = change(image[window], person.height)
                    if describe(changed) != describe(image[window]):
                        raise AuditError(
                            f"The function given to `footage.replace` turned a patch of "
                            f"{describe(image[window])} into {describe(changed)}. They must be "
                            "the same."
                        )
                    result[window] = cv2.copyTo(changed, pixels, result[window].copy())
            yield result

    def erased(self) -> Iterator[tuple[Chunk, int, np.ndarray]]:
        """The frames with the empty scene in place of everyone, each with its place."""
        for chunk, frame, image in self._frames("body"):
            region = covered(chunk.people[frame], "body", image.shape)
            if chunk.motion.is_fixed:
                region |= chunk.motion.surroundings(frame, chunk.times)
            yield chunk, frame, cv2.copyTo(chunk.scene, region, image)

    def inpaint(self, paint: Paint, fail_closed: bool) -> Iterator[np.ndarray]:
        """The frames from `paint(image, people)`, which also returns the pixels that it replaced.

        With `fail_closed`, all that it leaves of anyone is erased.
        """
        for chunk, frame, image in self._frames("body" if fail_closed else "none"):
            people = chunk.people[frame]
            result, replaced = paint(image, [person for person in people if not person.doubt])
            if fail_closed:
                left = (covered(people, "body", image.shape) > 0) & (replaced == 0)
                result = cv2.copyTo(chunk.scene, left.view(np.uint8), result.copy())
                missed = (_is_missed(person, result, replaced) for person in people)
                self.counts["erased_frames"] += any(missed)
            yield result

    def _frames(self, region: Region) -> Iterator[tuple[Chunk, int, np.ndarray]]:
        images = iter(self.video)
        for chunk in self.chunks:
            for frame, image in zip(chunk.own, islice(images, len(chunk.own)), strict=True):
                if region != "none":
                    doubts = {person.doubt for person in chunk.people[frame]}
                    self.counts["bridged_frames"] += bool(doubts & {"missed", "held"})
                    self.counts["motion_frames"] += "moving" in doubts or (
                        "part" in doubts and region != "face"
                    )
                yield chunk, frame, image


def _is_missed(person: Person, result: np.ndarray, replaced: np.ndarray) -> bool:
    window, pixels = cover(person, "body", replaced.shape)
    painted = (replaced[window] > 0) & (result[window] != GREY).any(2)
    return not person.doubt and painted[pixels > 0].sum() < MIN_PAINTED * pixels.sum()
