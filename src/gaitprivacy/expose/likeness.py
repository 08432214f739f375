"""Whether a person's region in an anonymized frame still shows the original.

Two things must both hold in some part of the region. Its grey levels agree with the original's to
within the noise of re-encoding, and so does its fine detail: a blurred plain coat passes the first
test, and a figure that is redrawn in the same outline may pass the second.
"""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from gaitprivacy.cover import head_disc
from gaitprivacy.figure import NEUTRAL, draw_figure
from gaitprivacy.people import Person
from gaitprivacy.regions import window

BANDS = 3  # a body is judged in thirds, so that uncovered legs count
DETAIL = 0.007  # body heights: about the width of an eye
MIN_PIXELS = 12
MIN_AGREEING = 0.85
MIN_DETAIL_KEPT = 0.6
MIN_CORRELATION = 0.75


class Codec(NamedTuple):
    """What happened away from the people: levels → gain · levels + offset ± noise."""

    gain: float
    offset: float
    noise: float


def measure_codec(original: np.ndarray, anonymized: np.ndarray, people: list[Person]) -> Codec:
    """From grey frames of equal size. A video that is only darkened or inverted hides nobody."""
    free = np.ones(original.shape, bool)
    for person in people:
        free[window(person.box, 0.1 * person.height, free.shape)] = False
    step = max(round(np.sqrt(free.size / 4000)), 1)
    before, after = (
        image[::step, ::step][free[::step, ::step]].astype(np.float32)
        for image in (original, anonymized)
    )
    if len(before) < 100:
        return Codec(1, 0, 2)
    gain = 1.0
    if (
        before.std() > 4
        and after.std() > 1
        and abs(likeness := np.corrcoef(before, after)[0, 1]) > 0.9
    ):
        gain = float(np.sign(likeness) * after.std() / before.std())
    rest = after - gain * before
    offset = float(np.median(rest))
    noise = 1.5 * float(np.median(np.abs(rest - offset))) / abs(gain)
    # Beyond this, the background was replaced, and says nothing about the encoding.
    return Codec(gain, offset, noise) if noise < 8 else Codec(1, 0, 2)


def still_shows(
    original: np.ndarray,
    anonymized: np.ndarray,
    person: Person,
    region: Literal["face", "body"],
    codec: Codec,
) -> bool:
    rows, columns = window(person.box, 0.05 * person.height, original.shape)
    inside = _pixels(person, region, rows, columns)
    if inside.sum() < MIN_PIXELS:
        return False
    before, plain = (image[rows, columns].astype(np.float32) for image in (original, anonymized))
    sigma = max(DETAIL * person.height, 0.6)
    smooth = cv2.GaussianBlur(before, (0, 0), sigma)
    detail = smooth - cv2.GaussianBlur(before, (0, 0), 2 * sigma)
    # An anonymizer may also dim the background alone, so the frame is tried uncorrected too.
    corrected = (
        [(plain - codec.offset) / codec.gain]
        if abs(codec.gain - 1) > 0.1 or abs(codec.offset) > 4
        else []
    )
    for after in (plain, *corrected):
        smooth_after = cv2.GaussianBlur(after, (0, 0), sigma)
        detail_after = smooth_after - cv2.GaussianBlur(after, (0, 0), 2 * sigma)
        # Encoders err most at edges.
        agrees = np.abs(smooth_after - smooth) <= 8 + 3 * codec.noise + 1.5 * np.abs(detail)
        for band in _bands(inside, 1 if region == "face" else BANDS):
            if agrees[band].mean() >= MIN_AGREEING and _same_detail(
                detail[band], detail_after[band]
            ):
                return True
    return False


def _same_detail(before: np.ndarray, after: np.ndarray) -> bool:
    shared, energy = before @ after, before @ before
    if energy < 0.25 * len(before):
        return False  # nothing to be seen there, before or after
    return bool(
        shared >= max(MIN_DETAIL_KEPT * energy, MIN_CORRELATION * np.sqrt(energy * (after @ after)))
    )


def _pixels(person: Person, region: str, rows: slice, columns: slice) -> np.ndarray:
    """The region within the window, as booleans."""
    pixels = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
    corner = np.array([columns.start, rows.start])
    if region == "face":
        centre, radius = head_disc(person)
        y, x = np.ogrid[rows, columns]
        return np.hypot(x + 0.5 - centre[0], y + 0.5 - centre[1]) <= 0.55 * radius
    if person.joints is not None and pixels.size:
        # A mask may hold a shadow or a load, which an anonymizer need not cover.
        draw_figure(pixels, person.joints[:, :2] - corner, person.height, NEUTRAL.solid())
        pixels = (pixels > 127).view(np.uint8)
    if person.mask is not None:
        left, top, right, bottom = np.subtract(person.mask.box, np.tile(corner, 2))
        masked = np.zeros_like(pixels)
        masked[top:bottom, left:right] = person.mask.pixels()
        pixels = masked if person.joints is None else masked & pixels
    return pixels > 0


def _bands(inside: np.ndarray, count: int) -> list[tuple[np.ndarray, ...]]:
    y, x = np.nonzero(inside)
    band = (y - y[0]) * count // (y[-1] - y[0] + 1)
    chosen = (band == number for number in range(count))
    return [(y[part], x[part]) for part in chosen if part.sum() >= MIN_PIXELS]
