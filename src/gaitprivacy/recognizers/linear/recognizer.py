"""The settings of `model: linear`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field

from gaitprivacy.recognizers.base import Outcome, Recognizer, TrainingSet

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.hardware import Hardware
    from gaitprivacy.walks import Walk


class Linear(Recognizer):
    templates: ClassVar[bool] = True

    model: Literal["linear"] = "linear"
    shrinkage: Annotated[float, Field(gt=0, le=1)] = 0.4
    """How far the within-person covariance is pulled towards equal, unrelated features."""

    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        from gaitprivacy.recognizers.linear.model import train

        train(data, self.shrinkage)
        return Outcome()

    def embedder(self, walks: list[Walk], hardware: Hardware) -> Callable[[str], ndarray]:
        from gaitprivacy.recognizers.linear.model import embedder

        return embedder(walks)
