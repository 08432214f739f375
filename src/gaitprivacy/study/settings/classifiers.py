"""The classifiers that a study can name."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import NonNegativeInt, PositiveFloat, SerializeAsAny, ValidationError, model_validator

from gaitprivacy.core.schema import Precision, Seed
from gaitprivacy.study.settings.base import Component, chosen_by
from gaitprivacy.study.settings.networks import Several, checkpoint_facts
from gaitprivacy.study.settings.silhouette_networks import GaitBase


class Classifier(Component):
    """Its code is `train(settings, walks, labels, people, fps, folder, hardware)`.

    It gets walks of one kind that it `sees`, all at `fps`, with a label and a person's number for
    each. Whatever the folder holds is from an unfinished run of this training. It returns a
    function from walks to their labels.
    """

    sees: ClassVar[tuple[Literal["poses", "silhouettes"], ...]]

    model: str = "linear"

    @property
    def checkpoint_fps(self) -> float | None:
        """The frame rate that it has learned at already, if any."""
        return None


class LinearClassifier(Classifier):
    code = "gaitprivacy.recognizers.classifiers.linear:train"
    sees = "poses", "silhouettes"

    model: Literal["linear"] = "linear"


class ScoNetNetwork(GaitBase):
    iterations: NonNegativeInt = 20_000
    batch_walks: Several = 8
    augment: bool = False


class ScoNet(Classifier):
    """It is GaitBase with the labels as its classes (Zhou et al., MICCAI 2024)."""

    code = "gaitprivacy.recognizers.classifiers.sconet:train"
    sees = ("silhouettes",)
    gpu = True

    model: Literal["sconet"] = "sconet"
    size: Literal["full", "small"] = "full"
    """`small` is a narrow network for a CPU."""
    iterations: NonNegativeInt | None = None
    """The number of training steps. By default it is 20,000, or 2,000 with `size: small`."""
    learning_rate: PositiveFloat | None = None
    """By default it is that of `gaitbase` of the same size."""
    checkpoint: str | None = None
    """Weights to start from. With `iterations: 0`, the sheet must have the labels that the file
    stores. If it stores none, its classes must be the labels in alphabetical order."""
    precision: Precision = "auto"
    """`auto` runs the convolutions in bfloat16 where the hardware has it."""
    seed: Seed = 0
    """The seed of the training."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        stored = checkpoint_facts(given.get("checkpoint")).get("settings", {})
        return {name: stored[name] for name in ("size", "precision") if name in stored} | given

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        try:
            self.network()
        except ValidationError as error:
            raise error.errors()[0]["ctx"]["error"] from None
        return self

    @property
    def checkpoint_fps(self) -> float | None:
        return self.network().checkpoint_fps

    def network(self) -> ScoNetNetwork:
        return ScoNetNetwork(**self.model_dump(exclude={"model", "seed"}, exclude_none=True))

    def key(self) -> object:
        return self, self.network().key()


AnyClassifier = Annotated[
    SerializeAsAny[Classifier], chosen_by("model", Classifier, (LinearClassifier, ScoNet))
]
