"""The empty scene behind the people, for a camera that does not move."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np

SAMPLES = 25


def empty_scene(
    images: Iterable[np.ndarray], count: int, people: Callable[[int], np.ndarray]
) -> np.ndarray:
    """Each pixel's median over the sampled frames in which nobody covers it.

    `people(frame)` is a [H, W] uint8 mask. Pixels that are never free are filled in from their
    surroundings, so that a person who stands still is not mistaken for the scene.
    """
    chosen = set(np.linspace(0, count - 1, SAMPLES).round().astype(int).tolist())
    samples, free = [], np.zeros((), np.uint8)
    for frame, image in enumerate(images):
        if frame in chosen:
            covered = people(frame) > 0
            samples.append(np.where(covered[..., None], np.uint8(255), image))  # sorts last
            free = free + ~covered
    ordered = np.sort(np.stack(samples, axis=-1), axis=-1, kind="stable")
    middle = (np.maximum(free, 1) - 1) // 2
    scene = np.take_along_axis(ordered, middle[..., None, None], axis=-1)[..., 0]
    if not free.any():
        return np.full_like(scene, 128)
    return cv2.inpaint(scene, (free == 0).astype(np.uint8), 3, cv2.INPAINT_NS)
