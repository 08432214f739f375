"""The settings of `model: gpgait++`. Omitted ones come from the recipe and the size."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from gaitprivacy.files import sha256
from gaitprivacy.recognizers.base import Outcome, Recognizer, TrainingSet

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.hardware import Hardware
    from gaitprivacy.walks import Walk

RECIPES: dict[str, dict[str, Any]] = {
    "casia-b": {},
    "ccpg": {
        "mask": False,
        "upright": True,
        "augment": False,
        "batch_people": 8,
        "batch_walks": 16,
        "learning_rate": 0.002,
    },
}
SMALL = {
    "widths": (16, 16, 32, 32),
    "embedding": 32,
    "iterations": 1000,
    "batch_people": 4,
    "batch_walks": 2,
    "learning_rate": 0.01,
}


class GPGaitPlusPlus(Recognizer):
    model: Literal["gpgait++"] = "gpgait++"
    gpu = True

    recipe: Literal["casia-b", "ccpg"] = "casia-b"
    size: Literal["full", "small"] = "full"
    iterations: NonNegativeInt = 40_000
    checkpoint_every: PositiveInt = 1000
    checkpoint: str | None = None
    """Weights to start from: FastPoseGait's .pt or this product's .safetensors. The file decides
    the widths. With `iterations: 0` it is evaluated as it is."""

    widths: Annotated[tuple[Annotated[int, Field(ge=8)], ...], Field(min_length=4)] = (
        64,
        64,
        128,
        256,
    )
    embedding: PositiveInt = 256
    mask: bool = True
    upright: bool = False
    augment: bool = True
    batch_people: Annotated[int, Field(ge=2)] = 4
    """A batch holds everyone if there are fewer people, and models.csv says so."""
    batch_walks: Annotated[int, Field(ge=2)] = 32
    frames: PositiveInt = 30
    learning_rate: PositiveFloat = 0.001
    mining: Literal["hard", "all"] = "hard"
    label_smoothing: Annotated[float, Field(ge=0, lt=1)] = 0

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("checkpoint") and not ("recipe" in given or {"mask", "upright"} <= set(given)):
            raise ValueError(
                "a checkpoint does not store `mask` and `upright`, and wrong ones lower accuracy "
                "silently. Give both, or the `recipe` that it was trained with"
            )
        size = SMALL if given.get("size") == "small" else {}
        return RECIPES.get(str(given.get("recipe")), {}) | size | given

    @model_validator(mode="after")
    def _has_something_to_run(self) -> Self:
        if self.checkpoint and not Path(self.checkpoint).is_file():
            raise ValueError(
                f"{self.checkpoint} is no file; give a path from the working directory"
            )
        if not self.checkpoint and not self.iterations:
            raise ValueError("an untrained network recognizes nobody; raise `iterations`")
        return self

    @property
    def learns(self) -> bool:
        return self.iterations > 0

    def checkpoints(self) -> list[int]:
        return [
            *range(self.checkpoint_every, self.iterations, self.checkpoint_every),
            self.iterations,
        ]

    def key(self) -> object:
        return self, self.checkpoint and sha256(self.checkpoint)

    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        from gaitprivacy.recognizers.gpgaitpp.learning import train

        return train(self, data, hardware.torch_device())

    def embedder(self, walks: list[Walk], hardware: Hardware) -> Callable[[str], ndarray]:
        from gaitprivacy.recognizers.gpgaitpp.learning import embedder

        return embedder(self, walks, hardware.torch_device())
