"""Draws the shaded, solid figure.

Its parts are tubes through rings, whose facets are lit and then painted from far to near. Points
are x, y and depth, all in pixels. Sizes are shares of the figure's height.
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.core.skeleton import (
    EARS,
    HIPS,
    LEFT_ARM,
    LEFT_LEG,
    RIGHT_ARM,
    RIGHT_LEG,
    SHOULDERS,
)

# Blue, green and red.
SHIRT, TROUSERS, BELT, SHOES = (150, 98, 62), (74, 62, 56), (30, 30, 34), (38, 38, 42)
SKIN, HAIR, EYES = (132, 160, 208), (34, 42, 56), (70, 84, 116)
HELMET, VEST, TAPE, CARDBOARD = (20, 205, 250), (30, 240, 215), (225, 225, 225), (90, 145, 190)
LIGHT = np.array([-0.45, -0.7, -0.55])  # towards it: from above, and the camera's left
AMBIENT = 0.42
SHADOW = 0.45  # how much darker the floor is right under the figure
REACH = 20_000  # pixels; beyond this, OpenCV's fixed-point arithmetic may overflow
SHIFT = 4  # fractional bits of OpenCV's positions

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Outfit:
    helmet: bool = False
    vest: bool = False
    load: bool = False


class _Ring(NamedTuple):
    centre: np.ndarray  # [anchors] weights
    frame: int  # the anchor that gives its direction
    wide: float  # half its size, from side to side
    deep: float  # and from back to front
    colours: tuple[Colour, Colour] | None  # of the front and the back, as far as the next ring


# The anchors are the 19 points, and then these directions, each as long as the figure is high.
RIGHT, AHEAD, UP, CROWN = range(19, 23)
BONES = [
    pair
    for limb in (LEFT_ARM, RIGHT_ARM, [*LEFT_LEG, 17], [*RIGHT_LEG, 18])
    for pair in pairwise(limb)
]
FIRST_BONE = 23
_ANCHORS = np.eye(FIRST_BONE + len(BONES))


def draw_solid(image: np.ndarray, points: np.ndarray, height: float, outfit: Outfit) -> None:
    """Draws in place, on a BGR image. `points` are [19, 3]: the 17 joints, and then the toes."""
    if not (1 < height < REACH and (abs(points) < REACH).all()):
        return
    corners, shades = _facets(
        points, height, outfit, 8 if height < 70 else 14 if height < 250 else 24
    )
    low = np.maximum(np.floor(corners.min((0, 1))) - 1, 0).astype(int)
    high = np.minimum(np.ceil(corners.max((0, 1))) + 2, image.shape[1::-1]).astype(int)
    if (high <= low).any():
        return
    zoom = 3 if height < 100 else 2 if height < 400 else 1  # against jagged edges
    size = (high - low).tolist()
    patch = np.zeros((zoom * size[1], zoom * size[0], 4), np.uint8)
    fixed = np.rint(((corners - low + 0.5) * zoom - 0.5) * (1 << SHIFT)).astype(np.int32)
    for facet, shade in zip(fixed, np.c_[shades, np.full(len(shades), 255)].tolist(), strict=True):
        cv2.fillConvexPoly(patch, facet, shade, cv2.LINE_8, SHIFT)
    patch = cv2.GaussianBlur(cv2.resize(patch, size, interpolation=cv2.INTER_AREA), (3, 3), 0.55)
    window = image[low[1] : high[1], low[0] : high[0]]
    clear = cv2.cvtColor(255 - patch[..., 3], cv2.COLOR_GRAY2BGR)
    behind = cv2.multiply(window, clear, scale=1 / 255)
    window[:] = cv2.add(behind, cv2.cvtColor(patch, cv2.COLOR_BGRA2BGR))


def draw_shadow(image: np.ndarray, spots: np.ndarray, weights: np.ndarray) -> None:
    """Darkens soft spots in place. Each of [N, 3] has a centre and two radii, as complex pixels."""
    reach = 2.5 * np.column_stack([np.hypot(*own[:, 1:].T) for own in (spots.real, spots.imag)])
    centres = np.c_[spots[:, 0].real, spots[:, 0].imag]
    low = np.maximum((centres - reach).min(0), 0).astype(int)
    high = np.minimum((centres + reach).max(0) + 1, image.shape[1::-1]).astype(int)
    if (high <= low).any():
        return
    x, y = (low[axis] + (np.arange(24) + 0.5) / 24 * (high - low)[axis] - 0.5 for axis in (0, 1))
    centre, first, second = spots.T[..., None, None]
    offsets, area = x + 1j * y[:, None] - centre, (first.conj() * second).imag
    squares = (offsets.conj() * second).imag ** 2 + (offsets.conj() * first).imag ** 2
    dark = (weights[:, None, None] * np.exp(-squares / (area**2 + 1e-9))).sum(0)
    light = np.rint(255 * (1 - SHADOW * np.tanh(dark))).astype(np.uint8)
    light = cv2.cvtColor(cv2.resize(light, (high - low).tolist()), cv2.COLOR_GRAY2BGR)
    window = image[low[1] : high[1], low[0] : high[0]]
    window[:] = cv2.multiply(window, light, scale=1 / 255)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt((vectors**2).sum(-1, keepdims=True)) + 1e-9)


def _facets(
    points: np.ndarray, height: float, outfit: Outfit, sides: int
) -> tuple[np.ndarray, np.ndarray]:
    """Those that face the camera, from far to near: corners [F, 4, 2] and colours [F, 3]."""
    weights, frames, radii, starts, colours = _mesh(outfit, sides)
    chest = points[SHOULDERS].mean(0)
    up = _unit(chest - points[HIPS].mean(0))
    ahead = _unit(np.cross(up, points[[6, 12]].sum(0) - points[[5, 11]].sum(0)))
    right, crown = np.cross(ahead, up), _unit(points[EARS].mean(0) - chest)
    upper, lower = np.transpose(BONES)
    ways = np.vstack([right, ahead, up, crown, _unit(points[lower] - points[upper])])
    centres = weights @ np.vstack([points, height * ways])

    along = ways[frames - RIGHT]
    forth = _unit(np.cross(along, right + 1e-3 * ahead + 1e-4 * up))
    across = np.cross(forth, along)
    rings = centres[:, None] + height * (
        radii[..., :1] * across[:, None] + radii[..., 1:] * forth[:, None]
    )
    turned = np.roll(rings, -1, axis=1)
    quads = np.stack([rings[starts], turned[starts], turned[starts + 1], rings[starts + 1]], 2)
    middles = quads.mean(2)
    normals = _unit(np.cross(quads[:, :, 2] - quads[:, :, 0], quads[:, :, 3] - quads[:, :, 1]))
    outwards = middles - ((centres[starts] + centres[starts + 1]) / 2)[:, None]
    normals *= np.sign((normals * outwards).sum(2, keepdims=True))

    shown = normals[..., 2] < 0.05
    normals, order = normals[shown], np.argsort(-middles[shown][:, 2], kind="stable")
    light = AMBIENT + 0.62 * ((normals @ _unit(LIGHT) + 0.25) / 1.25).clip(0) - 0.14 * normals[:, 2]
    return quads[shown][order, :, :2], (colours[shown] * light[:, None])[order].clip(0, 255)


@cache
def _mesh(outfit: Outfit, sides: int) -> tuple[np.ndarray, ...]:
    """Of R rings: weights [R, anchors], frames [R] and outlines [R, sides, 2]. Of the B bands
    between them: their first rings [B] and their colours [B, sides, 3]."""
    parts = [_trunk(outfit), *_head(outfit), *_limbs()]
    rings = [ring for part in parts for ring in (*part[:-1], part[-1]._replace(colours=None))]
    angles = 2 * np.pi * np.arange(sides) / sides
    outline = np.c_[np.cos(angles), np.sin(angles)]
    radii = [outline * (ring.wide, ring.deep) for ring in rings]
    if outfit.load:
        box = _load()
        turned = np.pi / 4 + np.pi / 2 * (4 * np.arange(sides) // sides)
        square = np.sign(np.c_[np.cos(turned), np.sin(turned)])
        rings, radii = rings + box, radii + [square * (ring.wide, ring.deep) for ring in box]
    is_front = np.sin(angles + np.pi / sides)[:, None] > 0.15
    starts = [index for index, ring in enumerate(rings) if ring.colours]
    colours = [np.where(is_front, *ring.colours) for ring in rings if ring.colours]
    centres, frames = [ring.centre for ring in rings], [ring.frame for ring in rings]
    return tuple(map(np.array, (centres, frames, radii, starts, colours)))


def _trunk(outfit: Outfit) -> list[_Ring]:
    pelvis, chest = _ANCHORS[HIPS].mean(0), _ANCHORS[SHOULDERS].mean(0)
    cloth, tape = (VEST, TAPE) if outfit.vest else (SHIRT, SHIRT)
    rows = [  # how far up, how far ahead, half the width and the depth, and the colour
        (-0.22, -0.004, 0.03, 0.02, TROUSERS),
        (-0.14, -0.008, 0.085, 0.056, TROUSERS),
        (0.0, -0.008, 0.104, 0.069, TROUSERS),
        (0.14, -0.002, 0.097, 0.063, BELT),
        (0.19, 0.0, 0.099, 0.066, cloth),
        (0.33, 0.003, 0.094, 0.064, tape),
        (0.42, 0.004, 0.095, 0.065, cloth),
        (0.56, 0.005, 0.099, 0.069, tape),
        (0.65, 0.006, 0.103, 0.072, cloth),
        (0.82, 0.003, 0.108, 0.069, cloth),
        (0.97, -0.003, 0.113, 0.055, cloth),
        (1.06, -0.006, 0.098, 0.046, SHIRT),
        (1.16, -0.005, 0.036, 0.034, SKIN),
        (1.17, -0.003, 0.03, 0.031, SKIN),
        (1.27, 0.002, 0.028, 0.03, SKIN),
    ]
    return [
        _Ring(pelvis + up * (chest - pelvis) + out * _ANCHORS[AHEAD], UP, wide, deep, (own, own))
        for up, out, wide, deep, own in rows
    ]


def _head(outfit: Outfit) -> list[list[_Ring]]:
    def ring(up: float, out: float, wide: float, deep: float, *colours: Colour) -> _Ring:
        centre = _ANCHORS[EARS].mean(0) + up * _ANCHORS[CROWN] + out * _ANCHORS[AHEAD]
        return _Ring(centre, CROWN, wide, deep, (colours[0], colours[-1]))

    head = [
        ring(-0.064, 0.03, 0.008, 0.008, SKIN),
        ring(-0.054, 0.02, 0.028, 0.034, SKIN),
        ring(-0.03, 0.01, 0.04, 0.049, SKIN),
        ring(-0.012, 0.006, 0.044, 0.055, SKIN, HAIR),
        ring(0.008, 0.004, 0.046, 0.056, EYES, HAIR),
        ring(0.016, 0.004, 0.047, 0.057, SKIN, HAIR),
    ]
    if outfit.helmet:
        top = [(0.028, 0.047, 0.057), (0.029, 0.06, 0.076), (0.036, 0.055, 0.066)]
        top += [(0.06, 0.049, 0.058), (0.079, 0.031, 0.037), (0.087, 0.0, 0.0)]
    else:
        top = [(0.036, 0.048, 0.058), (0.056, 0.04, 0.049), (0.069, 0.023, 0.029), (0.073, 0, 0)]
    head += [ring(up, 0.003, a, b, HELMET if outfit.helmet else HAIR) for up, a, b in top]
    nose = [(-0.02, 0.058, 0.002, 0.002), (-0.014, 0.06, 0.009, 0.011), (0.01, 0.056, 0.003, 0.004)]
    return [head, [ring(*own, SKIN) for own in nose]]


def _limbs() -> list[list[_Ring]]:
    # For each bone: how far along it, the radius, and the colour.
    arm = [(-0.1, 0.006, SHIRT), (-0.03, 0.022, SHIRT), (0.14, 0.032, SHIRT), (0.5, 0.031, SHIRT)]
    arm += [(0.95, 0.026, SHIRT), (1.1, 0.015, SHIRT)]
    forearm = [(-0.1, 0.016, SHIRT), (0.05, 0.026, SHIRT), (0.4, 0.025, SHIRT), (0.88, 0.02, SKIN)]
    forearm += [(0.98, 0.015, SKIN), (1.25, 0.021, SKIN), (1.5, 0.015, SKIN), (1.6, 0.004, SKIN)]
    thigh = [
        (-0.12, 0.035),
        (0.08, 0.052),
        (0.35, 0.051),
        (0.68, 0.043),
        (0.97, 0.036),
        (1.1, 0.02),
    ]
    shank = [(-0.08, 0.024), (0.04, 0.036), (0.33, 0.037), (0.66, 0.03), (0.95, 0.027), (1, 0.02)]
    shoe = [(-0.35, 0.004), (-0.22, 0.023), (0.2, 0.028), (0.8, 0.023), (1.2, 0.015), (1.3, 0.002)]
    legs = [[(*row, TROUSERS) for row in rows] for rows in (thigh, shank)]
    legs.append([(*row, SHOES) for row in shoe])
    parts = []
    for bone, rows in enumerate([arm, forearm, arm, forearm, *legs, *legs]):
        start, end = _ANCHORS[list(BONES[bone])]
        parts.append(
            [
                _Ring(start + share * (end - start), FIRST_BONE + bone, radius, radius, (own, own))
                for share, radius, own in rows
            ]
        )
    return parts


def _load() -> list[_Ring]:
    """One box stands for whatever is carried."""
    centre = _ANCHORS[[9, 10]].mean(0) + 0.02 * _ANCHORS[AHEAD]
    rows = [(-0.031, 0), (-0.03, 1), (0.03, 1), (0.09, 1), (0.091, 0)]
    rings = [
        _Ring(centre + up * _ANCHORS[UP], UP, 0.095 * size, 0.07 * size, (CARDBOARD, CARDBOARD))
        for up, size in rows
    ]
    return [*rings[:-1], rings[-1]._replace(colours=None)]
