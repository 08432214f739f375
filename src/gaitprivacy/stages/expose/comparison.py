"""Whether a person's pixels in a frame of the release still show the original.

The person is judged in parts, each by its levels and by its fine detail: a blurred plain coat keeps
its levels, and a figure redrawn in the same outline keeps much of its detail. One part that is all
but identical exposes the person. So do most parts being roughly alike, as they are after strong
compression. A rough likeness of one part does not: any two dark trousers have that.
"""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import cv2
import numpy as np

from gaitprivacy.stages.expose.placement import resized
from gaitprivacy.vision.cover import SOLID
from gaitprivacy.vision.figure import draw_figure
from gaitprivacy.vision.heads import head_disc
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import window

Region = Literal["face", "body"]

HEIGHT = 100  # pixels to which a taller person is shrunk
DETAIL = 0.7  # pixels: at that height, about the width of an eye
PARTS = 3  # so that uncovered legs count
FACELESS_PARTS = 6  # where it is unknown which of them is the head
MIN_PIXELS = 12
CHROMA = np.array([[1, -0.5], [0, 1], [-1, -0.5]])  # from BGR: blue over red, and green over both
OTHER_COLOUR = 18  # levels
PLAY = 0.005  # of the picture's size, by which the release may lie aside of its registration


class Likeness(NamedTuple):
    kept: float  # the share of the original's detail
    correlation: float  # of the detail
    agreeing: float  # the share of pixels at the original's level


SAME = Likeness(0.9, 0.98, 0.99)
CLOSE = Likeness(0.7, 0.9, 0.95)
ROUGH = Likeness(0.5, 0.65, 0.85)
ROUGH_IN_PLACE = Likeness(0.7, 0.8, 0.9)  # the workflow's own encoding loses little


class Overlay(NamedTuple):
    """Grey frames of one size."""

    original: np.ndarray
    releases: list[np.ndarray]  # as it is, and in the original's tone if that differs
    seen: np.ndarray  # bool: what the release shows of the original
    scale: float  # the release's own pixels for each of these
    is_exact: bool  # whether it is known to lie in place
    colours: Callable[[], tuple[np.ndarray, np.ndarray]] | None  # both in BGR, if the tone is kept


def still_shows(overlay: Overlay, person: Person, region: Region, is_sure: bool) -> bool:
    """Unless `is_sure`, a part of the person's outline may lie on the background."""
    limits = CLOSE, ROUGH_IN_PLACE if overlay.is_exact else ROUGH
    for parts in likenesses(overlay, person, region):
        close, rough = (np.greater_equal(parts, least).all(1) for least in limits)
        if region == "face" and len(parts) > 1:
            shows = rough.all()
        else:
            shows = rough.mean() > 0.5 or (is_sure and close.any())
        is_same = np.greater_equal(parts, SAME).all(1).any()  # a tint hides nobody
        if shows and (is_same or not _wears_other_colours(overlay, person)):
            return True
    return False


def _wears_other_colours(overlay: Overlay, person: Person) -> bool:
    """A drawn figure can be much like a person in grey. Colours that merely faded do not count."""
    if overlay.colours is None:
        return False
    area, frames = window(person.box, 0, overlay.original.shape), overlay.colours()
    inside = _body(person, *area) & overlay.seen[area]
    before, after = (image[area][inside] @ CHROMA for image in frames)
    ours, theirs = (image[::8, ::8][overlay.seen[::8, ::8]] @ CHROMA for image in frames)
    if not len(before) or np.median(np.linalg.norm(theirs - ours, axis=1)) > OTHER_COLOUR / 3:
        return False  # the whole picture was recoloured
    share = ((before * after).sum(1) / (np.square(before).sum(1) + 1)).clip(0, 1.5)
    return (np.linalg.norm(after - share[:, None] * before, axis=1) > OTHER_COLOUR).mean() > 0.4


def likenesses(overlay: Overlay, person: Person, region: Region) -> Iterator[list[Likeness]]:
    """Of the person's parts, for each way in which the release may lie over them."""
    play = 0 if overlay.is_exact else max(PLAY * max(overlay.original.shape), 2)
    area = window(person.box, 0.06 * person.height + play, overlay.original.shape)
    is_face = region == "face" and person.joints is not None
    inside = (_face(person, *area) if is_face else _body(person, *area)) & overlay.seen[area]
    if not inside.any():
        return
    scale = min(HEIGHT / person.height, overlay.scale, 1)
    size = max(round(inside.shape[1] * scale), 1), max(round(inside.shape[0] * scale), 1)
    inside = resized(inside.view(np.uint8) * np.uint8(255), size) > 127
    levels, detail = _layers(resized(overlay.original[area], size))
    count = 1 if is_face else PARTS if region == "body" else FACELESS_PARTS
    parts = [own for own in _parts(inside, count) if np.square(detail[own]).mean() > 0.25]
    for release in overlay.releases if parts else ():
        other = _layers(resized(release[area], size))
        for step in {(0, 0), _best_step(detail * inside, other[1], round(play * scale))}:
            theirs = [np.roll(layer, step, (0, 1)) for layer in other] if any(step) else other
            yield [_likeness(*(own[part] for own in (levels, detail, *theirs))) for part in parts]


def _layers(patch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its levels without pixel noise, and its fine detail."""
    pixels = patch.astype(np.float32)
    levels = cv2.GaussianBlur(pixels, (0, 0), DETAIL)
    return levels, levels - cv2.GaussianBlur(pixels, (0, 0), 2 * DETAIL)


def _likeness(
    levels: np.ndarray, detail: np.ndarray, other_levels: np.ndarray, other_detail: np.ndarray
) -> Likeness:
    shared, energy = detail @ other_detail, detail @ detail
    correlation = shared / np.sqrt(energy * (other_detail @ other_detail) + 1e-6)
    agrees = np.abs(other_levels - levels) <= 9 + 1.5 * np.abs(detail)  # codecs err at edges
    return Likeness(shared / energy, correlation, agrees.mean())


def _best_step(detail: np.ndarray, other: np.ndarray, reach: int) -> tuple[int, int]:
    """The rows and columns by which to roll `other`."""
    if not reach:
        return 0, 0
    scores = cv2.matchTemplate(np.pad(other, reach), detail, cv2.TM_CCORR)
    column, row = cv2.minMaxLoc(scores)[3]
    return reach - row, reach - column


def _face(person: Person, rows: slice, columns: slice) -> np.ndarray:
    centre, radius = head_disc(person)
    y, x = np.ogrid[rows, columns]
    return np.hypot(x + 0.5 - centre[0], y + 0.5 - centre[1]) <= 0.55 * radius


def _body(person: Person, rows: slice, columns: slice) -> np.ndarray:
    pixels = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
    corner = np.array([columns.start, rows.start])
    if person.joints is not None and pixels.size:
        # A mask may hold a shadow or a load, which an anonymizer need not cover.
        draw_figure(pixels, person.joints[:, :2] - corner, person.height, SOLID)
        pixels = (pixels > 127).view(np.uint8)
    if person.mask is not None:
        left, top, right, bottom = np.subtract(person.mask.box, np.tile(corner, 2))
        masked = np.zeros_like(pixels)
        masked[top:bottom, left:right] = person.mask.pixels()
        pixels = masked if person.joints is None else masked & pixels
    return pixels > 0


def _parts(inside: np.ndarray, count: int) -> list[tuple[np.ndarray, ...]]:
    """Equal stretches of the longer side, since people also lie down."""
    y, x = np.nonzero(inside)
    if len(y) < MIN_PIXELS:
        return []
    along = y if np.ptp(y) >= np.ptp(x) else x
    count = min(count, len(y) // (2 * MIN_PIXELS) or 1)
    number = (along - along.min()) * count // (np.ptp(along) + 1)
    chosen = (number == own for own in range(count))
    return [(y[part], x[part]) for part in chosen if part.sum() >= MIN_PIXELS]
