"""Draws the shaded, solid figure and its shadow.

Its facets are lit, and then painted from far to near. Points are x, y and depth, all in pixels.
The figure has 19: the 17 joints, and then the left and right toes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import cv2
import numpy as np

from gaitprivacy.core.skeleton import ANKLES, EARS, HIPS, KNEES, NOSE, SHOULDERS
from gaitprivacy.vision.mesh import BONES, CROWN, mesh

Colour = tuple[float, float, float]  # blue, green and red, from 0 to 255

BELT, CARDBOARD = (30, 30, 34), (90, 145, 190)
HELMET, VEST, TAPE = (238, 240, 240), (25, 100, 245), (175, 175, 175)
LIGHT = np.array([-0.447, -0.695, -0.546])  # towards it: from above, and the camera's left
AMBIENT = 0.42
FAR_SIDE = 0.25  # how much darker the limbs behind the body are, which tells left from right
SHADED = [NOSE, *SHOULDERS, *HIPS, *KNEES, *ANKLES, 17, 18]  # the points that darken the floor
# How much darker the floor is under the figure. Background subtraction does not see a faint shadow.
DEEP, FAINT = 0.45, 0.12
REACH = 20_000  # pixels; beyond this, OpenCV's fixed-point arithmetic may overflow
SPECK = 0.5  # square pixels; the edges of its neighbours cover a smaller facet
SHIFT = 4  # fractional bits of OpenCV's positions
CUBE = np.array(list(product((-0.5, 0.5), repeat=3)))  # the order of a load's corners

_UPPER, _LOWER = np.transpose(BONES)
_UPRIGHT = np.array([0, -1e-3, 0])  # for a pose whose joints coincide
_SAMPLES = (np.arange(20) + 0.5) / 20  # of a shadow, along each side


@dataclass(frozen=True)
class Look:
    """By default, that of the figure which stands for everyone."""

    shirt: Colour = (150, 98, 62)
    trousers: Colour = (74, 62, 56)
    shoes: Colour = (38, 38, 42)
    skin: Colour = (132, 160, 208)
    hair: Colour = (34, 42, 56)
    long_sleeves: bool = True
    # How thick they are, 1 on average.
    trunk: float = 1
    arms: float = 1
    legs: float = 1
    outline: float = 0  # the width of a black one, as a share of the height
    creases: float = 0  # by what share the facets differ in brightness
    helmet: bool = False
    vest: bool = False

    @cached_property
    def palette(self) -> np.ndarray:
        """[stuffs, 3], in the mesh's order."""
        sleeve, eyes = self.shirt if self.long_sleeves else self.skin, np.multiply(self.skin, 0.54)
        clothes = [self.shirt, sleeve, self.trousers, BELT, self.shoes]
        return np.array([*clothes, self.skin, self.hair, eyes, HELMET, VEST, TAPE], np.float32)


NEUTRAL = Look()


def draw_solid(
    image: np.ndarray,
    points: np.ndarray,
    height: float,
    look: Look = NEUTRAL,
    load: np.ndarray | None = None,
    mask: np.ndarray | None = None,
) -> None:
    """Draws in place, on a BGR image.

    Args:
        points: [19, 3]. A figure that reaches far beyond any picture is not drawn.
        height: The body's in pixels, which sets all widths.
        load: [8, 3] the corners of a box that it carries.
        mask: [H, W] bool, which is set where the figure or its load is.
    """
    if not (np.isfinite(height) and np.isfinite(points).all()):
        raise ValueError("a figure's height and points must be finite")
    if not (1 < height < REACH and (abs(points) < REACH).all()):
        return
    corners, shades = _lit(points, height, look, load)
    x, y = corners[..., 0], corners[..., 1]
    rim = 1 + np.ceil(look.outline * height)
    low = np.maximum(np.floor([x.min(initial=REACH), y.min(initial=REACH)]) - rim, 0).astype(int)
    high = np.minimum(np.ceil([x.max(initial=0), y.max(initial=0)]) + rim + 1, image.shape[1::-1])
    size = (high - low).astype(int).tolist()
    if min(size) <= 0:
        return
    zoom = 3 if height < 70 else 2 if height < 400 else 1  # against jagged edges
    patch = np.zeros((zoom * size[1], zoom * size[0], 4), np.uint8)
    fixed = np.rint(((corners - low + 0.5) * zoom - 0.5) * (1 << SHIFT)).astype(np.int32, order="C")
    colours = np.column_stack([shades, np.full(len(shades), 255)]).tolist()
    for facet, colour in zip(fixed, colours, strict=True):
        cv2.fillConvexPoly(patch, facet, colour, cv2.LINE_8, SHIFT)
    if look.outline:
        side = 2 * max(round(look.outline * height * zoom), 1) + 1
        patch[..., 3] = cv2.dilate(patch[..., 3], np.ones((side, side), np.uint8))
    patch = cv2.GaussianBlur(cv2.resize(patch, size, interpolation=cv2.INTER_AREA), (3, 3), 0.55)
    window = np.s_[low[1] : low[1] + size[1], low[0] : low[0] + size[0]]
    clear = cv2.cvtColor(255 - patch[..., 3], cv2.COLOR_GRAY2BGR)
    behind = cv2.multiply(image[window], clear, scale=1 / 255)
    image[window] = cv2.add(behind, cv2.cvtColor(patch, cv2.COLOR_BGRA2BGR))
    if mask is not None:
        mask[window] |= patch[..., 3] > 127


def draw_shadow(
    image: np.ndarray,
    places: np.ndarray,
    heights: np.ndarray,
    pixels: Callable[[np.ndarray], np.ndarray],
    darkness: float,
) -> None:
    """Darkens the floor in place, as under a wide light: most where the body is near it.

    The 19 points are at these `heights` above these complex `places`, in metres. `pixels` says
    where places are seen, as complex numbers too.
    """
    places, heights = places[SHADED], heights[SHADED]
    spots = pixels(places[:, None] + (0.13 + 0.2 * heights[:, None]) * np.array([0, 1, 1j]))
    spots[:, 1:] -= spots[:, :1]  # a centre and two radii
    reach = 2.5 * np.column_stack([np.hypot(*own[:, 1:].T) for own in (spots.real, spots.imag)])
    centres = np.column_stack([spots[:, 0].real, spots[:, 0].imag])
    low = np.maximum((centres - reach).min(0), 0).astype(int)
    high = np.minimum((centres + reach).max(0) + 1, image.shape[1::-1]).astype(int)
    if (high <= low).any():
        return
    x, y = (low[axis] + _SAMPLES * (high - low)[axis] - 0.5 for axis in (0, 1))
    # Each sample's offsets from each centre, along its two radii.
    ways = spots[:, 1:].T / ((spots[:, 1].conj() * spots[:, 2]).imag + 1e-9)
    across = (ways.imag[..., None] * (x - centres[:, :1])).astype(np.float32)
    down = (ways.real[..., None] * (y - centres[:, 1:])).astype(np.float32)
    fading = np.exp(-np.square(across[:, :, None] - down[..., None]).sum(0).clip(max=20))
    dark = fading.transpose(1, 2, 0) @ (0.55 / (1 + 5 * heights))
    light = np.rint(255 * (1 - darkness * np.tanh(dark))).astype(np.uint8)
    light = cv2.cvtColor(cv2.resize(light, (high - low).tolist()), cv2.COLOR_GRAY2BGR)
    window = image[low[1] : high[1], low[0] : high[0]]
    window[:] = cv2.multiply(window, light, scale=1 / 255)


def axes_of(points: np.ndarray) -> np.ndarray:
    """[3, 3] the trunk's right, ahead and up."""
    up = _unit(points[SHOULDERS].sum(0) - points[HIPS].sum(0) + _UPRIGHT)
    ahead = _unit(_cross(up, points[6] + points[12] - points[5] - points[11]))
    return np.array([_cross(ahead, up), ahead, up])


def _unit(vectors: np.ndarray) -> np.ndarray:
    """Here and below, the coordinates come first: NumPy is slow along a short last axis."""
    return vectors / (np.sqrt((vectors * vectors).sum(0)) + 1e-9)


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    (ax, ay, az), (bx, by, bz) = a, b
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def _lit(
    points: np.ndarray, height: float, look: Look, load: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The facets that face the camera, from far to near: corners [F, 4, 2] and colours [F, 3]."""
    quads, insides, colours = _body(points, height, look)
    if load is not None:
        faces = (load.T @ _box().reshape(8, -1)).reshape(3, 4, -1)
        count = faces.shape[2]
        quads = np.dstack([quads, faces])
        insides = np.hstack([insides, np.repeat(load.mean(0)[:, None], count, 1)])
        colours = np.vstack([colours, np.tile(CARDBOARD, (count, 1))])
    middles = quads.sum(1) / 4
    areas = _cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]) / 2
    areas *= np.sign((areas * (middles - insides)).sum(0))
    shown = np.flatnonzero(areas[2] < -min(SPECK, (0.01 * height) ** 2 / 2))
    shown = shown[np.argsort(-middles[2, shown], kind="stable")]
    normals = _unit(areas[:, shown])
    light = AMBIENT + 0.62 * np.maximum((LIGHT @ normals + 0.25) / 1.25, 0) - 0.14 * normals[2]
    return quads[:2, :, shown].T, colours[shown] * light[:, None]


def _body(points: np.ndarray, height: float, look: Look) -> tuple[np.ndarray, ...]:
    """Of F facets: corners [3, 4, F], a point inside the body [3, F], and colours [F, 3]."""
    count = 8 if height < 150 else 14 if height < 250 else 24
    if look.vest or look.creases:  # a pattern must not change as the figure comes nearer
        count = 24
    shape = mesh(count, look.helmet, look.vest)
    right, ahead, up = axes_of(points)
    head = points[EARS].sum(0) / 2
    crown = _unit(head - points[SHOULDERS].sum(0) / 2 + _UPRIGHT)
    ear = _unit(_cross(points[NOSE] - head + 1e-3 * ahead, crown))  # the right one
    bones = _unit((points[_LOWER] - points[_UPPER]).T).T
    anchors = np.vstack([points / height, ahead, _cross(crown, ear), up, crown, bones]).T
    centres = height * anchors @ shape.weights.T

    along = anchors[:, shape.axes]
    beside = np.where(
        shape.axes == CROWN, ear[:, None], (right + 1e-3 * ahead + 1e-4 * up)[:, None]
    )
    forth = _unit(_cross(along, beside))
    girths = height * np.array([1, look.trunk, look.arms, look.legs])[shape.girths]
    wide, deep = ((girths * way)[..., None] for way in (_cross(forth, along), forth))
    rings = centres[..., None] + wide * shape.outlines[..., 0] + deep * shape.outlines[..., 1]

    starts = shape.starts
    insides = ((centres[:, starts] + centres[:, starts + 1]) / 2).repeat(count, 1)
    shade = 1 - FAR_SIDE * np.maximum(shape.sides * right[2], 0)
    colours = look.palette[shape.stuffs] * shade[:, None, None]
    if look.creases:
        colours *= 1 + look.creases * np.random.default_rng(0).normal(size=(len(starts), count, 1))
    return rings.reshape(3, -1).take(shape.facets, 1), insides, colours.reshape(-1, 3)


@cache
def _box() -> np.ndarray:
    """[8, 4, F] the weights of a box's corners in its facets, which are small so that they sort."""
    square, pieces = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]), 3
    facets = [
        np.insert((square + corner) / pieces - 0.5, axis, end, axis=1)
        for axis, end in product(range(3), (-0.5, 0.5))
        for corner in product(range(pieces), repeat=2)
    ]
    return (0.5 + 2 * np.array(facets)[..., None, :] * CUBE).prod(-1).T
