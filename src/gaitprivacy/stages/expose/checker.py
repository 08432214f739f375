"""Finds where a release still shows the people of its original, and where that cannot be told."""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache, partial, reduce
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.core.keys import digest
from gaitprivacy.data.formats.exposure import Finding
from gaitprivacy.data.formats.finds import Kind
from gaitprivacy.data.tracking import groups, overlap, track
from gaitprivacy.data.video.reader import frame_interval
from gaitprivacy.stages.expose.cast import Cast, Detected
from gaitprivacy.stages.expose.comparison import compare, is_unchanged
from gaitprivacy.stages.expose.doubles import is_double
from gaitprivacy.stages.expose.faces import faced
from gaitprivacy.stages.expose.patches import Overlay, Region, body
from gaitprivacy.stages.expose.placement import Placement, moved_mask
from gaitprivacy.stages.expose.registration import Greys, Registration, fits
from gaitprivacy.vision.people import Person, boxes_of
from gaitprivacy.vision.regions import window
from gaitprivacy.vision.shots import STEADY

# Why a frame is exposed,
SHOWS = "a person shows as in the original"
MOVES = "something that moves like a person shows as in the original"
# and why it is unjudged.
NOBODY = "nobody was found in the original"
MISFIT = "the picture cannot be matched with the original"
STRANGER = "someone is seen where the original has nobody"

THING = "something that may be a person shows as in the original"
DOUBLE = "someone looks like the person in the original, and may be them in another take"
COMPRESSED = "the picture is so coarse that a person may be hidden or only compressed"
HEADLESS = "one end of a lying person shows, and it may be their head"
STAND_IN = "someone else stands in"  # which is no finding
DOUBTS = {"shows": THING, "compressed": COMPRESSED, "headless": HEADLESS}

UNSEEN_SECONDS = 0.2
DOUBLE_SHARE = 0.25  # of a track's frames within a second
BLANK = 3  # levels between the darkest and the lightest pixel
SURE_MASK = 0.5  # the score from which a mask in the release counts


class _Flag(NamedTuple):
    frame: int
    original: int
    box: np.ndarray  # in the release
    reason: str
    checksum: int  # of the release's pixels in the box


def check(
    original: Greys,
    release: Greys,
    registration: Registration | None,
    casts: tuple[Cast, Cast],
    region: Region,
) -> list[Finding]:
    """`casts` are the original's and the release's. A release without a `registration` is known
    to have been painted on the original, frame by frame."""
    judge = _Judge(original, release, registration, casts, region)
    flags = [flag for frame, image in enumerate(release) for flag in judge(frame, image)]
    flags = _settled(flags, release.times)
    return [
        *_findings([own for own in flags if own.reason in (SHOWS, MOVES)], True, release.times),
        *(
            finding
            for reason in (NOBODY, MISFIT, STRANGER, DOUBLE, *DOUBTS.values())
            for finding in _findings([f for f in flags if f.reason == reason], False, release.times)
        ),
    ]


class _Reader:
    """Frames by number, for numbers that never fall by more than two."""

    def __init__(self, images: Iterable[np.ndarray]) -> None:
        self.images, self.last = enumerate(images), deque[tuple[int, np.ndarray]](maxlen=3)

    def __getitem__(self, frame: int) -> np.ndarray:
        while not self.last or self.last[-1][0] < frame:
            self.last.append(next(self.images))
        return dict(self.last)[frame]


class _Judge:
    """Takes the release's frames in order."""

    def __init__(
        self,
        original: Greys,
        release: Greys,
        registration: Registration | None,
        casts: tuple[Cast, Cast],
        region: Region,
    ) -> None:
        self.is_exact, self.region = registration is None, region
        self.registration = registration or Registration.in_place(original, release)
        self.placement = self.registration.placement
        self.before, self.after = casts
        self.reach = round(UNSEEN_SECONDS / frame_interval(original.times))
        self.has_people = self.before.has_more or any(
            kind != "unsure" for own in range(len(self.before)) for _, kind in self.before[own]
        )
        self.stated, self.found = _Reader(original), _Reader(original)
        # Colours are decoded only as far as someone seems to show.
        self.colours = _Reader(original.video), _Reader(original.video), _Reader(release.video)
        self.is_retimed = len(self.before) != len(self.after)
        self.is_redrawn = release.video.source.is_recut
        self.is_toned = (self.registration.tone != np.arange(256)).any()

    def __call__(self, frame: int, image: np.ndarray) -> Iterator[_Flag]:
        def flag(box: np.ndarray, reason: str, original: int) -> _Flag:
            box = box.clip(0, self.placement.release * 2)
            pixels = image[window(box, 0, image.shape)].tobytes()
            return _Flag(frame, original, box, reason, zlib.crc32(pixels))

        if np.ptp(image) <= BLANK:
            return
        pulled = self.placement.pull(image)
        releases = [pulled, *([cv2.LUT(pulled, self.registration.tone)] if self.is_toned else [])]
        drawn = cache(partial(self._drawn, self.after.drawn, frame)) if self.after.drawn else None
        overlays = {
            moment: Overlay(
                original,
                releases,
                self.placement.seen,
                cache(partial(self._free, moment)),
                self.placement.scale,
                self.is_exact,
                None if self.is_toned else cache(partial(self._colours, frame, moment)),
                self.is_redrawn,
                drawn,
            )
            for moment, original in self._moments(frame).items()
        }
        theirs = [(_laid_over(person, self.placement), kind) for person, kind in self.after[frame]]
        flagged: list[Person] = []
        for person, reason, moment in self._compared(overlays, theirs):
            if not _touches(person.box, flagged, 0.4):
                flagged.append(person)
                yield flag(self.placement.to_release(person.box), reason, moment)

        whole, moment = np.array([0, 0, *self.placement.release], float), next(iter(overlays))
        if not self.has_people:
            yield flag(whole, NOBODY, moment)
        elif self.is_exact:
            return
        elif not self._fits(image, overlays):
            yield flag(whole, MISFIT, moment)
        else:
            for person, _ in theirs:
                if not _touches(person.box, flagged, 0.01) and (
                    reason := self._who(person, moment, overlays[moment])
                ):
                    yield flag(self.placement.to_release(person.box), reason, moment)

    def _compared(
        self, overlays: dict[int, Overlay], theirs: list[tuple[Person, Kind]]
    ) -> Iterator[tuple[Person, str, int]]:
        """Those who show at any of the moments, and then those in doubt at the likeliest."""
        doubts, likeliest = [], next(iter(overlays))
        for moment, overlay in overlays.items():
            ours = [person for person, _ in self.before[moment]]
            # A cover makes detectors see people beside it, who are part cover and part scene.
            others = [
                (own, kind)
                for own, kind in theirs
                if not _touches(own.box, ours, 0.7)
                and _is_clear(own)
                and is_unchanged(overlay, own)
            ]
            people = [*self.before[moment], *others]
            if self.region == "face":
                nearby = self.before.around(moment, 3 * self.reach)
                people = list(faced(people, nearby, overlay.original.shape))
            for person, kind in people:
                outcome = compare(overlay, person, kind, self.region)
                if outcome == "shows" and kind != "unsure":
                    yield person, MOVES if kind == "walker" else SHOWS, moment
                elif outcome == "shows" or (outcome != "hidden" and moment == likeliest):
                    doubts.append((person, DOUBTS[outcome], moment))
        yield from doubts

    def _who(self, person: Person, moment: int, overlay: Overlay) -> str:
        """What someone is who is seen in the release; nothing if they are not seen clearly."""
        if person.joints is None and not _is_clear(person):
            return ""
        # Detectors miss people for a moment, and as they enter or leave.
        if not _touches(person.box, list(self.before.around(moment, self.reach)), 0.05):
            return STRANGER
        for own, kind in self.before[moment]:
            if (
                _touches(own.box, [person], 0.05)
                and is_double(overlay, own, person, self.region)
                # A body that stayed as it was, under a new face, is of this very take.
                and (self.region == "body" or compare(overlay, own, kind, "body") != "shows")
            ):
                return DOUBLE
        return STAND_IN

    def _moments(self, frame: int) -> dict[int, np.ndarray]:
        """The frames of the original that it may show, the likeliest first."""
        stated, found = int(self.registration.stated[frame]), int(self.registration.found[frame])
        near = [found - 1, found + 1] if found != stated or self.is_retimed else []
        moments = {own: self.found[own] for own in (found, *near) if 0 <= own < len(self.before)}
        return moments if stated in moments else moments | {stated: self.stated[stated]}

    def _colours(self, frame: int, moment: int) -> tuple[np.ndarray, np.ndarray]:
        found, stated, release = self.colours
        originals = stated if moment == self.registration.stated[frame] else found
        return originals[moment], self.placement.pull(release[frame])

    def _drawn(self, drawn: Detected, frame: int) -> np.ndarray:
        width, height = self.placement.release
        [figures] = drawn[frame]
        return self.placement.pull(np.uint8(255) * body(figures, *np.s_[0:height, 0:width])) > 127

    def _free(self, moment: int) -> np.ndarray:
        free = self.placement.seen.copy()
        for person, _ in self.before[moment]:
            free[window(person.box, 0.1 * person.height, free.shape)] = False
        return free

    def _fits(self, image: np.ndarray, overlays: dict[int, Overlay]) -> bool:
        beyond = image[self.placement.beyond]  # bars are plain; a second picture is not
        if not self.registration.is_confirmed or (
            beyond.size > 0.1 * image.size and beyond.std() > 8
        ):
            return False
        free = reduce(np.logical_and, (own.free() for own in overlays.values()))
        play = STEADY * self.is_redrawn  # as far as each person is looked for
        return any(fits(own.original, own.releases[-1], free, play) for own in overlays.values())


def _touches(box: np.ndarray, people: list[Person], least: float) -> bool:
    return bool((overlap(box[None], boxes_of(people)) >= least).any())


def _is_clear(person: Person) -> bool:
    return person.mask.score >= SURE_MASK if person.mask else person.joints is not None


def _laid_over(person: Person, placement: Placement) -> Person:
    """Someone found in the release, in the original's pixels."""
    back = np.linalg.inv(placement.matrix)
    box, height = placement.to_original(person.box), person.height / placement.scale
    joints = person.joints
    if joints is not None:
        joints = np.column_stack([joints[:, :2] @ back[:2, :2].T + back[:2, 2], joints[:, 2]])
    mask = person.mask and moved_mask(back, person.mask, placement.original[::-1])
    head = person.head
    if head is not None:
        head = np.r_[back[:2] @ [*head[:2], 1], head[2] / placement.scale]
    return Person(box, height, joints, mask, head=head)


def _settled(flags: list[_Flag], times: np.ndarray) -> list[_Flag]:
    """Shades vary with each step, so a double is told from a stand-in over a stretch of a track."""
    settled = [own for own in flags if own.reason not in (DOUBLE, STAND_IN)]
    for own in _tracks([own for own in flags if own.reason in (DOUBLE, STAND_IN)], times):
        moments = times[[flag.frame for flag in own]]
        starts, stops = np.searchsorted(moments, [moments - 1, moments + 1])
        votes = np.cumsum([0, *(flag.reason == DOUBLE for flag in own)])
        is_alike = votes[stops] - votes[starts] >= np.maximum(DOUBLE_SHARE * (stops - starts), 3)
        settled += [flag._replace(reason=DOUBLE) for flag in compress(own, is_alike)]
    return sorted(settled, key=lambda flag: flag.frame)


def _tracks(flags: list[_Flag], times: np.ndarray) -> Iterator[list[_Flag]]:
    frames = np.array([own.frame for own in flags], int)
    for _, rows in groups(track(frames, np.reshape([own.box for own in flags], (-1, 4)), times)):
        yield [flags[row] for row in rows]


def _findings(flags: list[_Flag], is_exposed: bool, times: np.ndarray) -> Iterator[Finding]:
    """One for each person, so that dismissing a statue does not dismiss whoever walks by."""
    for own in _tracks(flags, times):
        yield Finding(
            # The letter keeps spreadsheets from reading it as a number.
            "f" + digest(str(is_exposed), *(f"{f.frame} {f.checksum}" for f in own))[:11],
            is_exposed,
            min(flag.reason for flag in own),
            [flag.frame for flag in own],
            [flag.original for flag in own],
            [flag.box.round().astype(int).tolist() for flag in own],
        )
