"""The settings of `model: gaittr`. Omitted ones come from the recipe and the size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gaitprivacy.recognizers.networks.settings import PixelNetwork, Several

if TYPE_CHECKING:
    from gaitprivacy.recognizers.networks.learner import Learner

Width = Annotated[int, Field(gt=0, multiple_of=32)]  # a quarter of it is cut into 8 heads

SMALL = {
    "widths": (32, 32),
    "embedding": 32,
    "iterations": 1000,
    "batch_people": 8,
    "batch_walks": 3,
    "frames": 24,
    "normalise": True,
    "learning_rate": 0.005,
    "mining": "all",
}


class GaitTR(PixelNetwork):
    model: Literal["gaittr"] = "gaittr"
    unit = False
    small = SMALL

    recipe: Literal["vanilla", "improved"] = "vanilla"
    """They differ in augmentation: `improved` mirrors some walks and adds less noise."""
    widths: Annotated[tuple[Width, ...], Field(min_length=1)] = (64, 64, 128, 256)
    batch_walks: Several = 64
    mining: Literal["hard", "all"] = "hard"

    def learner(self) -> Learner:
        from gaitprivacy.recognizers.gaittr.learner import GaitTRLearner

        return GaitTRLearner(self)
