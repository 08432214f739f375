"""The settings of `model: gaitgraph2`. Omitted ones come from the recipe and the size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat

from gaitprivacy.recognizers.networks.settings import PixelNetwork, Several

if TYPE_CHECKING:
    from gaitprivacy.recognizers.networks.learner import Learner

Width = Annotated[int, Field(ge=8)]  # a bottleneck keeps an eighth

RECIPES = {"improved": {"batch_people": 64, "batch_walks": 2, "iterations": 3000}}
SMALL = {
    "widths": (16, 32, 64),
    "embedding": 64,
    "iterations": 1000,
    "batch_people": 8,
    "batch_walks": 3,
    "frames": 24,
    "normalise": True,
}


class GaitGraph2(PixelNetwork):
    model: Literal["gaitgraph2"] = "gaitgraph2"
    recipes, small = RECIPES, SMALL

    recipe: Literal["vanilla", "improved"] = "vanilla"
    """`improved` trains longer, on pairs of walks, with noise as its only augmentation."""
    iterations: NonNegativeInt = 500
    widths: Annotated[tuple[Width, ...], Field(min_length=3)] = (64, 32, 128, 256)
    """Two for each of the three inputs, then those of the blocks that see them all."""
    batch_people: Several | None = None
    batch_walks: Several = 768
    learning_rate: PositiveFloat = 0.005

    def learner(self) -> Learner:
        from gaitprivacy.recognizers.gaitgraph2.learner import GaitGraph2Learner

        return GaitGraph2Learner(self)
