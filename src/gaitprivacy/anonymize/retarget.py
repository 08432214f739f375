"""Replaces each person with a figure that goes where they go and does what they do."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from gaitprivacy.anonymize.base import Fit, Lesson, Setup
from gaitprivacy.anonymize.redraw import Redraw, Track
from gaitprivacy.schema import Share

if TYPE_CHECKING:
    from numpy.random import Generator

    from gaitprivacy.anonymize.examples import Examples
    from gaitprivacy.hardware import Hardware


class ClassGaits(Lesson):
    """How to tell the labelled classes apart, and how each of them walks on average."""

    name = "class-gaits"
    sees = "poses"
    labelled = True

    def learn(self, examples: Examples, folder: Path, hardware: Hardware) -> None:
        from gaitprivacy.retarget.classes import learn_classes

        learn_classes(examples.walks(), folder)


class Retarget(Redraw):
    method: Literal["retarget"] = "retarget"
    strength: Share = 1
    """From 0, which keeps the pose as `avatar` does, to 1, which keeps none of the gait."""
    position_budget: Annotated[float, Field(ge=0, le=10)] = 0.3
    """How far the figure may be ahead or behind at any time to hide speed, in body heights."""
    keep: Literal["label"] | None = None
    """`label` gives each person the average gait of the class that they seem to belong to."""
    fit: Fit = Fit()
    """Whose labelled walks `keep` learns from."""

    @model_validator(mode="after")
    def _fit_is_used(self) -> Self:
        if self.fit.subjects and not self.keep:
            raise ValueError("only `keep: label` learns anything; add it, or remove `fit`")
        return self

    def lesson(self) -> Lesson | None:
        return ClassGaits(fit=self.fit) if self.keep else None

    def move(self, track: Track, random: Generator, setup: Setup) -> Track:
        from gaitprivacy.retarget.classes import load_classes
        from gaitprivacy.retarget.cycle import common_gait
        from gaitprivacy.retarget.rebuild import blend, rebuild

        if self.strength == 0:
            return track
        gait = load_classes(setup.fitted).gait_of(track) if self.keep else common_gait()
        return blend(track, rebuild(track, gait, self.position_budget, random), self.strength)
