"""GaitProtector's baseline: the same loss, lowered by flipping pixels along the outline."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import PositiveFloat, PositiveInt

from gaitprivacy.gaitprotector.settings import AgainstSurrogates

if TYPE_CHECKING:
    from numpy import ndarray
    from numpy.random import Generator

    from gaitprivacy.anonymize.base import Setup
    from gaitprivacy.silhouettes import Silhouettes


class ContourPGD(AgainstSurrogates):
    method: Literal["contour-pgd"] = "contour-pgd"

    band: PositiveInt = 1
    """The pixels on either side of the outline that may change."""
    step: PositiveFloat = 0.1
    """Of a pixel's value, which is from 0 to 1 and is released as white above a half."""

    def protect(
        self, source: Silhouettes, target: Silhouettes | None, random: Generator, setup: Setup
    ) -> ndarray:
        import numpy as np

        from gaitprivacy.gaitprotector.contour import descend
        from gaitprivacy.gaitprotector.pieces import pieces, released

        parts = pieces(source, target, self.window, random, setup.hardware.torch_device())
        return np.concatenate([released(descend(self, piece, random, setup)) for piece in parts])
