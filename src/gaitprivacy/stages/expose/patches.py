"""A person's pixels in both videos, brought to one size, and how alike they are."""

from collections.abc import Callable
from dataclasses import replace
from operator import ge
from typing import Literal, NamedTuple

import cv2
import numpy as np

from gaitprivacy.core.skeleton import EDGES, HEAD, HIPS, SHOULDERS
from gaitprivacy.stages.expose.placement import resized
from gaitprivacy.vision.heads import head_disc
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import window

Region = Literal["face", "body"]
Part = tuple[np.ndarray, ...]  # the rows and columns of its pixels

HEIGHT = 100  # pixels to which a taller person is shrunk
DETAIL = 0.7  # pixels: at that height, about the width of an eye
MIN_PIXELS = 12
HALO = 0.04  # body heights by which two outlines of one person differ
HEADS = 7  # in a body
LIMB, SKULL = 0.07, 0.13  # widths, in body heights


class Overlay(NamedTuple):
    """Grey frames of one size."""

    original: np.ndarray
    releases: list[np.ndarray]  # as it is, and in the original's tone if that differs
    seen: np.ndarray  # bool: what the release shows of the original
    free: Callable[[], np.ndarray]  # bool: that, where nobody is
    scale: float  # the release's own pixels for each of these
    is_exact: bool  # whether it is known to lie in place
    colours: Callable[[], tuple[np.ndarray, np.ndarray]] | None  # both in BGR, if the tone is kept
    is_redrawn: bool = False  # on one picture of the scene, and so without the camera's shake
    drawn: Callable[[], np.ndarray] | None = None  # bool: where it is known to show a figure


class Patch:
    """Cuts a person's box with a margin out of any picture, and shrinks it."""

    def __init__(self, overlay: Overlay, person: Person, margin: float) -> None:
        self.area = window(person.box, margin, overlay.original.shape)
        self.scale = min(HEIGHT / person.height, overlay.scale, 1)
        self.height = self.scale * person.height
        self.seen = overlay.seen[self.area]
        height, width = (max(round(side * self.scale), 1) for side in self.seen.shape)
        self.size = width, height

    def of(self, image: np.ndarray) -> np.ndarray:
        return resized(image[self.area], self.size).astype(np.float32)

    def shrunk(self, pixels: np.ndarray) -> np.ndarray:
        """A bool picture of the area, less what the release does not show."""
        return resized((pixels & self.seen) * np.uint8(255), self.size) > 127


class Layers(NamedTuple):
    levels: np.ndarray  # without pixel noise
    detail: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, width: float = DETAIL) -> "Layers":
        levels = cv2.GaussianBlur(pixels, (0, 0), width)
        return cls(levels, levels - cv2.GaussianBlur(pixels, (0, 0), 2 * width))


class Likeness(NamedTuple):
    kept: float  # the share of the original's detail
    correlation: float  # of the detail
    agreeing: float  # the share of pixels at the original's level

    def reaches(self, least: "Likeness") -> bool:
        return all(map(ge, self, least))


def likeness(ours: Layers, theirs: Layers, part: Part | np.ndarray) -> Likeness:
    detail, other = ours.detail[part], theirs.detail[part]
    shared, energy = detail @ other, detail @ detail + 1e-6
    error = np.abs(theirs.levels[part] - ours.levels[part])
    agrees = error <= 9 + 1.5 * np.abs(detail)  # codecs err at edges
    return Likeness(
        shared / energy,
        shared / np.sqrt(energy * (other @ other) + 1e-6),
        np.count_nonzero(agrees) / agrees.size,
    )


def loss(ours: Layers, theirs: Layers, part: np.ndarray) -> float:
    """The levels of detail of which half would be kept. A codec drops faint detail, wherever it is,
    and a blur drops strong detail too."""
    kept = np.clip(likeness(ours, theirs, part).kept, 0.02, 0.98)
    return float(ours.detail[part].std() * np.sqrt(1 / kept - 1))


def body(person: Person, rows: slice, columns: slice) -> np.ndarray:
    """Bool. With joints, not all of the mask: a shadow or a load need not be covered."""
    pixels = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
    corner = np.array([columns.start, rows.start])
    if person.joints is not None and pixels.size:
        joints = (person.joints[:, :2] - corner).round().astype(np.int32)
        limbs = [*joints[np.array(EDGES)], joints[[*SHOULDERS, *HIPS[::-1]]]]
        cv2.polylines(pixels, limbs, True, 1, max(round(LIMB * person.height), 1))
        cv2.fillPoly(pixels, limbs[-1:], 1)
        head = joints[HEAD].mean(0).round().astype(int).tolist()
        cv2.circle(pixels, head, round(SKULL / 2 * person.height), 1, -1)
    if person.mask is not None and pixels.size:
        shift = np.column_stack([np.eye(2), person.mask.box[:2] - corner])
        masked = cv2.warpAffine(person.mask.pixels(), shift, pixels.shape[::-1])
        pixels = masked if person.joints is None else masked & pixels
    return pixels > 0


def outlines(people: list[Person], rows: slice, columns: slice) -> np.ndarray:
    """Bool: their masks, or else their figures, with a halo."""
    pixels = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
    for person in people if pixels.size else ():
        own = body(replace(person, joints=None) if person.mask else person, rows, columns)
        halo = np.ones((2 * round(HALO * person.height) + 1,) * 2, np.uint8)
        pixels |= cv2.dilate(own.view(np.uint8), halo)
    return pixels > 0


def face(person: Person, rows: slice, columns: slice) -> np.ndarray:
    centre, radius = head_disc(person)
    y, x = np.ogrid[rows, columns]
    return np.hypot(x + 0.5 - centre[0], y + 0.5 - centre[1]) <= 0.55 * radius


def split(inside: np.ndarray, count: int) -> list[Part]:
    """Equal stretches of the longer side, since people also lie down."""
    y, x = np.nonzero(inside)
    if len(y) < MIN_PIXELS:
        return []
    along = y if np.ptp(y) >= np.ptp(x) else x
    count = min(count, len(y) // (2 * MIN_PIXELS) or 1)
    number = (along - along.min()) * count // (np.ptp(along) + 1)
    chosen = (number == own for own in range(count))
    return [(y[part], x[part]) for part in chosen if part.sum() >= MIN_PIXELS]
