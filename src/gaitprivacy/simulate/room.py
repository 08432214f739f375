"""The empty room: a concrete floor, a wall, and clutter if the scene has it."""

import cv2
import numpy as np

from gaitprivacy.simulate.camera import ELEVATION, Camera

_TEXELS = 64  # along a floor slab
_SLAB = 1.2  # metres
# A unit box standing on the floor: its left, right, front and top, and how bright each is.
_FACES = (
    (np.array([(-1, -1, 0), (-1, 1, 0), (-1, 1, 1), (-1, -1, 1)]), 0.82),
    (np.array([(1, -1, 0), (1, 1, 0), (1, 1, 1), (1, -1, 1)]), 0.82),
    (np.array([(-1, -1, 0), (1, -1, 0), (1, -1, 1), (-1, -1, 1)]), 0.9),
    (np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)]), 1.0),
)


def draw_room(camera: Camera, cluttered: bool, rng: np.random.Generator) -> np.ndarray:
    """[H, W, 3] BGR uint8. Everything in it is paler than the walkers' clothes."""
    wall = camera.distance + camera.radius + 2.5
    rays = camera.rays()
    to_floor = ELEVATION / np.maximum(-rays[..., 2], 1e-6)
    to_wall = wall / np.maximum(rays[..., 1], 1e-6)
    on_wall = to_wall < to_floor
    x, y, z = np.moveaxis(rays * np.minimum(to_floor, to_wall)[..., None], -1, 0)

    texture = _concrete(rng)
    across, along = (
        (metres * _TEXELS / _SLAB % len(texture)).astype(np.float32)
        for metres in (x, np.where(on_wall, z, y))
    )
    grain = cv2.remap(texture, across, along, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    floor_colour = np.array([150, 160, 165]) + rng.uniform(-6, 6, 3)
    wall_colour = np.array([165, 185, 190]) + rng.uniform(-8, 8, 3)
    colours = np.where(on_wall[..., None], wall_colour, floor_colour)
    image = np.clip(colours + grain[..., None], 0, 255).astype(np.uint8)
    if cluttered:
        _draw_clutter(image, camera, wall, rng)
    return image


def _concrete(rng: np.random.Generator) -> np.ndarray:
    """Brightness offsets over 8 × 8 slabs: stains, grain and joints."""
    size = 8 * _TEXELS
    texture = np.zeros((size, size), np.float32)
    for cells, depth in ((16, 3), (128, 2)):
        noise = depth * rng.standard_normal((cells, cells), dtype=np.float32)
        texture += cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC)
    joints = np.arange(size) % _TEXELS < 2
    texture[joints[:, None] | joints] -= 9
    return texture


def _draw_clutter(image: np.ndarray, camera: Camera, wall: float, rng: np.random.Generator) -> None:
    """Mats anywhere, and boxes only where they can neither block nor hide a walker."""
    side = camera.radius + 2.5
    for _ in range(25):
        x, y = rng.uniform(-side, side), rng.uniform(camera.distance - camera.radius, wall - 0.4)
        _draw_box(image, camera, (x, y), (*rng.uniform(0.1, 0.4, 2), 0), rng)
    for y in np.sort(rng.uniform(camera.distance, wall - 0.4, 45))[::-1]:
        x = rng.uniform(-side, side)
        if np.hypot(x, y - camera.distance) > camera.radius + 0.5:
            size = (*rng.uniform(0.12, 0.35, 2), rng.uniform(0.2, 1.3))
            _draw_box(image, camera, (x, y), size, rng)


def _draw_box(
    image: np.ndarray,
    camera: Camera,
    place: tuple[float, float],
    size: tuple[float, ...],
    rng: np.random.Generator,
) -> None:
    colour = rng.uniform(165, 205) + rng.uniform(-25, 35, 3)
    for corners, brightness in _FACES:
        rim = np.rint(16 * camera.project(corners * size + (*place, 0))).astype(np.int32)
        cv2.fillConvexPoly(image, rim, (brightness * colour).tolist(), cv2.LINE_AA, shift=4)
