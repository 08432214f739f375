"""What an anonymizer is. Methods import OpenCV only when they run, to keep planning quick."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Literal

from gaitprivacy.schema import Settings

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.anonymize.footage import Footage

Covers = Literal["none", "face", "body"]


class Anonymizer(Settings):
    covers: ClassVar[Covers]

    @abstractmethod
    def anonymize(self, footage: "Footage") -> Iterator["ndarray"]:
        """Yields one BGR image, of the same size, for each frame of the footage."""
