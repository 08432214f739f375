"""The empty scene behind the people, from pictures that lie exactly on one another."""

from collections.abc import Iterable

import cv2
import numpy as np

SAMPLES = 25
STRIP = 32  # rows that are worked on at once, so that they stay in the processor's cache


def sample_step(frames: int) -> int:
    """Every so many frames are enough for a scene."""
    return -(-frames // SAMPLES)


def empty_scene(samples: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """`free_median`, with the pixels that are never free filled in from their surroundings, so
    that a person who stands still is not mistaken for the scene."""
    scene, free = free_median(samples)
    if not free.any():
        return np.full_like(scene, 128)
    return cv2.inpaint(scene, (free == 0).astype(np.uint8), 3, cv2.INPAINT_NS)


def free_median(samples: Iterable[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's median over those of up to 255 images in which nobody covers it, and [H, W]
    how many those are. Each image comes with a [H, W] uint8 mask of its people."""
    images, free = [], np.zeros((), np.uint8)
    for image, people in samples:
        images.append(cv2.copyTo(np.full_like(image, 255), people, image.copy()))  # sorts last
        free = free + (people == 0)
    middle = np.repeat(((np.maximum(free, 1) - 1) // 2)[..., None], 3, 2)
    scene = np.zeros_like(images[0])
    for top in range(0, len(scene), STRIP):
        rows = slice(top, top + STRIP)
        for bit in (128, 64, 32, 16, 8, 4, 2, 1):  # ten times as fast as sorting
            trial, below = scene[rows] + np.uint8(bit), np.zeros_like(scene[rows])
            for image in images:
                below += (image[rows] < trial).view(np.uint8)
            scene[rows] += (below <= middle[rows]).view(np.uint8) * np.uint8(bit)
    return scene, free


def filled(image: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """With the pixels of `holes` [H, W] made smoothly from the others, however large they are."""
    if not holes.any():
        return image
    if holes.all():
        return np.full_like(image, 128)
    kept = np.dstack([image, np.full_like(holes, 255, np.uint8)]) * (holes == 0)[..., None]
    size = [(side + 1) // 2 for side in image.shape[1::-1]]
    sums = cv2.resize(kept, size, interpolation=cv2.INTER_AREA)
    weights = cv2.merge([np.maximum(sums[..., 3], 1)] * 3)
    half = filled(cv2.divide(sums[..., :3], weights, scale=255), sums[..., 3] < 32)
    smooth = cv2.resize(cv2.blur(half, (3, 3)), image.shape[1::-1])
    return cv2.copyTo(smooth, holes.view(np.uint8), image.copy())


def lit_as(scene: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Cameras adjust their exposure and their white balance."""
    step = max(len(image) // 24, 1)
    now, usual = (own[::step, ::step].reshape(-1, 3) + 8.0 for own in (image, scene))
    gains = np.median(now / usual, axis=0).clip(0.7, 1.4)
    return scene if np.abs(gains - 1).max() < 0.005 else cv2.transform(scene, np.diag(gains))


def difference(image: np.ndarray, other: np.ndarray) -> np.ndarray:
    """[H, W] uint8: the largest difference in any colour channel."""
    blue, green, red = cv2.split(cv2.absdiff(image, other))
    return cv2.max(cv2.max(blue, green), red)
