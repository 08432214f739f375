"""Fits a frame to the network's input as ultralytics' `predict` does, and maps results back."""

from copy import copy

import cv2
import numpy as np

STRIDE = 32
PADDING_GREY = 114


class Letterbox:
    def __init__(self, width: int, height: int, imgsz: int) -> None:
        self.frame_size = np.array([width, height])
        self.size = np.maximum(np.round(self.frame_size * (imgsz / max(width, height))), 1).astype(
            int
        )
        self.padding = -self.size % STRIDE
        self.corner = self.padding // 2
        self.gain = self.size / self.frame_size

    def fit(self, image: np.ndarray) -> np.ndarray:
        """A BGR frame → RGB uint8 [H, W, 3]."""
        (left, top), (right, bottom) = self.corner, self.padding - self.corner
        resized = cv2.resize(image, self.size.tolist(), interpolation=cv2.INTER_LINEAR)
        rgb, grey = cv2.cvtColor(resized, cv2.COLOR_BGR2RGB), (PADDING_GREY,) * 3
        return cv2.copyMakeBorder(rgb, top, bottom, left, right, cv2.BORDER_CONSTANT, value=grey)

    def within(self, left: int, top: int) -> "Letterbox":
        """For results from a part of the input that starts there."""
        part = copy(self)
        part.corner = self.corner - [left, top]
        return part

    def is_blank(self, batch: np.ndarray) -> np.ndarray:
        """[B] whether each fitted frame is all of one colour."""
        (width, height), (left, top) = self.size, self.corner
        frames = batch[:, top : top + height, left : left + width]
        return np.array([_is_flat(frame[::16]) and _is_flat(frame) for frame in frames])

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        """Input pixels [..., 2] → frame pixels, kept within the frame."""
        return ((points - self.corner) / self.gain).clip(0, self.frame_size)


def _is_flat(image: np.ndarray) -> bool:
    return bool(cv2.meanStdDev(image)[1].max() < 0.5)
