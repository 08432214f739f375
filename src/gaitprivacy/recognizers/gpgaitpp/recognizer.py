"""The settings of `model: gpgait++`. Omitted ones come from the recipe and the size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from pydantic import PositiveInt

from gaitprivacy.recognizers.gpgaitpp.family import CCPG, GPGaitFamily

if TYPE_CHECKING:
    from gaitprivacy.recognizers.networks.learner import Learner

RECIPES: dict[str, dict[str, Any]] = {
    "ccpg": CCPG | {"mask": False, "batch_people": 8, "batch_walks": 16}
}
SMALL = {
    "widths": (16, 16, 32, 64),
    "embedding": 128,
    "iterations": 1000,
    "batch_people": 4,
    "batch_walks": 2,
    "frames": 20,
    "learning_rate": 0.01,
}


class GPGaitPlusPlus(GPGaitFamily):
    model: Literal["gpgait++"] = "gpgait++"
    recipes, small = RECIPES, SMALL
    unstored = ("mask", "upright")

    frames: PositiveInt = 30
    mask: bool = True

    def learner(self) -> Learner:
        from gaitprivacy.recognizers.gpgaitpp.block import Block
        from gaitprivacy.recognizers.gpgaitpp.learner import FamilyLearner

        return FamilyLearner(self, Block, masked=self.mask)
