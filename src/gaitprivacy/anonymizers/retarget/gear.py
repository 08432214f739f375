"""Tells by their colours whether someone wears a helmet, and a high-visibility vest."""

import cv2
import numpy as np

from gaitprivacy.core.skeleton import HEAD, HIPS, SHOULDERS
from gaitprivacy.vision.tracks import SURE

MIN_TRUNK = 10  # pixels
WORN = 0.3  # of the pixels


def gear_of(image: np.ndarray, joints: np.ndarray) -> tuple[bool, bool] | None:
    """The helmet and the vest, from joints [17, 3]. None where too little of the person shows."""
    points, sure = joints[:, 0] + 1j * joints[:, 1], joints[:, 2] >= SURE
    chest, pelvis = points[SHOULDERS].mean(), points[HIPS].mean()
    if not sure[SHOULDERS + HIPS].all() or abs(up := chest - pelvis) < MIN_TRUNK:
        return None
    head = points[HEAD][sure[HEAD]].mean() if sure[HEAD].any() else chest + 0.35 * up
    hue, colour, light = _patch(image, head + 0.18 * up, 0.06 * up, 1.5)
    # Skin and hair are orange too, but duller. A white helmet is brighter than grey hair.
    helmet = ((colour > 150) & (light > 140)) | ((colour < 45) & (light > 215))
    hue, colour, light = _patch(image, pelvis + 0.6 * up, 0.3 * up, 0.8)  # a vest may be open
    is_orange = (hue >= 3) & (hue < 22) & (colour > 160) & (light > 170)
    vest = is_orange | ((hue >= 22) & (hue <= 50) & (colour > 100) & (light > 140))
    return bool(helmet.mean() > WORN), bool(vest.mean() > WORN)


def _patch(image: np.ndarray, centre: complex, reach: complex, width: float) -> np.ndarray:
    """[3, 49] hue, saturation and value, as OpenCV scales them. `width` is a share of `reach`."""
    steps = np.linspace(-1, 1, 7)
    pixels = (centre + reach * (steps[:, None] + 1j * width * steps)).astype(np.complex64)
    found = cv2.remap(image, pixels.real.copy(), pixels.imag.copy(), cv2.INTER_NEAREST)
    return cv2.cvtColor(found, cv2.COLOR_BGR2HSV).reshape(-1, 3).T
