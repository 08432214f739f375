"""The settings that every network has. Omitted ones come from its checkpoint, if this product
trained that, and otherwise from the recipe and the size."""

import json
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import sha256
from gaitprivacy.core.headers import read_facts
from gaitprivacy.study.settings.recognizers import Recognizer

Several = Annotated[int, Field(ge=2)]

SHAPE = {"widths", "embedding", "blocks", "trunk_blocks", "fold"}  # weights show these


class NetworkSettings(Recognizer):
    gpu = True
    recipes: ClassVar[dict[str, dict[str, Any]]] = {}  # what each changes in the defaults
    small: ClassVar[dict[str, Any]]  # what `size: small` changes in the recipe
    unstored: ClassVar[tuple[str, ...]] = ()  # what a toolbox's weights depend on and do not show
    # How it is trained and computed. All other settings say what the network is, so they may not
    # differ from those of its checkpoint.
    adjustable: ClassVar[set[str]] = {
        *("iterations", "checkpoint_every", "batch_people", "batch_walks", "frames", "augment"),
        *("learning_rate", "optimizer", "schedule", "mining", "label_smoothing"),
        *("precision", "compile"),
    }

    size: Literal["full", "small"] = "full"
    """`small` is a narrow network with small batches, which trains in minutes on one core."""
    iterations: NonNegativeInt = 40_000
    """The number of training steps. With 0, the `checkpoint` is evaluated as it is."""
    checkpoint_every: PositiveInt = 1000
    """The steps between checkpoints. Every checkpoint is evaluated."""
    checkpoint: str | None = None
    """[Weights to start from](recognizers.md#checkpoints): this product's `.safetensors`, or a
    `.pt` file of FastPoseGait or OpenGait."""

    batch_people: Several | None = 4
    """The people in a batch. If there are fewer, it holds them all, and `models.csv` says so. With
    `null`, a batch is `batch_walks` walks of anyone."""
    batch_walks: Several
    """The walks of each person in a batch."""
    frames: PositiveInt = 60
    """The frames of each walk in a batch."""
    learning_rate: PositiveFloat = 0.001
    """The highest learning rate of the schedule."""
    mirror: bool = False
    """Whether every walk is turned to head right, which the published models do not do."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if checkpoint := given.get("checkpoint"):
            if stored := checkpoint_facts(checkpoint).get("settings"):
                cls._can_take(stored, given)
                return stored | given
            cls._states_what_is_unstored(given)
        size = {"mirror": True} | cls.small if given.get("size") == "small" else {}
        return cls.recipes.get(str(given.get("recipe")), {}) | size | given

    @classmethod
    def _can_take(cls, stored: dict[str, Any], given: dict[str, Any]) -> None:
        if stored["model"] != (model := given.get("model", cls.model_fields["model"].default)):
            raise ValueError(f"{given['checkpoint']} holds a {stored['model']}, not a {model}")
        if unknown := sorted(stored.keys() - cls.model_fields.keys()):
            raise ValueError(
                f"{given['checkpoint']} was trained with `{unknown[0]}`, which this version does "
                "not have. Upgrade gaitprivacy"
            )

    @classmethod
    def _states_what_is_unstored(cls, given: dict[str, Any]) -> None:
        """For the toolboxes' files, and this product's up to 0.2.0."""
        if not ("recipe" in given or set(cls.unstored) <= set(given)):
            names = " and ".join(f"`{name}`" for name in cls.unstored)
            recipe = ", or the `recipe`" if "recipe" in cls.model_fields else " the value"
            raise ValueError(
                f"this checkpoint does not store {names}, and a wrong value lowers accuracy "
                f"silently. Give {names}{recipe} that it was trained with"
            )
        if str(given["checkpoint"]).endswith(".safetensors") and "size" not in given:
            raise ValueError(
                "this checkpoint does not store all of how it is run, which depends on "
                "`size`, and a wrong value lowers accuracy silently. Give the `size` that it was "
                "trained with"
            )

    @model_validator(mode="after")
    def _has_something_to_run(self) -> Self:
        if not self.checkpoint and not self.iterations:
            raise ValueError("an untrained network recognizes nobody; raise `iterations`")
        return self

    @model_validator(mode="after")
    def _agrees_with_its_checkpoint(self) -> Self:
        """A network that gets other input than it learned on just recognizes fewer people."""
        facts, own = checkpoint_facts(self.checkpoint), self.model_dump(mode="json")
        if known := facts.get("settings"):
            advice = "Leave that out, and it is taken from the file"
        else:  # 0.2.0 stored only how walks were prepared, and let more training change that
            known = {} if self.iterations else facts.get("preparation", {})
            advice = "Give that, or the `size` and `recipe` that it was trained with"
        fixed = sorted(known.keys() & own.keys() - self.adjustable)
        if wrong := [name for name in fixed if own[name] != known[name]]:
            values = ", ".join(f"`{name}: {json.dumps(known[name])}`" for name in wrong)
            raise ValueError(
                f"{self.checkpoint} was trained with {values}, and would recognize fewer people "
                f"otherwise. {advice}"
            )
        return self

    @property
    def learns(self) -> bool:
        return self.iterations > 0

    @property
    def checkpoint_fps(self) -> float | None:
        return checkpoint_facts(self.checkpoint).get("fps")

    def facts(self, **of_training: object) -> dict[str, Any]:
        """What its checkpoints store. A mere copy knows no more than its source did."""
        source = checkpoint_facts(self.checkpoint)
        if not self.iterations:
            return source
        guessed = SHAPE - source.get("settings", {}).keys() if self.checkpoint else set()
        settings = self.model_dump(mode="json", exclude={"checkpoint", *guessed})
        return {"settings": settings, **of_training}

    def checkpoints(self) -> list[int]:
        return every(self.checkpoint_every, self.iterations)

    def key(self) -> object:
        return self, self.checkpoint and sha256(self.checkpoint)


def every(interval: int, steps: int) -> list[int]:
    """The iterations of the checkpoints, of which the last is always one."""
    return [*range(interval, steps, interval), steps]


def checkpoint_facts(checkpoint: object) -> dict[str, Any]:
    """What a study's `checkpoint` stores beside its weights. Its faults are those of a setting."""
    if not checkpoint:
        return {}
    if not Path(str(checkpoint)).is_file():
        raise ValueError(f"{checkpoint} is no file; give a path from the working directory")
    try:
        return read_facts(str(checkpoint))
    except AuditError as error:
        raise ValueError(str(error).removesuffix(".")) from error
