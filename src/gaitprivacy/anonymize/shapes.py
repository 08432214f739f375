"""Draws each track's protected silhouettes back into the frames."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import cv2
import numpy as np

from gaitprivacy.anonymize.randomness import own_random
from gaitprivacy.formats.silhouettes import align_mask
from gaitprivacy.people import tracks_of
from gaitprivacy.regions import window
from gaitprivacy.silhouettes import SIZE, Aligned, Silhouettes

if TYPE_CHECKING:
    from gaitprivacy.anonymize.footage import Footage
    from gaitprivacy.anonymize.reshape import Reshape
    from gaitprivacy.anonymize.stretches import Stretch

DARK, LIGHT = 30, 225


def reshaped(footage: Footage, method: Reshape) -> Iterator[np.ndarray]:
    for stretch, frame, image in footage.erased():
        if frame == stretch.own.start:
            shapes, grey = _protect(stretch, method, footage), _contrast(stretch.scene)
        for shape in shapes[frame]:
            _draw(image, shape, grey)
        yield image


def _protect(stretch: Stretch, method: Reshape, footage: Footage) -> dict[int, list[Aligned]]:
    shapes = defaultdict(list)
    for frames, people in tracks_of(stretch.people, lambda person: not person.doubt):
        found = {
            frame: aligned
            for frame, person in zip(frames, people, strict=True)
            if frame in stretch.own
            and person.mask
            and (aligned := align_mask(person.mask, stretch.shape[1]))
        }
        if found:
            pictures, boxes = map(np.stack, zip(*found.values(), strict=True))
            source = Silhouettes(pictures, stretch.times[list(found)], boxes)
            random = own_random(method.seed, pictures)
            protected = method.protect(source, footage.target, random, footage.setup)
            for frame, picture, box in zip(found, protected, boxes, strict=True):
                shapes[frame].append(Aligned(picture, box))
    return shapes


def _contrast(scene: np.ndarray) -> int:
    return DARK if scene.mean() > 80 else LIGHT


def _draw(image: np.ndarray, shape: Aligned, grey: int) -> None:
    rows, columns = window(shape.box, 0, image.shape)
    patch = image[rows, columns]
    if patch.size:
        step = (shape.box[2:] - shape.box[:2]) / SIZE
        corner = shape.box[:2] - [columns.start, rows.start] + (step - 1) / 2
        placed = cv2.warpAffine(shape.frame, np.c_[np.diag(step), corner], patch.shape[1::-1])
        patch[placed > 127] = grey
