"""The settings of `model: linear`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gaitprivacy import layout
from gaitprivacy.files import atomic
from gaitprivacy.recognizers.base import Outcome, Recognizer, TrainingSet

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.hardware import Hardware
    from gaitprivacy.walks import Walk


class Linear(Recognizer):
    model: Literal["linear"] = "linear"
    shrinkage: Annotated[float, Field(gt=0, le=1)] = 0.2
    """How far the within-person covariance is pulled towards equal, unrelated features."""

    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        from safetensors.numpy import save_file

        from gaitprivacy.recognizers.linear import features, whitening

        fitted = whitening.fit(features.describe(data.walks), data.labels, self.shrinkage)
        with atomic(layout.checkpoint(data.folder, 0)) as path:
            save_file(fitted, path)
        return Outcome()

    def embedder(self, walks: list[Walk], hardware: Hardware) -> Callable[[str], ndarray]:
        from safetensors.numpy import load_file

        from gaitprivacy.recognizers.linear import features, whitening

        described = features.describe(walks)
        return lambda checkpoint: whitening.embed(described, **load_file(checkpoint))[..., None]
