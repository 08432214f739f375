"""Erases each person and draws one neutral figure in their pose."""

from typing import TYPE_CHECKING, Literal

from gaitprivacy.anonymize.base import Setup
from gaitprivacy.anonymize.redraw import Redraw, Track

if TYPE_CHECKING:
    from numpy.random import Generator


class Avatar(Redraw):
    """It removes appearance and keeps the pose, as generative anonymizers do."""

    method: Literal["avatar"] = "avatar"

    def move(self, track: Track, random: "Generator", setup: Setup) -> Track:
        return track
