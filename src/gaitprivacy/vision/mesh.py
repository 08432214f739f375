"""The shape of the solid figure: tubes through rings, which hang on its joints.

Sizes are shares of the figure's height.
"""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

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

SHIRT, SLEEVE, TROUSERS, BELT, SHOES, SKIN, HAIR, EYES, HELMET, VEST, TAPE = range(11)  # stuffs
HEAD, TRUNK, ARMS, LEGS = range(4)  # each has a girth

# The anchors are the 19 points, and then these directions, each as long as the figure is high.
AHEAD, GAZE, UP, CROWN, FIRST_BONE = range(19, 24)
BONES = [
    pair
    for limb in (LEFT_ARM, RIGHT_ARM, [*LEFT_LEG, 17], [*RIGHT_LEG, 18])
    for pair in pairwise(limb)
]
_ANCHORS = np.eye(FIRST_BONE + len(BONES))


class Mesh(NamedTuple):
    """R rings of S corners, and the B bands of facets between them."""

    weights: np.ndarray  # [R, anchors] that give the centres
    axes: np.ndarray  # [R] the anchor that each is at right angles to
    outlines: np.ndarray  # [R, S, 2] to the right and ahead
    girths: np.ndarray  # [R] which one widens it
    starts: np.ndarray  # [B] each band's first ring
    sides: np.ndarray  # [B] -1 on the left limbs, 1 on the right ones, and otherwise 0
    stuffs: np.ndarray  # [B, S]
    facets: np.ndarray  # [4, B × S] their corners, among the R × S


class _Ring(NamedTuple):
    centre: np.ndarray
    wide: float  # half its size, from side to side
    deep: float  # and from back to front
    stuffs: tuple[int, ...]  # as far as the next ring, in equal shares from the front to the back


class _Tube(NamedTuple):
    rings: list[_Ring]
    axis: int
    girth: int
    side: int = 0


@cache
def mesh(corners: int, helmet: bool, vest: bool) -> Mesh:
    tubes = [_trunk(vest), *_head(helmet), *_limbs()]
    rings = [(tube, ring) for tube in tubes for ring in tube.rings]
    bands = [(row, *own) for row, own in enumerate(rings) if own[1] is not own[0].rings[-1]]
    # A facet, and not an edge, is in the middle of the front.
    turns = np.arange(corners) / corners
    angles = 2 * np.pi * (turns - 0.5 / corners)
    outline, back = np.c_[np.sin(angles), np.cos(angles)], np.minimum(1 - abs(1 - 2 * turns), 0.99)
    starts, ends = np.array([row for row, _, _ in bands]), np.arange(corners)
    edges = ((0, ends), (0, np.roll(ends, -1)), (1, np.roll(ends, -1)), (1, ends))
    return Mesh(
        np.array([ring.centre for _, ring in rings]),
        np.array([tube.axis for tube, _ in rings]),
        np.array([outline * (ring.wide, ring.deep) for _, ring in rings]),
        np.array([tube.girth for tube, _ in rings]),
        starts,
        np.array([tube.side for _, tube, _ in bands]),
        np.array([np.take(own.stuffs, (back * len(own.stuffs)).astype(int)) for *_, own in bands]),
        np.array([((starts[:, None] + step) * corners + own).ravel() for step, own in edges]),
    )


def _trunk(vest: bool) -> _Tube:
    pelvis, chest = _ANCHORS[HIPS].mean(0), _ANCHORS[SHOULDERS].mean(0)
    # A vest's rows, from its front to its back. It is open, and shows the shirt at the neck and the
    # arms: detectors miss a figure whose trunk is one bright drum.
    patterns = ["svvvvvvvvvvv", "svtvvvvvvtvv", "svtvvssvvtvv", "svtvssssvtvv", "sstvssssvtvs"]
    stuffs = {"v": VEST, "t": TAPE, "s": SHIRT}
    hem, braces, arms, straps, neck = (
        [stuffs[own] for own in pattern] if vest else [SHIRT] for pattern in patterns
    )
    rows = [  # how far up, how far ahead, half the width and the depth, and the stuffs
        (-0.22, -0.004, 0.03, 0.02, [TROUSERS]),
        (-0.14, -0.008, 0.085, 0.056, [TROUSERS]),
        (0.0, -0.008, 0.104, 0.069, [TROUSERS]),
        (0.14, -0.002, 0.097, 0.063, [BELT]),
        (0.19, 0.0, 0.099, 0.066, hem),
        (0.33, 0.003, 0.094, 0.064, hem),
        (0.42, 0.004, 0.095, 0.065, braces),
        (0.56, 0.005, 0.099, 0.069, braces),
        (0.65, 0.006, 0.103, 0.072, arms),
        (0.82, 0.003, 0.108, 0.069, straps),
        (0.97, -0.003, 0.113, 0.055, neck),
        (1.06, -0.006, 0.098, 0.046, [SHIRT]),
        (1.16, -0.005, 0.036, 0.034, [SKIN]),
        (1.17, -0.003, 0.03, 0.031, [SKIN]),
    ]
    rings = [
        _Ring(pelvis + up * (chest - pelvis) + out * _ANCHORS[AHEAD], wide, deep, tuple(own))
        for up, out, wide, deep, own in rows
    ]
    # The neck goes to the head, wherever that is.
    rings.append(_Ring(0.2 * chest + 0.8 * _ANCHORS[EARS].mean(0), 0.028, 0.03, (SKIN,)))
    return _Tube(rings, UP, TRUNK)


def _head(helmet: bool) -> list[_Tube]:
    def ring(up: float, out: float, wide: float, deep: float, *stuffs: int) -> _Ring:
        centre = _ANCHORS[EARS].mean(0) + up * _ANCHORS[CROWN] + out * _ANCHORS[GAZE]
        return _Ring(centre, wide, deep, stuffs)

    head = [
        ring(-0.064, 0.03, 0.008, 0.008, SKIN),
        ring(-0.054, 0.02, 0.028, 0.034, SKIN),
        ring(-0.03, 0.01, 0.04, 0.049, SKIN),
        ring(-0.012, 0.006, 0.044, 0.055, SKIN, HAIR),
        ring(0.008, 0.004, 0.046, 0.056, EYES, HAIR),
        ring(0.016, 0.004, 0.047, 0.057, SKIN, HAIR),
    ]
    if helmet:  # with a peak
        head += [ring(0.034, 0.003, 0.047, 0.057, HELMET), ring(0.035, 0.012, 0.051, 0.069, HELMET)]
        top = [(0.041, 0.049, 0.059), (0.06, 0.042, 0.051), (0.074, 0.025, 0.031), (0.079, 0, 0)]
    else:
        top = [(0.036, 0.048, 0.058), (0.056, 0.04, 0.049), (0.069, 0.023, 0.029), (0.073, 0, 0)]
    head += [ring(up, 0.003, a, b, HELMET if helmet else HAIR) for up, a, b in top]
    nose = [(-0.02, 0.058, 0.002, 0.002), (-0.014, 0.06, 0.009, 0.011), (0.01, 0.056, 0.003, 0.004)]
    return [_Tube(own, CROWN, HEAD) for own in (head, [ring(*own, SKIN) for own in nose])]


def _limbs() -> list[_Tube]:
    # For each bone: how far along it, the radius, and the stuff.
    arm = [(-0.1, 0.006, SHIRT), (-0.03, 0.022, SHIRT), (0.14, 0.032, SHIRT), (0.5, 0.031, SLEEVE)]
    arm += [(0.95, 0.026, SLEEVE), (1.1, 0.015, SLEEVE)]
    forearm = [(-0.1, 0.016, SLEEVE), (0.05, 0.026, SLEEVE), (0.4, 0.025, SLEEVE)]
    forearm += [(0.88, 0.02, SKIN), (0.98, 0.015, SKIN), (1.25, 0.021, SKIN), (1.5, 0.015, SKIN)]
    forearm += [(1.6, 0.004, SKIN)]
    thigh = [(-0.12, 0.035), (0.08, 0.052), (0.35, 0.051), (0.68, 0.043), (0.97, 0.036)]
    thigh += [(1.1, 0.02)]
    shank = [(-0.08, 0.024), (0.04, 0.036), (0.33, 0.037), (0.66, 0.03), (0.95, 0.027), (1, 0.02)]
    shoe = [(-0.35, 0.004), (-0.22, 0.023), (0.2, 0.028), (0.8, 0.023), (1.2, 0.015), (1.3, 0.002)]
    legs = [[(*row, TROUSERS) for row in rows] for rows in (thigh, shank)]
    legs.append([(*row, SHOES) for row in shoe])
    tubes = []
    for bone, rows in enumerate([arm, forearm, arm, forearm, *legs, *legs]):
        start, end = _ANCHORS[list(BONES[bone])]
        rings = [
            _Ring(start + share * (end - start), radius, radius, (stuff,))
            for share, radius, stuff in rows
        ]
        side = -1 if BONES[bone][0] % 2 else 1
        tubes.append(_Tube(rings, FIRST_BONE + bone, ARMS if bone < 4 else LEGS, side))
    return tubes
