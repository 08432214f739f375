"""The study's fixed camera. In the room, x is to the right, y away from the camera and z up."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gaitprivacy.simulate.body import MAX_STATURE

ELEVATION = 2.8  # metres
TILT = np.radians(20)

# The camera's right, down and forward in the room.
_AXES = np.array([[1, 0, 0], [0, -np.sin(TILT), -np.cos(TILT)], [0, np.cos(TILT), -np.sin(TILT)]])
_STEP = 0.45  # metres by which feet, hands and loads reach beyond the path


@dataclass(frozen=True)
class Camera:
    """A pinhole camera above the origin, and the circle on the floor that walks stay in."""

    width: int
    height: int
    focal: float
    """Pixels."""
    centre: tuple[float, float]
    """The pixel that the optical axis meets."""
    distance: float
    """Metres along the floor to the circle's centre."""
    radius: float
    """Metres."""

    def project(self, points: np.ndarray) -> np.ndarray:
        """[..., 3] in metres to [..., 2] in pixels."""
        return self.focal * _slopes(points) + self.centre

    def pixels_per_metre(self, points: np.ndarray) -> np.ndarray:
        """[..., 3] in metres to [...]."""
        return self.focal / _seen(points)[..., 2]

    def rays(self) -> np.ndarray:
        """[H, W, 3] the direction in the room that each pixel looks in."""
        rows, columns = np.indices((self.height, self.width))
        right, down = columns - self.centre[0], rows - self.centre[1]
        return np.stack([right, down, np.full(right.shape, self.focal)], axis=-1) @ _AXES


@lru_cache(maxsize=8)
def fit_camera(width: int, height: int, path_length: float) -> Camera:
    """The view that shows walkers largest while a path of this many metres fits at any heading."""
    reach = max(path_length / 2, 0.75)
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    ring = np.stack([np.sin(angles), np.cos(angles), np.zeros_like(angles)], axis=-1)
    bounds = np.vstack([(reach + _STEP) * ring, (reach + 0.3) * ring + (0, 0, MAX_STATURE)])
    centre, cameras = (width / 2, height / 2), []
    for distance in reach + np.arange(2, 8, 0.1):
        extent = np.abs(_slopes(bounds + np.array([0, distance, 0]))).max(axis=0)
        focal = 0.49 * min(width / extent[0], height / extent[1])
        cameras.append(Camera(width, height, float(focal), centre, float(distance), reach + _STEP))
    return max(cameras, key=lambda camera: camera.focal / camera.distance)


def _seen(points: np.ndarray) -> np.ndarray:
    return (points - (0, 0, ELEVATION)) @ _AXES.T


def _slopes(points: np.ndarray) -> np.ndarray:
    seen = _seen(points)
    return seen[..., :2] / seen[..., 2:]
