"""The settings of `model: gaitbase`. Omitted ones come from the size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import NonNegativeInt, PositiveInt

from gaitprivacy.recognizers.silhouette.settings import SMALL, SilhouetteNetwork

if TYPE_CHECKING:
    from gaitprivacy.recognizers.silhouette.learner import SilhouetteLearner

Stages = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]


class ResidualNetwork(SilhouetteNetwork):
    small = SMALL | {
        "widths": (16, 16, 32, 32),
        "embedding": 32,
        "learning_rate": 0.01,
        "neck": True,
    }

    iterations: NonNegativeInt = 60_000
    widths: Stages = (64, 128, 256, 512)
    blocks: Stages = (1, 1, 1, 1)
    embedding: PositiveInt = 256
    neck: bool = False
    """Matches walks by the normalised embeddings that the classifier sees."""

    @property
    def unit(self) -> bool:  # type: ignore[override]
        return self.neck


class GaitBase(ResidualNetwork):
    model: Literal["gaitbase"] = "gaitbase"

    def learner(self) -> SilhouetteLearner:
        from gaitprivacy.recognizers.gaitbase.learner import GaitBaseLearner

        return GaitBaseLearner(self)
