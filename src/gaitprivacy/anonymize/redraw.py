"""Methods that work on poses. In a video, they erase each person and draw a neutral figure."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gaitprivacy.anonymize.base import Anonymizer, Setup
from gaitprivacy.schema import Seed

if TYPE_CHECKING:
    from numpy import ndarray
    from numpy.random import Generator

    from gaitprivacy.anonymize.footage import Footage


@dataclass(frozen=True)
class Track:
    """One person, in the T frames that have their pose. There may be gaps, and T may be 1."""

    joints: ndarray  # [T, 17, 3] x and y in pixels, confidence
    heights: ndarray  # [T] of the body in pixels, which sets the width of a figure's limbs
    times: ndarray  # [T] seconds
    picture: tuple[int, int]  # width and height
    depth: ndarray | None = None  # [T, 17], as `draw_figure` takes it
    toes: ndarray | None = None  # [T, 2, 2], likewise


class Redraw(Anonymizer):
    covers = "body"
    takes = ("video", "poses")

    seed: Seed = 0

    @abstractmethod
    def move(self, track: Track, random: Generator, setup: Setup) -> Track:
        """What is released in place of the track, at the same times. `random` is its own."""

    def anonymize(self, footage: Footage) -> Iterator[ndarray]:
        from gaitprivacy.anonymize.figures import redrawn

        return redrawn(footage, self)
