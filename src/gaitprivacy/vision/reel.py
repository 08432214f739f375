"""The frames of a chunk, kept compressed so that they can be gone through in any order."""

from functools import lru_cache

import cv2
import numpy as np

QUALITY = 92  # of JPEG; its errors stay far below what counts as a change
DECODED_BYTES = 200_000_000
_REDUCED = {1: cv2.IMREAD_COLOR, 2: cv2.IMREAD_REDUCED_COLOR_2, 4: cv2.IMREAD_REDUCED_COLOR_4}


def packed(image: np.ndarray) -> np.ndarray:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1]


def working_shrink(shape: tuple[int, ...]) -> int:
    """By how much pictures are shrunk to be compared. A walker of 30 pixels at 4K keeps 15."""
    side = max(shape[:2])
    return 1 if side <= 1280 else 2 if side <= 4096 else 4


class Reel:
    def __init__(self, frames: list[np.ndarray], shape: tuple[int, ...]) -> None:
        """`frames` are `packed`, and `shape` is what they had."""
        self.frames, self.shape, self.shrink = frames, shape, working_shrink(shape)
        room = max(DECODED_BYTES * self.shrink**2 // int(np.prod(shape)), 2)
        # It must not refer to the reel, which would then be freed only by the garbage collector.
        self._decoded = lru_cache(room)(lambda frame, flag: cv2.imdecode(frames[frame], flag))

    def __len__(self) -> int:
        return len(self.frames)

    def picture(self, frame: int, shrink: int) -> np.ndarray:
        """BGR, not to be written to. `shrink` is 1 or the reel's own."""
        decode = self._decoded if shrink == self.shrink else self._decoded.__wrapped__
        return np.asarray(decode(frame, _REDUCED[shrink]))

    def __getitem__(self, frame: int) -> np.ndarray:
        return self.picture(frame, self.shrink)
