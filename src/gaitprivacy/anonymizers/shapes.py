"""Applies a method on silhouettes. In a video, each person is erased and drawn as the new shape."""

from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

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
from gaitprivacy.vision.outlines import FADE, faded
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import window
from gaitprivacy.vision.stand_ins import people_tracks, stiff_pose

DARK, LIGHT = 30, 225

Seen = tuple[float, bytes]  # a silhouette's time and box, which tell whose it is in any chunk


class _Handover(NamedTuple):
    """How one person goes on into the next chunk, without a jump."""

    random: np.random.Generator  # as it was at their start, so that they keep their target
    pictures: dict[Seen, np.ndarray]  # of that chunk's first frames


def reshaped(method: SilhouetteAnonymizer, footage: Footage) -> Iterator[np.ndarray]:
    handovers: list[_Handover] = footage.carried.get("shapes", [])
    for chunk, frame, image in footage.erased():
        if frame == chunk.own.start:
            shapes, handovers = _protect(chunk, method, footage, handovers)
            footage.carried["shapes"] = handovers
            grey = _contrast(image)
        for shape in shapes[frame]:
            _draw(image, shape, grey)
        yield image


def protected_silhouettes(
    method: SilhouetteAnonymizer, clip: SilhouetteClip, target: Silhouettes | None, setup: Setup
) -> SilhouetteClip:
    if not len(clip.frame):
        return clip
    random = own_random(method.seed, clip.pictures)
    return replace(clip, pictures=_protected(method, clip.walk(), target, random, setup))


def _protected(
    method: SilhouetteAnonymizer,
    source: Silhouettes,
    target: Silhouettes | None,
    random: np.random.Generator,
    setup: Setup,
) -> np.ndarray:
    result = invoke(method, source, target, deepcopy(random), setup)
    return checked_silhouettes(method, result, source.frames)


def _protect(
    chunk: Chunk, method: SilhouetteAnonymizer, footage: Footage, earlier: list[_Handover]
) -> tuple[dict[int, list[Aligned]], list[_Handover]]:
    shapes, handovers = defaultdict(list), []
    for frames, people in people_tracks(chunk.people, chunk.times):
        track = dict(zip(frames, people, strict=True))
        found = {
            frame: aligned
            for frame, person in track.items()
            if chunk.own.start <= frame < chunk.own.stop + FADE
            and not person.doubt
            and person.mask
            and (aligned := align_mask(person.mask, chunk.shape[1]))
        }
        if own := sum(frame in chunk.own for frame in found):
            pictures, boxes = map(np.stack, zip(*found.values(), strict=True))
            source = Silhouettes(pictures, chunk.times[list(found)], boxes)
            protected, handover = _continued(method, source, footage, earlier, own)
            found = dict(zip(found, map(Aligned, protected, boxes), strict=True))
            handovers.append(handover)
        for frame in filter(chunk.own.__contains__, track):
            shapes[frame].append(found[frame] if frame in found else _stand_in(track[frame]))
    return shapes, handovers


def _continued(
    method: SilhouetteAnonymizer,
    source: Silhouettes,
    footage: Footage,
    earlier: list[_Handover],
    own: int,
) -> tuple[np.ndarray, _Handover]:
    """The frames after the first `own` are the next chunk's."""
    seen = [(time, box.tobytes()) for time, box in zip(source.times, source.boxes, strict=True)]
    fresh = _Handover(own_random(method.seed, source.frames), {})
    random, old = next((each for each in earlier if each.pictures.keys() & seen[:FADE]), fresh)
    pictures = _protected(method, source, footage.target, random, footage.setup).copy()
    if rows := [row for row, key in enumerate(seen) if key in old]:
        before = np.stack([old[seen[row]] for row in rows])
        pictures[rows] = 255 * faded(before > 127, pictures[rows] > 127)
    return pictures, _Handover(random, dict(zip(seen[own:], pictures[own:], strict=True)))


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
