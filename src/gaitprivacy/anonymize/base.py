"""What an anonymizer is. Methods import OpenCV only when they run, to keep planning quick."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from gaitprivacy.clips import Input
from gaitprivacy.hardware import Hardware
from gaitprivacy.schema import Ids, Settings

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.anonymize.examples import Examples
    from gaitprivacy.anonymize.footage import Footage

Covers = Literal["none", "face", "body"]


@dataclass(frozen=True)
class Setup:
    """What a method has at hand. It is hashable, so that loaded models can be cached by it."""

    hardware: Hardware = field(default_factory=Hardware)
    fitted: Path = Path()  # the folder that its lesson was learned into


class Fit(Settings):
    subjects: Ids | None = None
    """The people to learn from: those who are in no test, unless listed."""


class Lesson(Settings):
    """All that decides what a method learns. Methods with equal lessons share one fitting."""

    name: ClassVar[str]  # of its folder
    sees: ClassVar[Input]
    gpu: ClassVar[bool] = False
    labelled: ClassVar[bool] = False  # whether it needs the sheet's `label`

    fit: Fit = Fit()

    @abstractmethod
    def learn(self, examples: Examples, folder: Path, hardware: Hardware) -> None:
        """Whatever the folder holds is from an unfinished run of this same fitting."""

    def key(self) -> object:
        return self


class Method(Settings):
    """Anything that a study can list under `anonymizers`."""

    takes: ClassVar[tuple[Input, ...]] = ("video",)
    gpu: ClassVar[bool] = False  # whether it runs a network

    def lesson(self) -> Lesson | None:
        """What it has to learn first."""
        return None

    def downloads(self) -> list[str]:
        """The files that the download rule has to fetch for it."""
        return []

    def notices(self) -> list[str]:
        """What a user should know about these settings."""
        return []

    def key(self) -> object:
        """All that decides its output, apart from the input, the code and what was learned."""
        return self


class Anonymizer(Method):
    """A built-in method. It is told where people are, and covers them all."""

    covers: ClassVar[Covers]

    motion: bool = True
    """Before a fixed camera, whatever moves is covered, even if no detector finds it."""

    @abstractmethod
    def anonymize(self, footage: Footage) -> Iterator[ndarray]:
        """Yields one BGR image, of the same size, for each frame of the footage."""
