"""The settings of `model: gpgait`. Omitted ones come from the recipe and the size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Self

from pydantic import PositiveInt, model_validator

from gaitprivacy.recognizers.gpgaitpp.family import CCPG, GPGaitFamily

if TYPE_CHECKING:
    from gaitprivacy.recognizers.networks.learner import Learner

SMALL = {
    "widths": (16, 16, 32, 32),
    "embedding": 32,
    "iterations": 1000,
    "batch_people": 4,
    "batch_walks": 2,
    "frames": 30,
    "learning_rate": 0.01,
}


class GPGait(GPGaitFamily):
    model: Literal["gpgait"] = "gpgait"
    recipes, small = {"ccpg": CCPG}, SMALL
    unstored = ("upright",)

    trunk_blocks: PositiveInt = 3
    """How many of the `widths` the branches share."""

    @model_validator(mode="after")
    def _has_branches(self) -> Self:
        if self.trunk_blocks >= len(self.widths):
            raise ValueError("`widths` needs more entries than there are `trunk_blocks`")
        return self

    def learner(self) -> Learner:
        from gaitprivacy.recognizers.gpgait.block import Block
        from gaitprivacy.recognizers.gpgaitpp.learner import FamilyLearner

        return FamilyLearner(self, Block, trunk=self.trunk_blocks, rising=0.5, ordered=False)
