"""Lays the frames of one shot on one another, though the camera turns or zooms."""

import cv2
import numpy as np

from gaitprivacy.vision.background import sample_step
from gaitprivacy.vision.regions import bounds, corners, moved_points
from gaitprivacy.vision.shots import SAME, Step, travel

MAX_TRAVEL = 0.6  # picture sizes from the middle frame, beyond which a frame adds nothing


class Canvas:
    """Where each frame lies in the scene. It has room for the frames that are `own`."""

    def __init__(self, steps: list[Step], own: range, shape: tuple[int, ...]) -> None:
        self.shape, self.is_fixed = shape, not any(step.moves for step in steps[1:])
        ways, middle = [SAME] * len(steps), own[len(own) // 2]
        for frame in range(middle + 1, len(steps)):
            ways[frame] = ways[frame - 1] @ steps[frame].matrix
        for frame in range(middle, 0, -1):
            ways[frame - 1] = ways[frame] @ np.linalg.inv(steps[frame].matrix)
        size = np.array(shape[1::-1])
        outline = corners(np.r_[0, 0, size])
        box = bounds(np.vstack([moved_points(ways[frame], outline) for frame in own])).round()
        box = box.clip(np.tile(-size, 2), np.tile(2 * size, 2))
        self.size = (box[2:] - box[:2]).astype(int)
        shift = np.array([[1, 0, -box[0]], [0, 1, -box[1]], [0, 0, 1]])
        self.matrices = [shift @ way for way in ways]  # [3, 3] from a frame's pixels
        near = [f for f, way in enumerate(ways) if f in own or travel(way, shape) < MAX_TRAVEL]
        self.samples = sorted({*near[:: sample_step(len(near))], own[0], own[-1]})

    def onto(self, image: np.ndarray, frame: int, outside: int = 0) -> np.ndarray:
        """A frame, or a picture of it in any size, on the canvas at that size."""
        if self.is_fixed:
            return image
        scale = np.divide(image.shape[1::-1], self.shape[1::-1])
        size = np.ceil(self.size * scale).astype(int).tolist()
        border = cv2.BORDER_CONSTANT if image.ndim == 2 else cv2.BORDER_REPLICATE
        return cv2.warpPerspective(
            image, self._matrix(frame, scale), size, borderMode=border, borderValue=outside
        )

    def view(self, picture: np.ndarray, frame: int, shape: tuple[int, ...]) -> np.ndarray:
        """What `onto` made of an image of that shape, as this frame sees it."""
        if self.is_fixed:
            return picture
        matrix = self._matrix(frame, np.divide(shape[1::-1], self.shape[1::-1]))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            picture, matrix, shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )

    def _matrix(self, frame: int, scale: np.ndarray) -> np.ndarray:
        return np.diag([*scale, 1]) @ self.matrices[frame] @ np.diag([*1 / scale, 1])
