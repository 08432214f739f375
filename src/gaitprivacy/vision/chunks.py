"""Cuts a video of any length into chunks that fit in memory, and finds whom to cover in each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from gaitprivacy.data.tracking import overlap
from gaitprivacy.vision.canvas import Canvas
from gaitprivacy.vision.changes import Changes
from gaitprivacy.vision.cover import as_part
from gaitprivacy.vision.following import followed
from gaitprivacy.vision.heads import has_head, with_heads
from gaitprivacy.vision.motion import with_motion
from gaitprivacy.vision.people import Person, Sightings, boxes_of, tracked
from gaitprivacy.vision.reel import Reel, packed
from gaitprivacy.vision.scene import Scene
from gaitprivacy.vision.shots import SAME, CameraFollower, Step, travel

FRAMES = 450
CONTEXT = 75  # frames of the same shot that a chunk also sees before and after its own
# A chunk ends early, though not below `MIN_FRAMES`, at this many compressed bytes, or when the
# camera has gone this many picture sizes.
MAX_BYTES, MAX_TRAVEL, MIN_FRAMES = 200_000_000, 0.6, 30
MIN_SHOT = 5  # frames; a shorter one has no empty scene to compare with
SAME_PERSON = 0.45  # overlap of boxes


@dataclass
class _Frame:
    people: list[Person]
    picture: np.ndarray  # packed
    step: Step
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Chunk:
    """A part of one shot. Frames are counted from the first of its context."""

    own: range
    times: np.ndarray
    people: list[list[Person]]
    scene: Scene
    changes: Changes
    held: list[Person]  # in the last of its own frames, for the next chunk to go on from
    blind: str  # why what moves could not be covered, if it was asked for and could not

    @property
    def shape(self) -> tuple[int, ...]:
        return self.changes.reel.shape


def chunks(
    sightings: Sightings,
    times: np.ndarray,
    motion: bool,
    own: range | None = None,
    held: Sequence[Person] = (),
) -> Iterator[Chunk]:
    """Of all frames, or only of the `own` ones, for which those around them are context. These go
    on from whoever was `held` in the frame before."""
    camera, own = CameraFollower(), own or range(len(times))
    stream = (
        _Frame(list(people), packed(image), camera(image, people), image.shape)
        for image, people in sightings
    )
    kept = list(islice(stream, own.start + 1))
    if own.start:
        kept[-2].people += held
    # The number of the first frame kept, and the place in it of the next own one.
    first = max((place for place, frame in enumerate(kept) if frame.step.is_cut), default=0)
    kept, start = kept[first:], own.start - first

    def in_shot(place: int) -> bool:
        if place == len(kept) and first + place < len(times):
            kept.append(next(stream))
        return place < len(kept) and (place == 0 or not kept[place].step.is_cut)

    while first + start < own.stop and in_shot(start):
        stop, way, size = start, SAME, 0
        while in_shot(stop) and stop - start < FRAMES and first + stop < own.stop:
            way, size = way @ kept[stop].step.matrix, size + kept[stop].picture.size
            is_full = size > MAX_BYTES or travel(way, kept[stop].shape) > MAX_TRAVEL
            if is_full and stop - start >= MIN_FRAMES:
                break
            stop += 1
        end = stop
        while end < stop + CONTEXT and in_shot(end):
            end += 1
        if is_last := not in_shot(end):
            stop = min(end, own.stop - first)
        chunk = _survey(kept[:end], times[first : first + end], range(start, stop), motion)
        yield chunk
        kept[stop - 1].people += chunk.held
        passed = stop if is_last else max(stop - CONTEXT, 0)
        kept, first, start = kept[passed:], first + passed, stop - passed


def _survey(frames: list[_Frame], times: np.ndarray, own: range, use_motion: bool) -> Chunk:
    reel = Reel([frame.picture for frame in frames], frames[0].shape)
    steps, seen = [frame.step for frame in frames], [frame.people for frame in frames]
    canvas, unseen = Canvas(steps, own, reel.shape), followed(seen, reel, steps, times)
    people = [found + others for found, others in zip(seen, unseen, strict=True)]
    changes, blind = Changes(reel, canvas, people), ""
    if use_motion and len(frames) < MIN_SHOT:
        blind = "the shot is too short to tell what moves"
    elif use_motion and not changes.is_registered:
        blind = "the camera travels, so only the detectors and following look for people"
    elif use_motion:
        people = with_motion(changes, own, times)
        blind = (
            "the picture is noisy, so what moves faintly is not covered" if changes.noise else ""
        )
    held = [person for person in people[own[-1]] if person.doubt in ("held", "assumed")]
    people = _with_tracks(people, times, reel.shape)
    return Chunk(own, times, people, Scene(changes, people), changes, held, blind)


def _with_tracks(
    people: list[list[Person]], times: np.ndarray, shape: tuple[int, ...]
) -> list[list[Person]]:
    """Each person is one track. Whatever else is covered of them becomes a part."""
    order = ("", "held", "missed", "guessed", "assumed")
    whole, moving, parts = [], [], []
    for found in people:
        own = [person for person in found if person.doubt in order]
        own.sort(key=lambda person: (order.index(person.doubt), person.is_scanned))
        shares = overlap(boxes_of(own), boxes_of(own))
        rows: list[int] = []
        parts.append([replace(person, track=-1) for person in found if person.doubt == "part"])
        for row, person in enumerate(own):
            is_plain = not person.doubt and not person.is_scanned
            if is_plain or shares[row, rows].max(initial=0) < SAME_PERSON:
                rows.append(row)
            else:
                other = own[rows[shares[row, rows].argmax()]]
                is_headless = has_head(other) and not has_head(person)
                parts[-1].append(replace(as_part(person, shape), is_headless=is_headless))
        whole.append([own[row] for row in rows])
        moving.append([person for person in found if person.doubt == "moving"])
    whole = with_heads(tracked(whole, times), times)
    count = 1 + max((person.track for found in whole for person in found), default=-1)
    moving = [[replace(own, track=own.track + count) for own in found] for found in moving]
    return [a + b + c for a, b, c in zip(whole, moving, parts, strict=True)]
