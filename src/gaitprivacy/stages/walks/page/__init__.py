"""The page on which a person names the walks of a draft sheet. It holds pictures of people."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class DraftWalk:
    row: dict[str, str]  # of the draft sheet
    group: int  # of walks that look alike to a model
    start: float  # seconds into its recording
    seconds: float
    thumbnails: list[bytes]  # up to three JPEGs of the walker, about 128 pixels high


def write_page(path: Path, walks: Sequence[DraftWalk], columns: Sequence[str]) -> None:
    raise NotImplementedError
