"""Cuts a video of any length into stretches that fit in memory, and finds whom to cover in each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from gaitprivacy.anonymize.motion import Motion, thumbnail
from gaitprivacy.background import empty_scene, sample_step
from gaitprivacy.cover import covered
from gaitprivacy.people import Person, follow_people

FRAMES = 450
CONTEXT = 75  # frames that a stretch also sees before and after its own

Sightings = Iterable[tuple[np.ndarray, list[Person]]]  # each frame, and whom the detectors found


@dataclass
class _Glance:
    people: list[Person]
    thumbnail: np.ndarray
    image: np.ndarray | None  # a few are kept, for the empty scene


@dataclass(frozen=True)
class Stretch:
    """Frames are counted from the first of its context."""

    own: range
    times: np.ndarray
    people: list[list[Person]]
    motion: Motion
    samples: dict[int, np.ndarray]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.motion.shape

    @cached_property
    def scene(self) -> np.ndarray:
        return empty_scene(
            (image, covered(self.people[frame], "box", self.shape))
            for frame, image in self.samples.items()
        )


def stretches(sightings: Sightings, times: np.ndarray, motion: bool) -> Iterator[Stretch]:
    step = sample_step(min(len(times), FRAMES + 2 * CONTEXT))
    glances = (
        _Glance(list(people), thumbnail(image), None if frame % step else image)
        for frame, (image, people) in enumerate(sightings)
    )
    kept: list[_Glance] = []
    first = start = 0
    while start < len(times):
        stop = len(times) if len(times) - start <= FRAMES + CONTEXT else start + FRAMES
        kept += islice(glances, stop + CONTEXT - first - len(kept))
        own = range(start - first, stop - first)
        stretch = _survey(kept, times[first : first + len(kept)], own, motion)
        yield stretch
        start, passed = stop, max(stop - CONTEXT - first, 0)
        kept, first = kept[passed:], first + passed
        kept[0].people += stretch.motion.held[passed]


def _survey(glances: list[_Glance], times: np.ndarray, own: range, use_motion: bool) -> Stretch:
    samples = {frame: g.image for frame, g in enumerate(glances) if g.image is not None}
    shape = next(iter(samples.values())).shape
    followed = follow_people([glance.people for glance in glances], times)
    motion = Motion([glance.thumbnail for glance in glances], followed, shape)
    people = [
        found + (motion.moving(frame) if use_motion and (frame in own or frame in samples) else [])
        for frame, found in enumerate(motion.people)
    ]
    return Stretch(own, times, people, motion, samples)
