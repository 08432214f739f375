"""Whether a person's pixels in a frame of the release still show the original.

The person is judged in parts, each by its levels and by its fine detail: a blurred plain coat keeps
its levels, and a figure redrawn in the same outline keeps much of its detail. One part that is all
but identical exposes the person. So do most parts being roughly alike, as they are after strong
compression. A rough likeness of one part does not: any two dark trousers have that.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Literal

import cv2
import numpy as np

from gaitprivacy.data.formats.finds import Kind
from gaitprivacy.stages.expose.patches import (
    HEADS,
    Layers,
    Likeness,
    Overlay,
    Part,
    Patch,
    Region,
    body,
    face,
    likeness,
    loss,
    split,
)
from gaitprivacy.stages.expose.placement import best_step
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.shots import STEADY

# Or it cannot be told: whether they are hidden or only compressed, or which end is their head.
Outcome = Literal["hidden", "shows", "compressed", "headless"]

PARTS = 3  # so that uncovered legs count
MIN_SCENE = 80  # pixels around a person, so that not all of them lie under a cover
MIN_HEAD = 40  # pixels, for a head to be judged alone
PLAY = 0.005  # of the picture's size, by which the release may lie aside of its registration
CHROMA = np.array([[1, -0.5], [0, 1], [-1, -0.5]])  # from BGR: blue over red, and green over both
BESIDE = 0.2  # of someone's pixels; fewer beside a figure may all lie on the background
RIM = np.ones((5, 5), np.uint8)
OTHER_COLOUR = 10  # levels

SAME = Likeness(0.9, 0.98, 0.99)
CLOSE = Likeness(0.7, 0.9, 0.95)
CLOSE_HEAD = Likeness(0.8, 0.95, 0.97)  # any two heads are much alike
ROUGH = Likeness(0.5, 0.65, 0.85)
ROUGH_IN_PLACE = Likeness(0.7, 0.8, 0.9)  # the workflow's own encoding loses little
# Of the whole person, at the width of a blur: what strong compression leaves, and the strongest.
SOFT = Likeness(0.78, 0.93, 0.7)
VAGUE = Likeness(0.25, 0.55, 0.4)

BLURS = (0.022, 0.03, 0.045, 0.07)  # body heights; anything weaker hides nobody
BLUR_FIT = 0.5  # the error against a blurred original, over that against the original
MAX_FILTERED = 0.65  # the share of their detail that a blur or a mosaic leaves of someone small
FINE, COARSE = 0.7, 2.0  # the scene's `loss` under mild and under strong compression
WIPED = 0.6  # the share of its detail that the scene keeps
FILTERED, SURELY_FILTERED = 6, 9  # a person's loss over the scene's; compression gives 1 to 5


def compare(overlay: Overlay, person: Person, kind: Kind, region: Region) -> Outcome:
    outcomes = []
    for pairing in _pairings(overlay, person, region):
        outcomes.append(pairing.face(kind) if region == "face" else pairing.whole(kind))
        if outcomes[-1] == "shows":
            return "shows"
    return "hidden" if "hidden" in outcomes[-1:] or not outcomes else outcomes[-1]


def is_unchanged(overlay: Overlay, person: Person) -> bool:
    """From end to end."""
    return any(own.is_unchanged() for own in _pairings(overlay, person, "body"))


@dataclass
class _Pairing:
    """One way in which the release may lie over the person."""

    overlay: Overlay
    person: Person
    patch: Patch
    inside: np.ndarray  # bool
    parts: Callable[[int], list[Part]]  # that, split into so many
    original: np.ndarray  # float32, as is the release
    release: np.ndarray
    step: tuple[int, int]  # by which the release was rolled
    ours: Layers
    theirs: Layers

    def whole(self, kind: Kind) -> Outcome:
        if self._shows_beside_a_figure():
            return "shows"
        parts = self.parts(PARTS)
        # Unless two models agree on the outline, a part of it may lie on the background.
        is_sure = self.person.joints is not None and self.person.mask is not None
        if is_sure and any(self._shows([part], CLOSE) for part in parts):
            return "shows"
        if kind == "upright" and self._is_tall:
            head = self.parts(HEADS)[:1]
            if head and len(head[0][0]) >= MIN_HEAD and self._shows(head, CLOSE_HEAD):
                return "shows"
        return self._roughly(parts, len(parts) // 2 + 1)

    def face(self, kind: Kind) -> Outcome:
        if self.person.head is not None:
            return self._roughly(self.parts(1), 1)
        parts, is_upright = self.parts(HEADS), kind in ("upright", "walker") and self._is_tall
        if is_upright and self._shows(parts[:1], CLOSE):
            return "shows"
        outcome = self._roughly(parts, len(parts))
        ends = parts[:1], parts[-1:]
        if outcome != "shows" and not is_upright and any(self._shows(end, CLOSE) for end in ends):
            return "headless"
        return outcome

    def is_unchanged(self) -> bool:
        return self._shows(self.parts(HEADS), ROUGH_IN_PLACE)

    def _shows_beside_a_figure(self) -> bool:
        """One that hides someone lengthwise spoils the likeness of every part, edges and all."""
        if not BESIDE * self.inside.sum() <= self._rest.sum() < self.inside.sum():
            return False
        theirs = Layers.of(np.where(self._figures, self.original, self.release))
        alike = (likeness(self.ours, theirs, part) for part in split(self._rest, PARTS))
        return sum(own.reaches(CLOSE) for own in alike) > PARTS / 2

    @cached_property
    def _figures(self) -> np.ndarray:
        """Bool: where the release is known to show one, with its soft edge."""
        if not self.overlay.drawn:
            return np.zeros_like(self.inside)
        drawn = self.patch.shrunk(self.overlay.drawn()[self.patch.area]).view(np.uint8)
        return cv2.dilate(np.roll(drawn, self.step, (0, 1)), RIM) > 0

    @cached_property
    def _rest(self) -> np.ndarray:
        return self.inside & ~self._figures

    @property
    def _is_tall(self) -> bool:
        left, top, right, bottom = self.person.box
        return bool(bottom - top > right - left)

    def _likeness(self, part: Part | np.ndarray) -> Likeness:
        return likeness(self.ours, self.theirs, part)

    def _shows(self, parts: list[Part], least: Likeness) -> bool:
        """Whether all these parts do."""
        if not parts or not all(self._likeness(part).reaches(least) for part in parts):
            return False
        is_same = any(self._likeness(part).reaches(SAME) for part in parts)  # a tint hides nobody
        return is_same or not any(map(self._wears_other_colours, parts))

    def _roughly(self, parts: list[Part], needed: int) -> Outcome:
        plain = [np.square(self.ours.detail[part]).mean() <= 0.25 for part in parts]
        if all(plain):  # only its levels can tell
            error = np.abs(self.ours.levels - self.theirs.levels)[self.inside]
            return "shows" if parts and error.mean() < 1.5 else "hidden"
        least = ROUGH_IN_PLACE if self.overlay.is_exact else ROUGH
        telling = [part for part, is_plain in zip(parts, plain, strict=True) if not is_plain]
        needed = min(needed, len(telling)) if needed == len(parts) else len(telling) // 2 + 1
        if sum(self._shows([part], least) for part in telling) >= needed:
            if self._is_filtered(SURELY_FILTERED):
                return "hidden"
            return "compressed" if self._is_filtered(FILTERED) else "shows"
        if self.overlay.is_exact:
            return "hidden"
        width = max(BLURS[0] * self.patch.height, 0.7)
        ours, theirs = (Layers.of(own, width) for own in (self.original, self.release))
        # A figure is like anyone who is blurred, so they are judged by what it leaves of them.
        if self._rest.sum() < self.inside.sum() / HEADS:
            return "hidden"
        alike = likeness(ours, theirs, self._rest)
        is_lost = alike.reaches(SOFT) or (alike.reaches(VAGUE) and self._scene_loss > COARSE)
        if not is_lost or self._is_filtered(FILTERED):
            return "hidden"
        return "hidden" if self._wears_other_colours(np.nonzero(self.inside)) else "compressed"

    def _is_filtered(self, excess: float) -> bool:
        """Whether the person lost that many times more detail than the scene, or fits a blur."""
        if self._likeness(self.inside).kept > MAX_FILTERED:
            return False
        # The coarser a codec, the more it neglects what moves.
        scene = self._scene_loss * max(self._scene_loss / COARSE, 1) ** 2
        if loss(self.ours, self.theirs, self.inside) >= excess * scene:
            return True
        blurs = [cv2.GaussianBlur(self.original, (0, 0), own * self.patch.height) for own in BLURS]
        plain, *errors = (
            np.linalg.norm(Layers.of(own - self.release).levels[self.inside])
            for own in (self.original, *blurs)
        )
        return bool(min(errors) < BLUR_FIT * plain)

    @cached_property
    def _scene_loss(self) -> float:
        """Around the person; infinite if too little of the scene shows."""
        patch = Patch(self.overlay, self.person, max(self.person.height, MIN_SCENE))
        ours = Layers.of(patch.of(self.overlay.original))
        free, losses = patch.shrunk(self.overlay.free()[patch.area]), [np.inf]
        for release in self.overlay.releases:
            theirs = Layers.of(patch.of(release))
            painted = (np.abs(ours.levels - theirs.levels) > 25).view(np.uint8)
            rest = free & (cv2.dilate(painted, np.ones((7, 7), np.uint8)) == 0)
            if rest.sum() >= 100:
                # A plain wall has little to lose, so that losing much of it means more.
                is_wiped = likeness(ours, theirs, rest).kept < WIPED
                losses.append(max(loss(ours, theirs, rest), is_wiped * 1.25 * COARSE))
        return max(min(losses), FINE)

    def _wears_other_colours(self, part: Part) -> bool:
        """A drawn figure can be much like a person in grey. Colours that faded do not count."""
        if self._chroma is None:
            return False
        before, after = (own[part] for own in self._chroma)
        share = ((before * after).sum(1) / (np.square(before).sum(1) + 1)).clip(0, 1.5)
        rest = after - share[:, None] * before
        return bool(np.linalg.norm(np.median(rest, axis=0)) > OTHER_COLOUR)

    @cached_property
    def _chroma(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Of the two patches; None if the whole picture was recoloured."""
        if self.overlay.colours is None:
            return None
        frames, seen = self.overlay.colours(), self.overlay.seen[::16, ::16]
        ours, theirs = (image[::16, ::16][seen] @ CHROMA for image in frames)
        if np.median(np.linalg.norm(theirs - ours, axis=1)) > 0.6 * OTHER_COLOUR:
            return None
        before, after = (self.patch.of(image) @ CHROMA for image in frames)
        return before, np.roll(after, self.step, (0, 1))


def _pairings(overlay: Overlay, person: Person, region: Region) -> Iterator[_Pairing]:
    """The last is in the original's tone and in the best place."""
    play = 0 if overlay.is_exact else max(PLAY * max(overlay.original.shape), 2)
    play = STEADY * max(overlay.original.shape) if overlay.is_redrawn else play
    patch = Patch(overlay, person, 0.06 * person.height + play)
    if not patch.seen.any():
        return
    is_face = region == "face" and person.head is not None
    inside = patch.shrunk((face if is_face else body)(person, *patch.area))
    original = patch.of(overlay.original)
    ours, parts = Layers.of(original), cache(partial(split, inside))
    for release in map(patch.of, overlay.releases if inside.any() else ()):
        theirs = Layers.of(release)
        best = best_step(ours.detail * inside, theirs.detail, round(play * patch.scale))
        for step in dict.fromkeys([(0, 0), best]):
            pixels, *layers = (
                np.roll(own, step, (0, 1)) if any(step) else own for own in (release, *theirs)
            )
            yield _Pairing(
                overlay, person, patch, inside, parts, original, pixels, step, ours, Layers(*layers)
            )
