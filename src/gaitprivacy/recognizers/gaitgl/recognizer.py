"""The settings of `model: gaitgl`. Omitted ones come from the size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from gaitprivacy.recognizers.networks.settings import Several
from gaitprivacy.recognizers.silhouette.settings import SMALL, SilhouetteNetwork

if TYPE_CHECKING:
    from gaitprivacy.recognizers.silhouette.learner import SilhouetteLearner


class GaitGL(SilhouetteNetwork):
    model: Literal["gaitgl"] = "gaitgl"
    small = SMALL | {"widths": (8, 16, 32), "frames": 15}

    iterations: NonNegativeInt = 80_000
    widths: tuple[PositiveInt, PositiveInt, PositiveInt] = (32, 64, 128)
    """The last is also the width of the embedding."""
    batch_walks: Several = 8
    optimizer: Literal["sgd", "adam"] = "adam"
    learning_rate: PositiveFloat = 1e-4

    def learner(self) -> SilhouetteLearner:
        from gaitprivacy.recognizers.gaitgl.learner import GaitGLLearner

        return GaitGLLearner(self)
