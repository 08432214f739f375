"""Whether a test has enough independent evidence, and whether it gives the attacker a shortcut."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gaitprivacy.core.clips import Clip
from gaitprivacy.core.source import natural_order

SHARED_BY = 10  # people, or more than half of them


def occasions(clips: list[Clip]) -> list[str]:
    """For each clip, the scene that it counts as. A person's scenes count as one, the first of
    them, if they are cut from one video or show one walk from several cameras."""
    joined = {(clip.subject, clip.scene): {clip.scene} for clip in clips}
    for together in _recorded_together(clips):
        subject = together[0].subject
        scenes = set().union(*(joined[subject, clip.scene] for clip in together))
        joined |= {(subject, scene): scenes for scene in scenes}
    return [min(joined[clip.subject, clip.scene]) for clip in clips]


def shared_scenes(subjects: list[str], scenes: list[str]) -> list[str]:
    """The scenes within which people are compared. Those that hold too few people for that, as
    dates and session ids do, become one, named ""."""
    present = Counter(scene for _, scene in set(zip(subjects, scenes, strict=True)))
    enough = min(len(set(subjects)) // 2 + 1, SHARED_BY)
    return [scene if present[scene] >= enough else "" for scene in scenes]


def has_shortcut(gallery: list[Clip], probes: list[Clip]) -> bool:
    """Whether someone's gallery and probes share a video or a walk, and so clothes and light."""
    known, asked = set(gallery), set(probes)
    return any(
        known.intersection(together) and asked.intersection(together)
        for together in _recorded_together(gallery + probes)
    )


def _recorded_together(clips: list[Clip]) -> list[list[Clip]]:
    """A person's clips from one video, and those that show one walk from several cameras."""
    together: dict[tuple[object, ...], list[Clip]] = defaultdict(list)
    cameras = defaultdict(set)
    for clip in clips:
        together[clip.subject, clip.recording].append(clip)
        cameras[clip.subject, clip.scene].add(clip.camera)
    # Where each camera has scenes of its own, a walk is known by its sequence. A camera sees a
    # walk once, so a sequence's second scene by one camera goes with its second by another.
    seen: Counter[tuple[str, str, str]] = Counter()
    apart = (c for c in clips if c.camera and len(cameras[c.subject, c.scene]) == 1)
    for clip in sorted(apart, key=lambda clip: natural_order(clip.scene)):
        seen[own := (clip.subject, clip.walk, clip.camera)] += 1
        together[clip.subject, clip.walk, seen[own]].append(clip)
    return [own for own in together.values() if len(own) > 1]


MIN_PEOPLE = 20
MIN_SCENES = 2
# People and probe scenes with which two folds clear a perfect anonymizer four times in five.
USUALLY_ENOUGH = ((60, 3), (50, 4))


class Doubt(NamedTuple):
    reason: str
    remedy: str


def size_doubts(blocks: list[int]) -> Iterator[Doubt]:
    """From the number of blocks of each person who is tested."""
    people, scenes = len(blocks), sorted(blocks)[(len(blocks) - 1) // 2]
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
