"""The pixels to change for one person. When in doubt, it covers more."""

from dataclasses import replace
from typing import Literal, NamedTuple

import cv2
import numpy as np

from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.vision.flat import draw_flat
from gaitprivacy.vision.heads import has_head, head_disc, tilt
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import bounds, paint_box, window

Region = Literal["none", "face", "body", "box"]

# In body heights.
OUTLINE_MARGIN = 0.04
BOX_MARGIN = 0.08

TILTED_HEAD = 0.8  # times wider; a pose model places the head of someone tilted less well

GREY = 128  # for people whom a generator found and did not replace


class Cover(NamedTuple):
    window: tuple[slice, slice]  # rows and columns of the frame; may be empty
    pixels: np.ndarray  # uint8, of the window's size, not 0 where the picture must change


def cover(person: Person, region: Region, shape: tuple[int, ...]) -> Cover:
    if region == "face" and person.is_headless:
        return _blank(np.zeros(4), 0, shape)
    if region == "face" and has_head(person):
        return _face(person, shape)
    if person.doubt and person.mask is not None:
        around = _blank(np.array(person.mask.box), 0, shape)
        around.pixels[:] = 1 if region == "box" else person.mask.pixels()
        return around
    around = _blank(person.box, BOX_MARGIN * person.height, shape)
    if region == "box":
        around.pixels[:] = 1
        return around
    if (
        person.mask is None or person.joints is None
    ):  # one model's word is not enough for an outline
        return convex_cover(person.hull(), max(OUTLINE_MARGIN * person.height, 2), shape)

    rows, columns = around.window
    left, top, right, bottom = np.subtract(person.mask.box, [columns.start, rows.start] * 2)
    around.pixels[top:bottom, left:right] = person.mask.pixels()
    # Masks often lose a hand or a foot that the pose still has.
    joints = person.joints[:, :2] - [columns.start, rows.start]
    draw_flat(around.pixels, joints, person.height)
    distance = cv2.distanceTransform((around.pixels == 0).view(np.uint8), cv2.DIST_L2, 3)
    return Cover(around.window, (distance <= max(OUTLINE_MARGIN * person.height, 2)).view(np.uint8))


def convex_cover(points: np.ndarray, margin: float, shape: tuple[int, ...]) -> Cover:
    """All within `margin` of the convex hull of [N, 2] points."""
    (rows, columns), pixels = around = _blank(bounds(points), margin + 1, shape)
    if pixels.size:
        rim = cv2.convexHull(np.floor(points - [columns.start, rows.start]).astype(np.int32))
        cv2.fillConvexPoly(pixels, rim, 1)
        cv2.polylines(pixels, [rim], True, 1, max(round(2 * margin), 1))
    return around


def covered(people: list[Person], region: Region, shape: tuple[int, ...]) -> np.ndarray:
    """[H, W] uint8, 1 on everyone's region."""
    mask = np.zeros(shape[:2], np.uint8)
    for person in people:
        window, pixels = cover(person, region, shape)
        mask[window] |= pixels
    return mask


def around_people(
    people: list[Person], size: tuple[int, ...], shape: tuple[int, ...]
) -> np.ndarray:
    """uint8 [*size[:2]], 1 in everyone's box with a margin. Their frame has that `shape`."""
    mask, scale = np.zeros(size[:2], np.uint8), size[1] / shape[1]
    for person in people:
        paint_box(mask, box_around(person) * scale, 1)
    return mask


def box_around(person: Person) -> np.ndarray:
    """[4] with all that is covered of them."""
    if person.doubt and person.mask:
        return np.array(person.mask.box, float)
    return person.box + BOX_MARGIN * person.height * np.array([-1, -1, 1, 1])


def as_part(person: Person, shape: tuple[int, ...]) -> Person:
    """To be covered as before, but no longer counted as someone of their own."""
    (rows, columns), pixels = cover(person, "body", shape)
    return replace(person, mask=Mask.pack(0, columns.start, rows.start, 0, pixels), doubt="part")


def _face(person: Person, shape: tuple[int, ...]) -> Cover:
    centre, radius = head_disc(person)
    radius = radius * (1 + TILTED_HEAD * tilt(person)) + person.sway / 2
    head = _blank(np.tile(centre, 2), radius, shape)
    y, x = np.ogrid[head.window]
    head.pixels[:] = np.hypot(x + 0.5 - centre[0], y + 0.5 - centre[1]) <= radius
    return head


def _blank(box: np.ndarray, margin: float, shape: tuple[int, ...]) -> Cover:
    rows, columns = window(box, margin, shape)
    size = rows.stop - rows.start, columns.stop - columns.start
    return Cover((rows, columns), np.zeros(size, np.uint8))
