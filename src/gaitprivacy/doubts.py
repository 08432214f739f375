"""Reasons why a study cannot clear an anonymizer, some of which are known before it runs."""

from collections.abc import Iterator
from typing import NamedTuple

MIN_PEOPLE = 20
MIN_SCENES = 2


class Doubt(NamedTuple):
    reason: str
    remedy: str


def size_doubts(people: int, scenes: int) -> Iterator[Doubt]:
    if people < MIN_PEOPLE:
        yield Doubt(
            f"Only {people} people are tested, and clearing needs {MIN_PEOPLE}.",
            "Test more people, or use folds, which tests everyone. About 50 are usually enough.",
        )
    if scenes < MIN_SCENES:
        yield Doubt(
            f"There is only {scenes} independent probe scene, and clearing needs {MIN_SCENES}.",
            "Record everyone again on another occasion.",
        )
