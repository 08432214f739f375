"""Draws a body's shape in one colour from COCO-17 joints, as a quick mask or silhouette.

Points are complex numbers here, x + iy in pixels, which turns rotations into products.
"""

from cmath import isfinite
from dataclasses import dataclass

import cv2
import numpy as np

from gaitprivacy.core.skeleton import (
    HEAD,
    HIPS,
    LEFT_ARM,
    LEFT_LEG,
    RIGHT_ARM,
    RIGHT_LEG,
    SHOULDERS,
)
from gaitprivacy.vision.solid import REACH, SHIFT

_HALF_CIRCLE = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 7))

# A segment with round ends: start, end, width at the start, width at the end.
_Stroke = tuple[complex, complex, float, float]


@dataclass(frozen=True)
class Widths:
    """As shares of the body height."""

    head: float = 0.115
    torso: float = 0.125  # seen from the side; from the front, the shoulders and hips add to it
    arm: float = 0.055
    leg: float = 0.09
    margin: float = 0  # around every part; if there is one, it is at least 0.7 pixels


AMPLE = Widths(margin=0.008)


def draw_flat(
    image: np.ndarray,
    joints: np.ndarray,
    height: float,
    widths: Widths = AMPLE,
    toes: np.ndarray | None = None,
    load: np.ndarray | None = None,
    colour: tuple[float, ...] = (255,),
) -> None:
    """Draws in place, anti-aliased.

    Args:
        image: uint8, with as many channels as `colour`.
        joints: [17, 2] in pixels. Parts that need a joint which is not finite are left out.
        height: The body height in pixels, which sets all widths.
        toes: [2, 2] in pixels, left and right. Without them, the feet point where the face does.
        load: [N, 2] the corners of something convex that is carried.
    """
    if np.shape(joints) != (17, 2):
        raise ValueError(f"expected joints of shape (17, 2), got {np.shape(joints)}")
    height = float(height)
    if not 0 < height < REACH:
        return
    points = _points(joints)
    head = _mean([points[3], points[4]], otherwise=_mean([points[j] for j in HEAD]))
    gaze = _mean([points[0] - head], otherwise=0j)
    gaze *= min(1, 0.07 * height / max(abs(gaze), 1e-6))
    tips = (
        [points[j] + gaze.real + 0.025j * height for j in (15, 16)]
        if toes is None
        else _points(toes)
    )
    strokes = _head(points, head, gaze, height, widths.head)
    for arm, leg, tip in zip((LEFT_ARM, RIGHT_ARM), (LEFT_LEG, RIGHT_LEG), tips, strict=True):
        strokes += _limbs([points[j] for j in arm + leg], tip, widths)
    margin = max(widths.margin * height, 0.7) if widths.margin else 0
    rims = list(_rims(strokes, height, margin))
    hulls = [_rims(_torso(points, widths), height, margin)]
    if load is not None:
        hulls.append(_fixed(np.array([point for point in _points(load) if isfinite(point)])))
    rims += [cv2.convexHull(hull.reshape(-1, 2)) for hull in hulls if hull.size]
    for rim in rims:
        cv2.fillConvexPoly(image, rim, colour, cv2.LINE_AA, SHIFT)


def _points(pixels: np.ndarray) -> list[complex]:
    return [
        complex(x, y) if abs(x) < REACH and abs(y) < REACH else complex("nan")
        for x, y in np.asarray(pixels).tolist()
    ]


def _mean(points: list[complex], otherwise: complex = complex("nan")) -> complex:
    known = [point for point in points if isfinite(point)]
    return sum(known) / len(known) if known else otherwise


def _limbs(points: list[complex], toe: complex, widths: Widths) -> list[_Stroke]:
    shoulder, elbow, wrist, hip, knee, ankle = points
    return [
        (shoulder, elbow, widths.arm, 0.85 * widths.arm),
        (elbow, wrist, 0.85 * widths.arm, 0.65 * widths.arm),
        (wrist, wrist + 0.3 * (wrist - elbow), 0.034, 0.03),
        (hip, knee, widths.leg, 0.72 * widths.leg),
        (knee, ankle, 0.72 * widths.leg, 0.5 * widths.leg),
        (ankle, toe, 0.045, 0.032),
    ]


def _torso(points: list[complex], widths: Widths) -> list[_Stroke]:
    """The space between these is filled too."""
    top, bottom = _mean([points[j] for j in SHOULDERS]), _mean([points[j] for j in HIPS])
    strokes: list[_Stroke] = []
    for shoulder, hip in zip(SHOULDERS, HIPS, strict=True):
        chest = top + 0.5 * (points[shoulder] - top) + 0.15 * (bottom - top)
        waist = bottom + 0.6 * (points[hip] - bottom) - 0.16 * (bottom - top)
        strokes.append((chest, waist, widths.torso, 0.9 * widths.torso))
        strokes.append((points[shoulder], waist, widths.arm, 0.5 * widths.torso))
    return strokes


def _head(
    points: list[complex], centre: complex, gaze: complex, height: float, width: float
) -> list[_Stroke]:
    """The neck, the skull and the face."""
    top, cheek = _mean([points[j] for j in SHOULDERS]), centre + 0.35 * gaze
    up = _mean([(centre - top) / max(abs(centre - top), 1e-6)], otherwise=-1j) * width * height
    return [
        (top + 0.2 * up, centre, 0.45 * width, 0.45 * width),
        (centre + 0.14 * up, centre - 0.1 * gaze, 0.95 * width, 0.95 * width),
        (cheek, cheek - 0.2 * up, 0.72 * width, 0.6 * width),
    ]


def _rims(strokes: list[_Stroke], height: float, margin: float) -> np.ndarray:
    """[strokes, 14, 2] the outlines of those that are finite, for OpenCV."""
    known = np.array([own for own in strokes if isfinite(own[0] + own[1])], complex)
    ends, widths = np.split(known.reshape(-1, 4, 1), 2, axis=1)
    along = np.exp(1j * np.angle(ends - ends[:, ::-1] + [[-1e-6], [1e-6]]))
    # Anti-aliasing makes OpenCV's shapes half a pixel wider on each side.
    radii = np.maximum(widths.real * (height / 2) + (margin - 0.5), 0)
    return _fixed(ends + radii * along * _HALF_CIRCLE).reshape(-1, 2 * len(_HALF_CIRCLE), 2)


def _fixed(points: np.ndarray) -> np.ndarray:
    """Complex points as OpenCV's fixed-point integers, with x and y alternating."""
    return np.rint(points.view(np.float64) * (1 << SHIFT)).astype(np.int32)
