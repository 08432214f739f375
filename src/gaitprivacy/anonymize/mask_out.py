"""Paints each person over in one grey."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gaitprivacy.anonymize.base import Anonymizer

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.anonymize.footage import Footage


class MaskOut(Anonymizer):
    method: Literal["mask-out"] = "mask-out"
    covers = "body"
    shape: Literal["silhouette", "box"] = "silhouette"
    grey: Annotated[int, Field(ge=0, le=255)] = 0

    def anonymize(self, footage: "Footage") -> Iterator["ndarray"]:
        import numpy as np

        region = "box" if self.shape == "box" else self.covers
        return footage.replace(region, lambda patch, _: np.full_like(patch, self.grey))
