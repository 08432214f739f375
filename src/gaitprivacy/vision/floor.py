"""A flat floor, as a pinhole camera above it sees it.

The origin is on the floor below the camera: x to the right, y away and z up, in metres. Pixels, and
places on the floor, are complex numbers x + iy.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

STATURE = 1.72  # metres: the figure's, and that of the average person wherever a scale is needed
ANKLE, SHOULDER = 0.11, 1.39  # their mean heights in a walk
LEAST_DESCENT = 0.015  # of a ray; what is nearer to the horizon, or above it, is taken to be there
NEAREST = 0.2  # metres before the lens
CLEAR_DESCENT = 0.3  # along steeper rays, distance is seen about as well as direction


@dataclass(frozen=True)
class Floor:
    fx: float
    fy: float
    cx: float
    cy: float
    elevation: float  # metres
    tilt: float  # degrees below the horizontal
    roll: float = 0.0  # degrees clockwise, as seen from behind the camera

    @cached_property
    def _axes(self) -> np.ndarray:
        """[3, 3] the camera's right, down and forward."""
        tilt, roll = np.radians([self.tilt, self.roll])
        right, down = np.array([1, 0, 0]), np.array([0, -np.sin(tilt), -np.cos(tilt)])
        turned = (
            np.cos(roll) * right + np.sin(roll) * down,
            np.cos(roll) * down - np.sin(roll) * right,
        )
        return np.array([*turned, [0, np.cos(tilt), -np.sin(tilt)]])

    @property
    def lens(self) -> np.ndarray:
        """[3, 3] takes metres from the camera to x·depth, y·depth and depth; x, y from cx, cy."""
        return self._axes * [[self.fx], [self.fy], [1]]

    def pixels(self, places: np.ndarray, heights: np.ndarray | float = 0.0) -> np.ndarray:
        """Where the points at these heights above these places are seen."""
        right, down = (self._along(axis, places, heights) for axis in self._axes[:2])
        slopes = (self.fx * right + 1j * self.fy * down) / self.depths(places, heights)
        return slopes + complex(self.cx, self.cy)

    def depths(self, places: np.ndarray, heights: np.ndarray | float = 0.0) -> np.ndarray:
        """Metres along the optical axis."""
        return np.maximum(self._along(self._axes[2], places, heights), NEAREST)

    def places(self, pixels: np.ndarray, heights: np.ndarray | float = 0.0) -> np.ndarray:
        """The places below what is seen at these pixels, if it is at these heights."""
        right, down = (pixels.real - self.cx) / self.fx, (pixels.imag - self.cy) / self.fy
        x, y, z = (right * a + down * b + c for a, b, c in self._axes.T)
        level = x + 1j * y
        return level * (self.elevation - heights) / np.maximum(-z, LEAST_DESCENT * abs(level))

    def stature(self, soles: np.ndarray) -> np.ndarray:
        """How many pixels high the figure is where it stands on these pixels."""
        places = self.places(soles)
        return np.maximum(abs(self.pixels(places, STATURE) - self.pixels(places)), 1e-6)

    def evident(self, moves: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The lengths of moves at these places, without the part that may be noise.

        Far from a low camera, a foot that is found a pixel higher seems a long way farther off.
        """
        turned = moves * np.exp(-1j * np.angle(places))
        descent = self.elevation / np.maximum(abs(places), 1e-6)
        return np.hypot(turned.real * np.minimum(descent / CLEAR_DESCENT, 1), turned.imag)

    def _along(
        self, axis: np.ndarray, places: np.ndarray, heights: np.ndarray | float
    ) -> np.ndarray:
        return axis[0] * places.real + axis[1] * places.imag + axis[2] * (heights - self.elevation)
