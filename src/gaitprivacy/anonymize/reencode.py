"""Changes nothing but the encoding, which gives the noise floor of every measurement."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from gaitprivacy.anonymize.base import Anonymizer

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.anonymize.footage import Footage


class Reencode(Anonymizer):
    method: Literal["none"] = "none"
    covers = "none"
    takes = ("video", "silhouettes", "poses")

    def anonymize(self, footage: "Footage") -> Iterator["ndarray"]:
        return iter(footage.video)
