"""Methods that work on silhouettes. In a video, they erase each person and draw the new shape."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from gaitprivacy.anonymize.base import Anonymizer, Setup
from gaitprivacy.schema import Seed

if TYPE_CHECKING:
    from numpy import ndarray
    from numpy.random import Generator

    from gaitprivacy.anonymize.footage import Footage
    from gaitprivacy.silhouettes import Silhouettes


class Reshape(Anonymizer):
    covers = "body"
    takes = ("video", "silhouettes")
    gpu = True

    seed: Seed = 0
    targets: Literal["simulated", "gallery"] = "simulated"
    """Whom each walk is made to resemble: a new simulated walker, or someone of the gallery."""

    @property
    @abstractmethod
    def surrogate_models(self) -> set[str]:
        """The architectures that it is optimised against."""

    @abstractmethod
    def protect(
        self, source: Silhouettes, target: Silhouettes | None, random: Generator, setup: Setup
    ) -> ndarray:
        """[T, 64, 64] uint8, 0 or 255, in the source's boxes. T may be 1, or thousands.

        Without a target, it takes a simulated walker. `random` is the source's own.
        """

    def anonymize(self, footage: Footage) -> Iterator[ndarray]:
        from gaitprivacy.anonymize.shapes import reshaped

        return reshaped(footage, self)
