"""The settings of `model: gaitset`. Omitted ones come from the size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import PositiveInt

from gaitprivacy.recognizers.silhouette.settings import SMALL, SilhouetteNetwork

if TYPE_CHECKING:
    from gaitprivacy.recognizers.silhouette.learner import SilhouetteLearner


class GaitSet(SilhouetteNetwork):
    model: Literal["gaitset"] = "gaitset"
    small = SMALL | {"widths": (16, 16, 32), "embedding": 32}

    widths: tuple[PositiveInt, PositiveInt, PositiveInt] = (32, 64, 128)
    embedding: PositiveInt = 256

    def learner(self) -> SilhouetteLearner:
        from gaitprivacy.recognizers.gaitset.learner import GaitSetLearner

        return GaitSetLearner(self)
