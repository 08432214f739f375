"""How someone looked when they were last seen, to tell whether they are still there."""

from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.tracking import overlap
from gaitprivacy.vision.background import difference
from gaitprivacy.vision.flat import draw_flat
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.reel import Reel
from gaitprivacy.vision.regions import paint_box

SIDE = 32  # pixels on a template's longer side
SAME_LEVELS, SAME_SHARE = 20, 0.85  # of a place that looks the same
ALIKE_LEVELS, ALIKE_SHARE = 30, 0.55  # of someone who has moved their limbs
MIN_SHOWN = 0.3  # of someone; with less, they are hidden


class Match(NamedTuple):
    box: np.ndarray
    is_same: bool


class Template:
    def __init__(self, reel: Reel, frame: int, person: Person) -> None:
        self.reel = reel
        sides = np.maximum(person.box[2:] - person.box[:2], 1)
        self.size = (sides * min(SIDE / sides.max(), 1 / reel.shrink)).round().clip(3).astype(int)
        self.picture = self._patch(frame, person.box, 0)
        own = np.zeros(self.picture.shape[:2], np.uint8)
        if person.mask and not person.doubt:
            own[self._within(person.mask, person.box)] = 255
        elif person.joints is not None:
            pixel = self._pixel(person.box)
            joints = (person.joints[:, :2] - person.box[:2]) / pixel
            draw_flat(own, joints, person.height / pixel.mean())
        self.body = own > 127 if own.mean() > 25 else np.ones(own.shape, bool)

    def is_same(self, frame: int, box: np.ndarray, in_front: np.ndarray) -> bool | None:
        """Whether the box looks as it did, but for the [N, 4] boxes in front. None if those, or
        the picture's edge, hide too much."""
        shown, hidden = np.zeros((2, *self.body.shape), np.uint8)
        in_front = in_front[overlap(box[None], in_front)[0] > 0]
        boxes = np.vstack([[0, 0, *self.reel.shape[1::-1]], in_front]) - np.tile(box[:2], 2)
        for row, own in enumerate(boxes / np.tile(self._pixel(box), 2)):
            paint_box(hidden if row else shown, own, 0)
        seen = shown > hidden
        if seen[self.body].mean() < MIN_SHOWN:
            return None
        same = difference(self._patch(frame, box, 0), self.picture) < SAME_LEVELS
        return bool(min(same[seen & self.body].mean(), same[seen].mean()) >= SAME_SHARE)

    def find(self, frame: int, box: np.ndarray, distance: float) -> Match | None:
        """Where they are within that many pixels of the box, if anything there is like them."""
        reach = int(np.clip(distance / self._pixel(box).min(), 2, SIDE))
        area = self._patch(frame, box, reach)
        errors = cv2.matchTemplate(area, self.picture, cv2.TM_SQDIFF, mask=self.body.view(np.uint8))
        x, y = cv2.minMaxLoc(errors)[2]
        levels = difference(area[y : y + self.size[1], x : x + self.size[0]], self.picture)
        if (levels[self.body] < ALIKE_LEVELS).mean() < ALIKE_SHARE:
            return None
        shift = (np.array([x, y]) - reach) * self._pixel(box)
        return Match(box + np.tile(shift, 2), bool((levels < SAME_LEVELS).mean() >= SAME_SHARE))

    def share_under(self, masks: list[Mask], box: np.ndarray) -> float:
        """Of their body, if it is in that box."""
        under = np.zeros_like(self.body)
        for mask in masks:
            under |= self._within(mask, box)
        return float(under[self.body].mean())

    def _pixel(self, box: np.ndarray) -> np.ndarray:
        return np.maximum(box[2:] - box[:2], 1) / self.size

    def _within(self, mask: Mask, box: np.ndarray) -> np.ndarray:
        scale = 1 / self._pixel(box)
        matrix = np.column_stack([np.diag(scale), (mask.box[:2] - box[:2] + 0.5) * scale - 0.5])
        return cv2.warpAffine(mask.pixels(), matrix, self.size.tolist()) > 0

    def _patch(self, frame: int, box: np.ndarray, reach: int) -> np.ndarray:
        """The box at the template's size, with `reach` more such pixels on each side."""
        pixel, size = self._pixel(box) / self.reel.shrink, self.size + 2 * reach
        fine = int(np.clip(pixel.max(), 1, 4))  # samples a side that make one pixel
        corner = box[:2] / self.reel.shrink - reach * pixel + pixel / fine / 2 - 0.5
        patch = cv2.warpAffine(
            self.reel[frame],
            np.column_stack([np.diag(pixel / fine), corner]),
            (size * fine).tolist(),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return cv2.resize(patch, size.tolist(), interpolation=cv2.INTER_AREA)
