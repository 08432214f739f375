"""Applies a method on silhouettes. In a video, each person is erased and drawn as the new shape."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from gaitprivacy.anonymizers.base import Setup, own_random
from gaitprivacy.anonymizers.checks import checked_silhouettes
from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.data.formats.silhouettes import SilhouetteClip, align_mask
from gaitprivacy.data.silhouettes import SIZE, Aligned, Silhouettes
from gaitprivacy.study.settings.anonymizers import SilhouetteAnonymizer
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.vision.chunks import Chunk
from gaitprivacy.vision.flat import draw_flat
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import window
from gaitprivacy.vision.stand_ins import people_tracks, stiff_pose

DARK, LIGHT = 30, 225


def reshaped(method: SilhouetteAnonymizer, footage: Footage) -> Iterator[np.ndarray]:
    for chunk, frame, image in footage.erased():
        if frame == chunk.own.start:
            shapes, grey = _protect(chunk, method, footage), _contrast(image)
        for shape in shapes[frame]:
            _draw(image, shape, grey)
        yield image


def protected_silhouettes(
    method: SilhouetteAnonymizer, clip: SilhouetteClip, target: Silhouettes | None, setup: Setup
) -> SilhouetteClip:
    if not len(clip.frame):
        return clip
    return replace(clip, pictures=_protected(method, clip.walk(), target, setup))


def _protected(
    method: SilhouetteAnonymizer, source: Silhouettes, target: Silhouettes | None, setup: Setup
) -> np.ndarray:
    result = invoke(method, source, target, own_random(method.seed, source.frames), setup)
    return checked_silhouettes(method, result, source.frames)


def _protect(
    chunk: Chunk, method: SilhouetteAnonymizer, footage: Footage
) -> dict[int, list[Aligned]]:
    shapes = defaultdict(list)
    for frames, people in people_tracks(chunk.people, chunk.times):
        own = {f: person for f, person in zip(frames, people, strict=True) if f in chunk.own}
        found = {
            frame: aligned
            for frame, person in own.items()
            if not person.doubt
            and person.mask
            and (aligned := align_mask(person.mask, chunk.shape[1]))
        }
        if found:
            pictures, boxes = map(np.stack, zip(*found.values(), strict=True))
            source = Silhouettes(pictures, chunk.times[list(found)], boxes)
            protected = _protected(method, source, footage.target, footage.setup)
            found = dict(zip(found, map(Aligned, protected, boxes), strict=True))
        for frame, person in own.items():
            shapes[frame].append(found[frame] if frame in found else _stand_in(person))
    return shapes


def _stand_in(person: Person) -> Aligned:
    """A stiff figure, for a frame in which they have no silhouette."""
    side = max(*(person.box[2:] - person.box[:2]), 1)
    box = np.tile((person.box[:2] + person.box[2:]) / 2, 2) + side * np.array(
        [-0.6, -0.6, 0.6, 0.6]
    )
    picture, scale = np.zeros((SIZE, SIZE), np.uint8), SIZE / (1.2 * side)
    draw_flat(picture, (stiff_pose(person)[:, :2] - box[:2]) * scale, side * scale)
    return Aligned(picture, box)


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
