"""The settings of `model: gei`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gaitprivacy.recognizers.base import Outcome, Recognizer, TrainingSet

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.hardware import Hardware
    from gaitprivacy.silhouettes import Silhouettes


class GEI(Recognizer):
    sees = "silhouettes"
    templates = True

    model: Literal["gei"] = "gei"
    shrinkage: Annotated[float, Field(gt=0, le=1)] = 0.6
    """How far the within-person covariance is pulled towards equal, unrelated features."""

    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        from gaitprivacy.recognizers.gei.model import train

        train(data, self.shrinkage)
        return Outcome()

    def embedder(self, walks: list[Silhouettes], hardware: Hardware) -> Callable[[str], ndarray]:
        from gaitprivacy.recognizers.gei.model import embedder

        return embedder(walks)
