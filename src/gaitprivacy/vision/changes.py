"""Where each frame of a shot differs from its empty scene, at the reel's working size."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.vision.background import difference, filled, free_median, lit_as
from gaitprivacy.vision.canvas import Canvas
from gaitprivacy.vision.cover import around_people, covered
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.reel import Reel

CHANGE = 20  # levels by which a person differs from the scene
MAX_RESTLESS = (
    0.25  # of the picture's parts, away from people, under a camera that was followed well
)
MIN_AGREEMENT = 0.7  # of the samples; where fewer show the scene, it may be a crowd's colour
MIN_GHOST = 30  # pixels
GHOST_EDGES = 1.3  # times as strong in the scene as in the frame
SPECK = np.ones((2, 2), np.uint8)
_NEAR = np.ones((3, 3), np.uint8)
_THIN = np.ones((7, 3), np.uint8)  # a tape or a twig in the wind does not fill this


def without_specks(mask: np.ndarray) -> np.ndarray:
    return cv2.dilate(cv2.erode(mask.view(np.uint8), SPECK), SPECK, anchor=(0, 0))


class _Reference(NamedTuple):
    scene: np.ndarray
    allowed: np.ndarray  # [h, w] levels by which each pixel may be off
    unsure: np.ndarray  # [h, w] 255 or 0


class Changes:
    def __init__(self, reel: Reel, canvas: Canvas, people: list[list[Person]]) -> None:
        self.reel, self.canvas, self.people = reel, canvas, people
        self.size = reel[canvas.samples[0]].shape

    def levels(self, frame: int) -> np.ndarray:
        """[h, w] uint8, less what noise or a slight shift explain. It is 0 where the scene was
        never seen, and 255 where it cannot be told from what passes through it."""
        levels = self._differences(frame)
        if self.noise:
            levels = np.maximum(levels, np.uint8(self.noise)) - np.uint8(self.noise)
        return cv2.max(levels, self.canvas.view(self._reference.unsure, frame, self.size))

    @cached_property
    def noise(self) -> int:
        """The levels that a change needs beyond the usual ones, as at night."""
        usual = [
            np.percentile(self._differences(f)[::7, ::7], 40) for f in self.canvas.samples[::4]
        ]
        return int(np.clip(4 * np.median(usual) - CHANGE, 0, CHANGE))

    def _differences(self, frame: int) -> np.ndarray:
        scene, allowed = (self.canvas.view(own, frame, self.size) for own in self._reference[:2])
        image = self.reel[frame]
        return cv2.subtract(difference(image, lit_as(scene, image)), allowed)

    def known(self, frame: int) -> np.ndarray:
        """[h, w] whether the scene was ever seen there."""
        return self.canvas.view(self._reference.allowed, frame, self.size) < 255

    def covered(self, people: list[Person]) -> np.ndarray:
        return cv2.resize(covered(people, "body", self.reel.shape), self.size[1::-1])

    @cached_property
    def is_registered(self) -> bool:
        """A camera that travels makes every near thing move against the far ones."""
        if self.canvas.is_fixed:
            return True
        changes = [
            without_specks((self._differences(frame) >= CHANGE) & (self._boxes(frame) == 0))
            for frame in self.canvas.samples[::2]
        ]
        # Someone who was missed is compact, while a shifted picture changes at all of its edges.
        cells = [cv2.resize(own * 255, (8, 8), interpolation=cv2.INTER_AREA) > 5 for own in changes]
        return bool(np.median(np.mean(cells, axis=(1, 2))) <= MAX_RESTLESS)

    @cached_property
    def _reference(self) -> _Reference:
        frames, onto = self.canvas.samples, self.canvas.onto
        images = [onto(self.reel[frame], frame) for frame in frames]
        boxes = [onto(self._boxes(frame), frame, outside=1) for frame in frames]
        # In a crowd, much is seen only between the limbs and at the corners of boxes.
        is_crowded = np.minimum.reduce(boxes)
        if any(
            self.canvas.view(is_crowded, frame, self.size).any()
            for frame in frames[:: len(frames) - 1 or 1]
        ):
            bodies = (onto(self.covered(self.people[frame]), frame, outside=1) for frame in frames)
            boxes = [
                np.where(is_crowded, body, box) for body, box in zip(bodies, boxes, strict=True)
            ]
        scene, free = free_median(zip(images, boxes, strict=True))
        scene = filled(scene, free == 0)
        allowed = _edges(scene) // (6 if self.canvas.is_fixed else 2)
        changes = [
            (cv2.subtract(difference(image, lit_as(scene, image)), allowed) >= CHANGE) & (own == 0)
            for image, own in zip(images, boxes, strict=True)
        ]
        others = np.sum(changes, axis=0, dtype=np.uint8)
        floor, votes = _under_ghosts(scene, images, changes)
        # A passer-by who is mistaken for a ghost is there only briefly, and among others.
        is_ghost = without_specks((votes >= 2) & (votes >= MIN_AGREEMENT * others))
        scene = cv2.copyTo(floor, is_ghost, scene)
        is_unsure = (others > np.maximum((1 - MIN_AGREEMENT) * free, 2)) & (is_ghost == 0)
        allowed = np.where(free == 0, np.uint8(255), cv2.min(allowed, _edges(scene)))
        unsure = cv2.morphologyEx(is_unsure * np.uint8(255), cv2.MORPH_OPEN, _THIN)
        return _Reference(scene, allowed, unsure)

    def _boxes(self, frame: int) -> np.ndarray:
        return around_people(self.people[frame], self.size, self.reel.shape)


def _under_ghosts(
    scene: np.ndarray, images: list[np.ndarray], changes: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The floor under what the median wrongly holds, and [h, w] how many images show it.

    Whoever lies still and unseen for most of the time is part of the median. The frames without
    them differ from it too, but the outline of that difference is then drawn in the median.
    """
    scene_edges, bare = _edges(scene), []
    for image, changed in zip(images, changes, strict=True):
        joined = cv2.morphologyEx(without_specks(changed), cv2.MORPH_CLOSE, _NEAR)
        outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        outlines = [own for own in outlines if len(own) > 16 and cv2.contourArea(own) >= MIN_GHOST]
        ghosts, edges = np.zeros_like(joined), _edges(image) if outlines else scene_edges
        for outline in outlines:
            x, y = outline[:, 0].T
            if scene_edges[y, x].mean() > GHOST_EDGES * edges[y, x].mean():
                cv2.fillPoly(ghosts, [outline], 1)
        if ghosts.any():
            bare.append((image, 1 - cv2.dilate(ghosts, _NEAR)))
    if not bare:
        return scene, np.zeros(scene.shape[:2], np.uint8)
    floor, _ = free_median(bare)
    agree = [(difference(image, floor) < CHANGE) & (rest == 0) for image, rest in bare]
    return floor, np.sum(agree, axis=0, dtype=np.uint8)


def _edges(image: np.ndarray) -> np.ndarray:
    return difference(cv2.dilate(image, _NEAR), cv2.erode(image, _NEAR))
