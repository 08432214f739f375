"""Draws a shot from its description and its empty scene. It is given nothing else."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import cv2
import numpy as np

from gaitprivacy.anonymizers.retarget.backdrop import lit
from gaitprivacy.anonymizers.retarget.cycle import common_gait
from gaitprivacy.anonymizers.retarget.description import Description, Light, Thing, Visit
from gaitprivacy.anonymizers.retarget.motion import Body, Motion
from gaitprivacy.core.skeleton import HIPS, WRISTS
from gaitprivacy.vision.floor import NEAREST, STATURE, Floor
from gaitprivacy.vision.solid import CUBE, DEEP, NEUTRAL, Look, axes_of, draw_shadow, draw_solid

BLOCK = 64  # frames whose movement is worked out at once
# One box stands for whatever is carried: right, ahead and up from the wrists, in body heights.
LOAD = CUBE * (0.19, 0.14, 0.12) + (0, 0.02, 0.03)
# Gear hides what detectors know a person by. Bare arms, boots and bulky, creased clothes make up.
WORKER = Look(
    shoes=(70, 110, 150), long_sleeves=False, trunk=1.09, arms=1.18, legs=1.18, creases=0.1
)
THING, RIM = (150, 150, 150), (0, 170, 255)


def draw(description: Description, scene: np.ndarray) -> Iterator[np.ndarray]:
    """Yields a BGR image for each of the description's times."""
    times, floor, visits = description.times, description.floor, description.visits
    spans = np.reshape([visit.frames(times) for visit in visits], (-1, 2))
    lasts = np.reshape([thing.times[[0, -1]] for thing in description.things], (-1, 2))
    motions: dict[int, Motion] = {}
    gains, backdrop = np.zeros(0), scene
    for first in range(0, len(times), BLOCK):
        block = times[first : first + BLOCK]
        present = np.flatnonzero((spans[:, 0] < first + BLOCK) & (spans[:, 1] > first)).tolist()
        motions = {
            own: motions.get(own)
            or Motion(visits[own], description.gaits.get(visits[own].gait, common_gait()))
            for own in present
        }
        bodies = {own: motion.at(block) for own, motion in motions.items()}
        is_near = (lasts[:, 0] <= block[-1]) & (lasts[:, 1] >= block[0])
        things = list(compress(description.things, is_near))
        for row, time in enumerate(block):
            if description.light:
                now = _gains_at(description.light, time)
                if not np.array_equal(now, gains):
                    gains, backdrop = now, lit(scene, now)
            image = backdrop.copy()
            shown = [
                (visits[own], Body(*(part[row] for part in body)))
                for own, body in bodies.items()
                if spans[own, 0] <= first + row < spans[own, 1]
            ]
            for thing in things:
                _draw_thing(image, thing, time)
            for _, body in shown:
                if floor.depths(body.places).min() > NEAREST:
                    draw_shadow(image, body.places, body.heights, floor.pixels, DEEP)
            for visit, body in sorted(shown, key=lambda own: -abs(own[1].places[HIPS].mean())):
                _draw_figure(image, visit, body, floor)
            if description.views is not None:
                image = cv2.warpPerspective(
                    image,
                    description.views[first + row],
                    description.picture,
                    flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                    borderMode=cv2.BORDER_REPLICATE,
                )
            yield image


def _gains_at(light: Light, time: float) -> np.ndarray:
    """In steps too small to see, so that the scene is rarely lit anew."""
    place = np.interp(time, light.times, np.arange(len(light.times)))
    before, after = light.gains[int(place)], light.gains[int(np.ceil(place))]
    return (before + place % 1 * (after - before)).round(2)


def _draw_figure(image: np.ndarray, visit: Visit, body: Body, floor: Floor) -> None:
    pixels, depths = (
        floor.pixels(body.places, body.heights),
        floor.depths(body.places, body.heights),
    )
    if depths.min() > NEAREST:
        scale = floor.fy / depths[HIPS].mean()
        # Off the optical axis, a body is seen along a slanting ray.
        ranges = np.hypot(abs(body.places), body.heights - floor.elevation)
        points = np.c_[pixels.real, pixels.imag, scale * (ranges - ranges.mean())]
        height = scale * STATURE
        load = points[WRISTS].mean(0) + height * LOAD @ axes_of(points) if body.carries else None
        draw_solid(image, points, height, _look(visit), load)


def _look(visit: Visit) -> Look:
    in_gear = visit.helmet or visit.vest
    return replace(WORKER, helmet=visit.helmet, vest=visit.vest) if in_gear else NEUTRAL


def _draw_thing(image: np.ndarray, thing: Thing, time: float) -> None:
    """Figures show through it, and in front of it: a box says nothing of what it hides."""
    if thing.times[0] <= time <= thing.times[-1]:
        box = np.array([np.interp(time, thing.times, side) for side in thing.boxes.T])
        left, top, right, bottom = box.round().clip(0).astype(int).tolist()
        window = image[top:bottom, left:right]
        window[:] = window // 2 + np.array(THING, np.uint8) // 2
        cv2.rectangle(image, (left, top), (right, bottom), RIM, max(len(image) // 300, 1))
