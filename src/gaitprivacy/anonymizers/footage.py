"""What an anonymizer is given: a video, and everyone in it. It can be gone through once."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import cv2
import numpy as np

from gaitprivacy.anonymizers.base import Setup
from gaitprivacy.anonymizers.checks import describe
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.prefetch import ahead
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.data.video.reader import Video
from gaitprivacy.study.settings.anonymizers import Anonymizer
from gaitprivacy.vision.chunks import Chunk, chunks
from gaitprivacy.vision.cover import GREY, Region, cover, covered
from gaitprivacy.vision.erasing import Eraser
from gaitprivacy.vision.flat import draw_flat
from gaitprivacy.vision.people import Person, Sightings
from gaitprivacy.vision.scan import searched
from gaitprivacy.vision.stand_ins import posed_people
from gaitprivacy.vision.views import Looker

Paint = Callable[[np.ndarray, list[Person]], tuple[np.ndarray, np.ndarray]]
MIN_PAINTED = 0.2  # of the region around a person; with less, the method missed them
HEADS_IN_A_BODY = 6
STAND_IN = (GREY,) * 3
NOBODY = "the detectors found nobody in the whole video"
REASONS = {
    "guessed": "someone was lost from sight, and was covered where they were heading",
    "assumed": "someone vanished without being seen to leave, and their place stayed covered",
    "moving": "something moved that no detector took for a person, and was covered",
}


@dataclass(frozen=True)
class Footage:
    video: Video
    chunks: Iterable[Chunk]
    setup: Setup = field(default_factory=Setup)
    target: Silhouettes | None = None  # for methods that imitate someone of the gallery
    counts: Counter[str] = field(default_factory=Counter)  # frames covered in doubt, by column
    doubts: dict[str, list[int]] = field(default_factory=dict)  # frames worth a look, by reason
    # Everyone in one picture, by the hardest search; None where the detectors allow none.
    search: Callable[[np.ndarray], list[Person]] | None = None
    # Where a long video is split between jobs, what a method leaves here reaches the next piece.
    carried: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        video: Video,
        method: Anonymizer,
        sightings: Callable[[], Sightings],
        setup: Setup,
        target: Silhouettes | None = None,
        looker: Looker | None = None,
    ) -> "Footage":
        """From what the detectors found, which is asked for only if the method needs it."""
        found = (
            chunks(sightings(), video.times, method.covers_motion) if method.needs_people else ()
        )
        found = ahead(found) if setup.hardware.threads > 1 else found
        return cls(
            video, found, setup, target, search=partial(searched, looker) if looker else None
        )

    def replace(
        self, region: Region, change: Callable[[np.ndarray, float], np.ndarray]
    ) -> Iterator[np.ndarray]:
        """The frames, with each person's region taken from `change(patch, body height)`."""
        for chunk, frame, image in self.frames(region):
            result = image.copy()
            # The tallest comes last, so that the strongest change wins where people overlap.
            for person in sorted(chunk.people[frame], key=_full_height):
                window, pixels = cover(person, region, image.shape)
                if pixels.size:
                    changed = change(image[window], _full_height(person))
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
        for chunk, frame, image in self.frames("body"):
            if frame == chunk.own.start:
                erase = Eraser(chunk)
            yield chunk, frame, erase(frame, image)

    def inpaint(self, paint: Paint, fail_closed: bool) -> Iterator[np.ndarray]:
        """The frames from `paint(image, people)`, which also returns the pixels that it replaced.

        With `fail_closed`, all that it leaves of anyone is erased, and whoever it passes over is
        drawn as a grey figure.
        """
        for chunk, frame, image in self.frames("body" if fail_closed else "none"):
            if fail_closed and frame == chunk.own.start:
                erase, posed = Eraser(chunk), posed_people(chunk.people, chunk.times)
            people = chunk.people[frame]
            result, replaced = paint(image, [person for person in people if not person.doubt])
            if fail_closed:
                missed = (_is_missed(person, result, replaced) for person in people)
                self.counts["erased_frames"] += any(missed)
                left = (covered(people, "body", image.shape) > 0) & (replaced == 0)
                if left.any():
                    empty = erase(frame, image)
                    for person in posed[frame]:
                        if person.joints is not None and _share(person, replaced) < MIN_PAINTED:
                            draw_flat(empty, person.joints[:, :2], person.height, colour=STAND_IN)
                    result = cv2.copyTo(empty, left.view(np.uint8), result.copy())
            yield result

    def frames(self, region: Region) -> Iterator[tuple[Chunk, int, np.ndarray]]:
        """The original's, each with its place. Doubts about this region of people are counted."""
        images, is_empty = enumerate(self.video), True
        for chunk in self.chunks:
            for frame, (number, image) in zip(
                chunk.own, islice(images, len(chunk.own)), strict=True
            ):
                people = chunk.people[frame]
                is_empty &= all(person.doubt for person in people)
                if region != "none":
                    self._count(number, people, region, chunk.blind)
                yield chunk, frame, image
        if is_empty:
            self.doubts[NOBODY] = list(range(len(self.video)))

    def _count(self, number: int, people: list[Person], region: Region, blind: str) -> None:
        doubts = {own.doubt for own in people if region != "face" or not own.is_headless}
        self.counts["bridged_frames"] += bool(doubts & {"missed", "guessed", "held", "assumed"})
        self.counts["motion_frames"] += bool(doubts & {"moving", "part"})
        self.counts["blind_frames"] += bool(blind)
        for reason in filter(None, [blind, *(REASONS.get(doubt) for doubt in sorted(doubts))]):
            self.doubts.setdefault(reason, []).append(number)


def _full_height(person: Person) -> float:
    """What only motion found may be just a head, which a blur for its own size would not hide."""
    if person.doubt in ("moving", "part") and person.joints is None:
        return max(person.height, HEADS_IN_A_BODY * float((person.box[2:] - person.box[:2]).min()))
    return person.height


def _is_missed(person: Person, result: np.ndarray, replaced: np.ndarray) -> bool:
    return not person.doubt and _share(person, replaced, result) < MIN_PAINTED


def _share(person: Person, replaced: np.ndarray, result: np.ndarray | None = None) -> float:
    """Of the region around them that was replaced; with a `result`, by more than grey."""
    window, pixels = cover(person, "body", replaced.shape)
    painted = replaced[window] > 0
    if result is not None:
        painted &= (result[window] != GREY).any(2)
    return float(painted[pixels > 0].mean()) if pixels.any() else 1
