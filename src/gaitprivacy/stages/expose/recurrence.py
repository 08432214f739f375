"""Carries a mask from a key frame to the frames around it, as far as its pixels recur."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.tracking import overlap
from gaitprivacy.stages.expose.placement import resized
from gaitprivacy.vision.people import Person, boxes_of
from gaitprivacy.vision.regions import window

SIDE = 48  # pixels to which a larger person is shrunk
SAME_PERSON = 0.5  # overlap of boxes
# Correlations with the key frame. People turn, so less will do if they look as a moment ago.
ALIKE, RELATED, AS_BEFORE = 0.6, 0.3, 0.65
MAX_SHADE = 18  # levels by which their mean and their spread may change
MAX_LAPSES = 3  # frames, for which a stride or a passer-by may change them


def follow(
    mask: Mask, greys: list[np.ndarray], key: int, people: list[list[Person]]
) -> Iterator[Mask]:
    """If it is one of the known `people`, it goes with them for as long as they are known."""
    box = np.array(mask.box)
    sides, look = box[2:] - box[:2], _Look(mask, greys[key])
    limit = greys[key].shape[::-1] - sides
    is_known = _nearest(box, people[key], SAME_PERSON) is not None
    yield replace(mask, frame=key)
    for frames in (range(key + 1, len(greys)), range(key - 1, -1, -1)) if look.pixels.any() else ():
        place, speed, lapses, recent = box[:2], np.zeros(2, int), 0, look.template
        for frame in frames:
            expected = np.concatenate([place + speed, place + speed + sides])
            theirs = _nearest(expected, people[frame], 0.3) if is_known else None
            if theirs is None:
                moved = look.find(greys[frame], expected, recent)
            else:
                moved = (theirs[:2] + theirs[2:] - sides) / 2
            if moved is None:
                if (lapses := lapses + 1) > MAX_LAPSES:
                    break
                place = place + speed
                continue
            moved = moved.round().clip(0, limit).astype(int)
            place, speed = moved, moved - place
            left, top, right, bottom = now = np.concatenate([place, place + sides]).tolist()
            recent = look.small(greys[frame][top:bottom, left:right])
            if theirs is None or overlap(np.array([now]), theirs[None]) >= SAME_PERSON:
                yield replace(mask, frame=frame, box=(left, top, right, bottom))


def _nearest(box: np.ndarray, people: list[Person], least: float) -> np.ndarray | None:
    shares = overlap(box[None], boxes_of(people))[0]
    return people[shares.argmax()].box if shares.max(initial=0) >= least else None


class _Look:
    """Of a mask's pixels in the key frame."""

    def __init__(self, mask: Mask, grey: np.ndarray) -> None:
        box = np.array(mask.box)
        self.sides = box[2:] - box[:2]
        self.scale = min(SIDE / self.sides.max(), 1)
        self.template = self.small(grey[window(box, 0, grey.shape)])
        self.pixels = cv2.dilate(self.small(mask.pixels()), np.ones((3, 3), np.uint8))

    def small(self, image: np.ndarray) -> np.ndarray:
        size = (np.array(image.shape[::-1]) * self.scale).round().clip(1).astype(int)
        return resized(image, size.tolist())

    def find(self, grey: np.ndarray, expected: np.ndarray, recent: np.ndarray) -> np.ndarray | None:
        """[2] the corner of their box, near the `expected` one."""
        rows, columns = window(expected, 0.15 * self.sides.max() + 10, grey.shape)
        if (np.array(grey[rows, columns].shape[::-1]) < self.sides).any():
            return None
        area = self.small(grey[rows, columns])
        scores, least = self._scores(area, self.template), ALIKE
        if scores.max() < ALIKE:
            scores, least = self._scores(area, recent) * (scores >= RELATED), AS_BEFORE
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        # A correlation is blind to shades, and would follow a person onto the ground.
        there = area[y : y + len(recent), x : x + recent.shape[1]]
        shades = [np.ravel(cv2.meanStdDev(own, mask=self.pixels)) for own in (self.template, there)]
        if best < least or np.ptp(shades, axis=0).max() > MAX_SHADE:
            return None
        return np.add(np.divide((x, y), self.scale), (columns.start, rows.start))

    def _scores(self, area: np.ndarray, template: np.ndarray) -> np.ndarray:
        scores = cv2.matchTemplate(area, template, cv2.TM_CCOEFF_NORMED, mask=self.pixels)
        return np.nan_to_num(scores, posinf=0, neginf=0)
