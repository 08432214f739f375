"""A clip: one walk of one subject in one scene."""

from dataclasses import dataclass, field
from typing import Literal

Input = Literal["video", "silhouettes", "poses"]

ORIGINAL = "original"  # the domain of the recordings; every other domain is an anonymizer
DELIVERED = "delivered"  # the recordings' domain when they are anonymized already


@dataclass(frozen=True, slots=True)
class Clip:
    subject: str
    scene: str
    sequence: str
    path: str
    first_frame: int = 0
    last_frame: int | None = None  # included; None runs to the end
    view: str = ""
    label: str = ""
    id: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", f"{self.subject}/{self.scene}/{self.sequence}")
