"""Erases each person and draws one neutral figure in their pose."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from gaitprivacy.anonymize.base import Anonymizer

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.anonymize.footage import Footage


class Avatar(Anonymizer):
    """It removes appearance and keeps the pose, as generative anonymizers do."""

    method: Literal["avatar"] = "avatar"
    covers = "body"

    def anonymize(self, footage: "Footage") -> Iterator["ndarray"]:
        from gaitprivacy.figure import draw_figure

        for image, people in zip(footage.erased(), footage.people, strict=True):
            for person in sorted(people, key=lambda person: person.box[3]):  # far to near
                if person.joints is not None:
                    draw_figure(image, person.joints[:, :2], person.height)
            yield image
