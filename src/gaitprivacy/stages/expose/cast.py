"""Everyone in each frame of a video. An hour of a busy street does not fit in memory."""

import pickle
import tempfile
import weakref
from array import array
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gaitprivacy.data.formats.finds import Find, Kind
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.vision.people import Person

KEPT_FRAMES = 128


class Spool:
    """Each frame's people, in a file that has no name and ends with the process."""

    def __init__(self, frames: Iterable[list[Person]] = ()) -> None:
        file = self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        starts = self._starts = array("q")

        @lru_cache(KEPT_FRAMES)
        def read(frame: int) -> list[Person]:
            file.seek(starts[frame])
            return pickle.load(file)

        self._read = read
        for people in frames:
            self.append(people)

    def append(self, people: list[Person]) -> None:
        self._starts.append(self._file.seek(0, 2))
        pickle.dump(people, self._file)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, frame: int) -> list[Person]:
        return self._read(frame)


Detected = Spool | list[list[Person]]


@dataclass(frozen=True)
class Cast:
    detected: Detected  # by the study's detectors
    sought: list[Find]  # by the harder search, in the order of their frames
    drawn: Detected | None = None  # for each frame, one mask of all that is known to be a figure
    has_more: bool = False  # whether it is a piece of a video in which someone was seen

    def __len__(self) -> int:
        return len(self.detected)

    def __getitem__(self, frame: int) -> list[tuple[Person, Kind]]:
        start, stop = (bisect_left(self.sought, own, key=_frame) for own in (frame, frame + 1))
        people: list[tuple[Person, Kind]] = [(own, "upright") for own in self.detected[frame]]
        return people + [
            (as_person(own.mask, own.head), own.kind) for own in self.sought[start:stop]
        ]

    def around(self, frame: int, reach: int) -> Iterable[Person]:
        """Within so many frames of it, the nearest first."""
        frames = range(max(frame - reach, 0), min(frame + reach + 1, len(self)))
        nearest = sorted(frames, key=lambda own: abs(own - frame))
        return (person for own in nearest for person, _ in self[own])


def as_person(mask: Mask, head: tuple[float, ...] | None = None) -> Person:
    """The `head` is as in a `Find`."""
    box = np.array(mask.box, float)
    disc = None if head is None else np.add(head, [*box[:2], 0])
    return Person(box, float(max(box[2:] - box[:2])), mask=mask, head=disc)


def _frame(find: Find) -> int:
    return find.mask.frame
