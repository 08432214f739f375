"""The classic methods: blur, a mosaic, a flat mask, and no change at all."""

from collections.abc import Iterator

import cv2
import numpy as np

from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.study.settings.basic_methods import Blur, FaceBlur, MaskOut, Pixelate, Reencode


def blur(settings: Blur | FaceBlur, footage: Footage) -> Iterator[np.ndarray]:
    def blurred(patch: np.ndarray, height: float) -> np.ndarray:
        # A wide blur looks the same on a shrunken patch, and costs far less there.
        sigma = max(settings.sigma * height, 0.5)
        shrink = max(sigma / 3, 1)
        small = cv2.GaussianBlur(_shrunk(patch, shrink), (0, 0), sigma / shrink)
        return cv2.resize(small, patch.shape[1::-1])

    return footage.replace(settings.covers, blurred)


def pixelate(settings: Pixelate, footage: Footage) -> Iterator[np.ndarray]:
    def mosaic(patch: np.ndarray, height: float) -> np.ndarray:
        blocks = _shrunk(patch, max(settings.block * height, 2))
        return cv2.resize(blocks, patch.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    return footage.replace(settings.covers, mosaic)


def mask_out(settings: MaskOut, footage: Footage) -> Iterator[np.ndarray]:
    region = "box" if settings.shape == "box" else settings.covers
    return footage.replace(region, lambda patch, _: np.full_like(patch, settings.grey))


def same_frames(settings: Reencode, footage: Footage) -> Iterator[np.ndarray]:
    return iter(footage.video)


def same_clip[T](settings: Reencode, clip: T, *_: object) -> T:
    return clip


def _shrunk(patch: np.ndarray, factor: float) -> np.ndarray:
    size = [max(round(side / factor), 1) for side in patch.shape[1::-1]]
    return cv2.resize(patch, size, interpolation=cv2.INTER_AREA)
