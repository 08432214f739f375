"""What a recognizer's code is given, and what it returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gaitprivacy.core import layout
from gaitprivacy.core.hardware import Hardware

if TYPE_CHECKING:  # plug-ins' settings import this module where NumPy is not installed
    from numpy import ndarray


@dataclass(frozen=True)
class TrainingSet:
    walks: Sequence[Any]  # of `Walk` or of `Silhouettes`, as it `sees`; for a plug-in, a list
    labels: ndarray  # [walks], 0 to people - 1; there are at least two people
    scenes: ndarray  # [walks], a number for each scene of each domain
    seed: int
    folder: str  # for checkpoints; whatever it holds is from an unfinished run of this training
    fps: float | None = None  # that all walks are at

    def checkpoint(self, iteration: int = 0) -> str:
        return layout.checkpoint(self.folder, iteration)


@dataclass(frozen=True)
class Outcome:
    device: str = "cpu"
    losses: list[dict[str, Any]] = field(default_factory=list)  # iteration, term, loss
    note: str = ""
    coarse: bool = False  # whether it left out all detail, lest it learn the background


@dataclass
class Model(ABC):
    """A recognizer's code."""

    settings: Any

    @property
    def checkpoint_fps(self) -> float | None:
        """The frame rate that it has learned at already, if any. It then gets all walks at that."""
        return None

    @abstractmethod
    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        """Writes `data.checkpoint(i)` for each i of the settings' `checkpoints()`."""

    @abstractmethod
    def embedder(self, walks: list[Any], hardware: Hardware) -> Callable[[str], ndarray]:
        """A function from a checkpoint's path to the walks' embeddings, [walks, width, parts].

        The distance between two walks is the mean over parts of the Euclidean distance.
        """
