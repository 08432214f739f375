"""Displaces poses by a set amount, to find how much distortion recognition survives."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gaitprivacy.anonymize.redraw import Redraw, Track

if TYPE_CHECKING:
    from numpy.random import Generator

    from gaitprivacy.anonymize.base import Setup

DRIFT_HERTZ = 0.1, 0.4  # well below the rate of strides, which is about 1
DRIFT_WAVES = 8


class Jitter(Redraw):
    method: Literal["jitter"] = "jitter"
    kind: Literal["noise", "offset", "drift"] = "noise"
    """A keypoint's displacement is new in each frame, fixed for the track, or changes slowly."""
    amount: Annotated[float, Field(ge=0, le=10)] = 0.05
    """The mean displacement of a keypoint, in body heights."""

    def move(self, track: Track, random: Generator, setup: Setup) -> Track:
        import numpy as np

        frames, joints, _ = track.joints.shape
        if self.kind == "drift":
            rates = random.uniform(*DRIFT_HERTZ, DRIFT_WAVES)
            angles = 2 * np.pi * np.outer(track.times, rates)
            waves = np.c_[np.cos(angles), np.sin(angles)]
            shifts = np.tensordot(waves, random.standard_normal((waves.shape[1], joints, 2)), 1)
        else:
            shifts = random.standard_normal((frames if self.kind == "noise" else 1, joints, 2))
        # Every track gets the stated dose exactly, and not only on average.
        shifts *= self.amount / np.linalg.norm(shifts, axis=2).mean()
        moved = track.joints.astype(float)
        moved[..., :2] += shifts * track.heights[:, None, None]
        return replace(track, joints=moved)
