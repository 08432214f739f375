"""The settings of `model: deepgaitv2`. Omitted ones come from the size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from gaitprivacy.recognizers.gaitbase.recognizer import ResidualNetwork

if TYPE_CHECKING:
    from gaitprivacy.recognizers.silhouette.learner import SilhouetteLearner


class DeepGaitV2(ResidualNetwork):
    model: Literal["deepgaitv2"] = "deepgaitv2"
    unstored = ("neck",)  # the published checkpoints differ in it

    def learner(self) -> SilhouetteLearner:
        from gaitprivacy.recognizers.deepgaitv2.learner import DeepGaitV2Learner

        return DeepGaitV2Learner(self)
