"""Silhouettes from other tools' files."""

import cv2
import numpy as np

from gaitprivacy.errors import AuditError
from gaitprivacy.formats.silhouettes import SilhouetteClip
from gaitprivacy.silhouettes import MARGIN, SIZE, Aligned, align
from gaitprivacy.video.reader import Video
from gaitprivacy.video.source import Source


def load_silhouettes(source: Source) -> SilhouetteClip:
    video = Video(source)
    frames = (_aligned(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), source.path) for image in video)
    return SilhouetteClip.of(frames, video.info)


def _aligned(image: np.ndarray, path: str) -> Aligned | None:
    if image.max() == 1:  # a mask of zeros and ones
        image = 255 * image
    if min(image[[0, 0, -1, -1], [0, -1, 0, -1]]) > 127:
        raise AuditError(f"{path} has a light background. Silhouettes are white on black.")
    if image.shape in ((SIZE, SIZE), (SIZE, SIZE - 2 * MARGIN)) and image[[0, -1]].any(1).all():
        padding = (SIZE - image.shape[1]) // 2  # it is aligned already
        box = np.array([-padding, 0, SIZE - padding, SIZE])
        return Aligned(np.pad(image, ((0, 0), (padding, padding))), box)
    return align(image)
