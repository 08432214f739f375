"""Replaces each person with a coarse mosaic."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gaitprivacy.anonymize.base import Anonymizer

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.anonymize.footage import Footage


class Pixelate(Anonymizer):
    method: Literal["pixelate"] = "pixelate"
    covers = "body"
    block: Annotated[float, Field(gt=0, le=1)] = 0.06
    """The side of a block, in body heights."""

    def anonymize(self, footage: "Footage") -> Iterator["ndarray"]:
        return footage.replace(self.covers, self._pixelate)

    def _pixelate(self, patch: "ndarray", height: float) -> "ndarray":
        import cv2

        size = patch.shape[1], patch.shape[0]
        blocks = [max(round(side / max(self.block * height, 2)), 1) for side in size]
        mosaic = cv2.resize(patch, blocks, interpolation=cv2.INTER_AREA)
        return cv2.resize(mosaic, size, interpolation=cv2.INTER_NEAREST_EXACT)
