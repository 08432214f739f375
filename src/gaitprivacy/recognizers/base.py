"""What a recognizer is. Models import PyTorch only when they run, to keep planning quick."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from gaitprivacy.schema import Settings

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.hardware import Hardware


@dataclass(frozen=True)
class TrainingSet:
    walks: list[Any]  # of `Walk` or of `Silhouettes`, as the recognizer `sees`
    labels: ndarray  # [walks], 0 to people - 1; there are at least two people
    scenes: ndarray  # [walks], a number for each scene of each domain
    seed: int
    folder: str  # for checkpoints; whatever it holds is from an unfinished run of this training


@dataclass(frozen=True)
class Outcome:
    device: str = "cpu"
    losses: list[dict[str, Any]] = field(default_factory=list)  # iteration, term, loss
    note: str = ""


class Recognizer(Settings):
    sees: ClassVar[Literal["poses", "silhouettes"]] = "poses"
    gpu: ClassVar[bool] = False
    unit: ClassVar[bool] = True  # whether each part of an embedding has length 1
    templates: ClassVar[bool] = False  # whether probes are matched to each person's mean walk

    @abstractmethod
    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        """Writes `layout.checkpoint(data.folder, i)` for each i of `checkpoints()`."""

    @abstractmethod
    def embedder(self, walks: list[Any], hardware: Hardware) -> Callable[[str], ndarray]:
        """A function from a checkpoint's path to the walks' embeddings, [walks, width, parts].

        The distance between two walks is the mean over parts of the Euclidean distance.
        """

    def checkpoints(self) -> list[int]:
        """The iterations that are saved and evaluated; 0 for a model that is fitted at once."""
        return [0]

    @property
    def learns(self) -> bool:
        """False for a ready-made model, which cannot be said to be trained on anonymized data."""
        return True

    def key(self) -> object:
        """All that decides what is trained, apart from the data, the seed and the code."""
        return self
