"""A clip: one walk of one subject in one scene."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gaitprivacy.core.files import file_identity

Input = Literal["video", "silhouettes", "poses"]

ORIGINAL = "original"  # the domain of the recordings; every other domain is an anonymizer
DELIVERED = "delivered"  # the recordings' domain when they are anonymized already


class Pick(NamedTuple):
    """Which of several people is the walker."""

    place: tuple[float, ...]  # x and y of a point on them, or the left, top, right, bottom of a box
    frame: int  # of the clip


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
    walker: Pick | None = None
    camera: str = ""
    topic: str = ""  # of a ROS bag
    id: str = field(init=False)
    # The same for all clips of one file, however their paths are spelled or linked.
    recording: str = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", f"{self.subject}/{self.scene}/{self.sequence}")
        object.__setattr__(self, "recording", file_identity(self.path))

    @property
    def film(self) -> tuple[str, str]:
        """The same for clips whose frames are counted together. A bag may hold several cameras."""
        return self.recording, self.topic.strip("/")

    @property
    def walk(self) -> str:
        """Its sequence in the sheet, which several cameras' clips may share."""
        return self.sequence.removesuffix(f"@{self.camera}") if self.camera else self.sequence


def overlapping(clips: list[Clip], others: list[Clip]) -> Iterator[tuple[Clip, Clip]]:
    """The pairs that show the same frames of the same file."""
    by_file = defaultdict(list)
    for other in others:
        by_file[other.film].append(other)
    for clip in clips:
        for other in by_file.get(clip.film, ()):
            ends = (math.inf if c.last_frame is None else c.last_frame for c in (clip, other))
            # Consecutive walks often share the frame at which one ends and the next begins.
            if other is clip or max(clip.first_frame, other.first_frame) < min(ends):
                yield clip, other
