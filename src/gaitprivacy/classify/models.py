"""The classifiers that a study can name. They import NumPy and PyTorch only when they run."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    ValidationError,
    model_validator,
)

from gaitprivacy.recognizers.gaitbase.recognizer import GaitBase
from gaitprivacy.recognizers.networks.settings import Several
from gaitprivacy.schema import Precision, Seed, Settings

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.hardware import Hardware

Predict = Callable[[list[Any]], "ndarray"]


class Classifier(Settings):
    sees: ClassVar[tuple[Literal["poses", "silhouettes"], ...]]
    gpu: ClassVar[bool] = False

    @abstractmethod
    def train(
        self, walks: list[Any], labels: ndarray, people: ndarray, folder: str, hardware: Hardware
    ) -> Predict:
        """Learns from walks of one kind that it `sees`, with a class and a person for each.

        Classes are numbered from 0. Whatever the folder holds is from an unfinished run of this
        training. Returns a function from walks to their classes.
        """

    def key(self) -> object:
        """All that decides what is trained, apart from the data and the code."""
        return self


class LinearClassifier(Classifier):
    sees = "poses", "silhouettes"

    model: Literal["linear"] = "linear"

    def train(
        self, walks: list[Any], labels: ndarray, people: ndarray, folder: str, hardware: Hardware
    ) -> Predict:
        from gaitprivacy.classify.discriminant import fit
        from gaitprivacy.classify.features import describe

        discriminant = fit(describe(walks), labels, people)
        return lambda walks: discriminant.predict(describe(walks)) if walks else labels[:0]


class ScoNet(Classifier):
    """GaitBase with the labels as its classes (Zhou et al., MICCAI 2024)."""

    sees = ("silhouettes",)
    gpu = True

    model: Literal["sconet"] = "sconet"
    size: Literal["full", "small"] = "full"
    iterations: NonNegativeInt | None = None
    learning_rate: PositiveFloat | None = None
    checkpoint: str | None = None
    """Weights to start from. With `iterations: 0` they are used as they are, and their classes
    must be the labels in alphabetical order."""
    precision: Precision = "auto"
    seed: Seed = 0

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        try:
            self.network()
        except ValidationError as error:
            raise error.errors()[0]["ctx"]["error"] from None
        return self

    def network(self) -> ScoNetNetwork:
        return ScoNetNetwork(**self.model_dump(exclude={"model", "seed"}, exclude_none=True))

    def key(self) -> object:
        return self, self.network().key()

    def train(
        self, walks: list[Any], labels: ndarray, people: ndarray, folder: str, hardware: Hardware
    ) -> Predict:
        from gaitprivacy.classify.sconet import train

        device = hardware.torch_device()
        return train(self.network(), walks, labels, people, self.seed, folder, device)


class ScoNetNetwork(GaitBase):
    iterations: NonNegativeInt = 20_000
    batch_walks: Several = 8
    augment: bool = False


def _linear_unless_named(given: object) -> object:
    return {"model": "linear"} | given if isinstance(given, dict) else given


AnyClassifier = Annotated[
    LinearClassifier | ScoNet, Field(discriminator="model"), BeforeValidator(_linear_unless_named)
]
