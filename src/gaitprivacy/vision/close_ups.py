"""A post or a bag scores as high as a distant person, until both are seen from nearby."""

import cv2
import numpy as np

from gaitprivacy.data.tracking import overlap
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import window
from gaitprivacy.vision.views import Finder, Looker, Zoomed

SIDE, HEIGHT = 192, 112  # pixels of a close-up, and of the person in it
UPRIGHT, ALL_WAYS = (0,), tuple(range(0, 360, 30))  # degrees
# The least scores. The best of twelve turns is higher by chance alone.
CONFIRMED, CONFIRMED_TURNED = 0.3, 0.6


def confirmed(
    looker: Looker, find: Finder, image: np.ndarray, box: np.ndarray, tilts: tuple[int, ...]
) -> Person | None:
    """Whoever is in the box, as seen in the tilt that suits them best."""
    centre, length = (box[:2] + box[2:]) / 2, max(*(box[2:] - box[:2]), 8)
    source = Zoomed.of(image, window(box, length, image.shape), min(HEIGHT / length, 1))
    middle, views = (centre - source.corner) * source.zoom, []
    for tilt in tilts:
        view = cv2.getRotationMatrix2D(middle.tolist(), tilt, HEIGHT / length / source.zoom)
        view[:, 2] += SIDE / 2 - middle
        views.append(np.vstack([view, [0, 0, 1]]))
    found = [
        own
        for own in find(source, views, (SIDE, SIDE))
        if overlap(box[None], own.person.box[None]) > 0.3
        and own.score >= (CONFIRMED_TURNED if tilts[own.view] else CONFIRMED)
    ]
    if not found:
        return None
    best = max(found, key=lambda own: own.score)
    return looker.posed(best, source, views[best.view], (SIDE, SIDE))
