"""Colour and texture by body part, and the size and shape of what changed around the walker."""

import cv2
import numpy as np

from gaitprivacy.data.looks import spans
from gaitprivacy.vision.cutouts import Cutout

STRIPES = 7  # body parts, from the head to the feet
QUANTILES = np.array([0.2, 0.5, 0.8])
SLICES = 20  # at which the outline is measured
TRUNK, LEGS = slice(30, 65), slice(75, 115)  # rows of a cutout
SCENE = 160, 120  # columns and rows to which the empty scene is brought
CELLS = 8  # rows and columns to which the surroundings are reduced
# Features are in units of the least difference that is believed.
LEVEL, GRAIN, WIDTH, SHARE, RATIO = 2.0, 1.0, 0.5, 0.04, 0.01
# Compression and the outline let some of the background into the walker. Noise of this size, in
# levels and as a share of the patch's sides, drowns it.
COARSE_LEVEL, COARSE_RATIO = 6.0, 0.06


class Colours:
    def __init__(self, *_: object) -> None:
        """It has no settings, and needs no hardware."""

    def __call__(
        self, cutouts: list[Cutout], scene: np.ndarray, random: np.random.Generator
    ) -> dict[str, np.ndarray]:
        small = cv2.resize(scene, SCENE, interpolation=cv2.INTER_AREA)
        sides = np.stack(np.split(small, 2, axis=1))
        whole = np.concatenate(
            [by_stripe(own[None], np.ones((1, *own.shape[:2]), bool)) for own in sides]
        )
        # What is left of the walker in the scene is a fraction of a unit, and must name nobody.
        rows = {"scene": [whole + random.normal(size=len(whole))] * 3}
        if cutouts:
            rows["walker"] = [describe(own) for own in spans(cutouts)]
            rows["coarse"] = [(rough := coarse(cutouts)) + random.normal(size=len(rough))] * 3
            rows["light"] = [np.median(cv2.cvtColor(small, cv2.COLOR_BGR2Lab), axis=(0, 1))]
        return {name: np.array(own, np.float32)[:, None] for name, own in rows.items()}


def coarse(cutouts: list[Cutout]) -> np.ndarray:
    """[8]: the colours of the trunk and of the legs, and the patch's width and height."""
    lab = np.stack([cv2.cvtColor(own.image, cv2.COLOR_BGR2Lab) for own in cutouts])
    depth = np.stack(
        [cv2.distanceTransform(own.body.view(np.uint8), cv2.DIST_L2, 3) for own in cutouts]
    )
    colours = []
    for rows in (TRUNK, LEGS):
        part = rows if depth[:, rows].any() else slice(None)
        inmost = depth[:, part] >= np.median(depth[:, part][depth[:, part] > 0])
        colours.append(np.median(lab[:, part][inmost], axis=0))
    sides = np.median([own.patch_box[2:] - own.patch_box[:2] for own in cutouts], axis=0)
    return np.r_[np.concatenate(colours) / COARSE_LEVEL, np.log(sides) / COARSE_RATIO]


def describe(cutouts: list[Cutout]) -> np.ndarray:
    """[features] of some frames together."""
    images, bodies, patches, calm, boxes, patch_boxes = (
        np.stack([getattr(own, name) for own in cutouts])
        for name in ("image", "body", "patch", "calm", "box", "patch_box")
    )
    sides = np.log(np.maximum(patch_boxes[:, 2:] - patch_boxes[:, :2], 1))
    height = np.log(boxes[:, 3] - boxes[:, 1])
    area = np.log(patches.mean((1, 2)) + 1e-3) + 2 * height
    sizes = np.c_[sides, area / 2, sides - height[:, None], sides[:, 0] - sides[:, 1]]
    maps = [
        cv2.resize(own.mean(0), (CELLS, CELLS), interpolation=cv2.INTER_AREA).ravel()
        for own in (patches, calm)
    ]
    return np.r_[
        by_stripe(images, bodies),
        _outline(bodies) / WIDTH,
        np.median(sizes, axis=0) / RATIO,
        np.concatenate(maps) / SHARE,
    ]


def by_stripe(images: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """[T, H, W, 3] BGR and [T, H, W] bool → the colour and texture of what is shown in each stripe.

    A stripe that shows nothing takes those of the whole.
    """
    lab = np.stack([cv2.cvtColor(image, cv2.COLOR_BGR2Lab) for image in images])
    planes = np.moveaxis(lab, -1, 0).copy()
    light = planes[0].astype(np.int16)
    inner = np.stack([cv2.erode(own.view(np.uint8), np.ones((5, 5), np.uint8)) for own in shown])
    edges = [np.minimum(abs(np.roll(light, 1, a) - np.roll(light, -1, a)), 16) for a in (1, 2)]

    def measure(rows: slice) -> np.ndarray:
        some, deep = shown[:, rows], inner[:, rows] > 0
        count = np.count_nonzero(deep)
        chosen = deep if 4 * count > np.count_nonzero(some) else some
        low, middle, high = np.transpose([_quantiles(own[:, rows][chosen]) for own in planes])
        texture = np.array([own[:, rows][deep].sum() for own in edges]) / max(count, 1)
        return np.r_[np.r_[middle, high - low] / LEVEL, texture / GRAIN]

    ends = np.linspace(0, shown.shape[1], STRIPES + 1).astype(int)
    stripes = map(slice, ends[:-1], ends[1:])
    return np.concatenate([measure(s if shown[:, s].any() else slice(None)) for s in stripes])


def _quantiles(levels: np.ndarray) -> np.ndarray:
    """[3] the `QUANTILES` of uint8 values, as `np.quantile` gives them, but by counting."""
    places, ends = QUANTILES * (len(levels) - 1), np.bincount(levels).cumsum()
    below, above = (ends.searchsorted(own(places), "right") for own in (np.floor, np.ceil))
    return below + (above - below) * (places % 1)


def _outline(bodies: np.ndarray) -> np.ndarray:
    """Of each slice, in columns: how much of it is body, and where that lies."""
    profile = bodies.mean(0).reshape(SLICES, -1, bodies.shape[2]).mean(1)
    columns = np.arange(bodies.shape[2]) - bodies.shape[2] / 2
    mass = profile.sum(1)
    return np.r_[mass, profile @ columns / (mass + 1)]
