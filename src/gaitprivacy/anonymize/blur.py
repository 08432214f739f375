"""Gaussian blur of each person, or of each head."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gaitprivacy.anonymize.base import Anonymizer

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.anonymize.footage import Footage


class _Blur(Anonymizer):
    sigma: Annotated[float, Field(gt=0, le=1)] = 0.03
    """The blur's standard deviation, in body heights."""

    def anonymize(self, footage: "Footage") -> Iterator["ndarray"]:
        return footage.replace(self.covers, self._blur)

    def _blur(self, patch: "ndarray", height: float) -> "ndarray":
        import cv2

        # A wide blur looks the same on a shrunken patch, and costs far less there.
        sigma = max(self.sigma * height, 0.5)
        shrink = max(sigma / 3, 1)
        size = patch.shape[1], patch.shape[0]
        small = [max(round(side / shrink), 1) for side in size]
        patch = cv2.resize(patch, small, interpolation=cv2.INTER_AREA)
        return cv2.resize(cv2.GaussianBlur(patch, (0, 0), sigma / shrink), size)


class Blur(_Blur):
    method: Literal["blur"] = "blur"
    covers = "body"


class FaceBlur(_Blur):
    method: Literal["face-blur"] = "face-blur"
    covers = "face"
