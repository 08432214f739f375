"""The settings that every network on silhouettes has."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Literal

from pydantic import PositiveFloat, PositiveInt

from gaitprivacy.recognizers.networks.settings import NetworkSettings, Several
from gaitprivacy.schema import Precision

if TYPE_CHECKING:
    from gaitprivacy.recognizers.silhouette.learner import SilhouetteLearner

SMALL = {
    "fold": True,
    "optimizer": "adam",
    "schedule": "one-cycle",
    "learning_rate": 0.003,
    "batch_walks": 2,
    "frames": 8,
    "iterations": 2000,
}


class SilhouetteNetwork(NetworkSettings):
    sees = "silhouettes"
    unit = False

    batch_people: Several | None = 8
    batch_walks: Several = 16
    frames: PositiveInt = 30
    optimizer: Literal["sgd", "adam"] = "sgd"
    learning_rate: PositiveFloat = 0.1
    schedule: Literal["drops", "one-cycle"] = "drops"
    """`drops` divides the rate by ten at the published shares of `iterations`."""
    augment: bool = True
    """Whether to use the model's published augmentation. GaitSet and GaitGL have none."""
    fold: bool = False
    """Makes each 2×2 pixels one pixel of four channels, unlike the published models. It loses
    nothing of the input, and the first layers cost a quarter."""
    precision: Precision = "auto"
    """`auto` runs the convolutions in bfloat16 where the hardware has it."""

    @abstractmethod
    def learner(self) -> SilhouetteLearner: ...
