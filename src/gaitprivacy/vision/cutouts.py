"""Cuts the walker out of some frames of a video, as a recipient can, who has no original.

The walker is what differs from the video's own empty scene, so no pose is needed. A pose, where
there is one, tells the body from the shadow and from the patch that an anonymizer left around it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.core.skeleton import EDGES, HIPS, SHOULDERS
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.tracking import overlap
from gaitprivacy.data.walks import EDGE
from gaitprivacy.vision.background import difference, empty_scene
from gaitprivacy.vision.regions import paint_box

SAMPLES = 24  # frames of a clip
SIZE = 140, 70  # rows and columns of a cutout
SURROUNDINGS = 48  # rows and columns of the maps around it
REACH = 1.5  # their side, in the walker's heights
SIDES = 480, 1280  # the longer side that large pictures are shrunk to, by the walker's size
THRESHOLD = 10  # the least change, out of 255
MAX_CHANGED = 0.3  # of the picture without its people; more means that the camera or light moved
MIN_HEIGHT = 12  # pixels
MIN_OVERLAP = 0.05  # of a changed region with the walker's place
# Heights from the bones within which a pixel is the body: surely; if it has changed; and if it has
# changed, and not as under a shadow.
CORE, LIMB, FLESH = 0.02, 0.035, 0.11


class Cutout(NamedTuple):
    time: float
    box: np.ndarray  # [4] of the body: left, top, right, bottom, in the original's pixels
    patch_box: np.ndarray  # [4] likewise, of all that changed there
    image: np.ndarray  # [*SIZE, 3] uint8 BGR; outside `body` it holds no pixel of the video
    body: np.ndarray  # [*SIZE] bool
    patch: np.ndarray  # [SURROUNDINGS, SURROUNDINGS] from 0 to 1: what changed
    calm: np.ndarray  # likewise: above 1/2 where there is less noise than usual, as if erased

    def mirrored(self) -> "Cutout":
        maps = ("image", "body", "patch", "calm")
        return self._replace(**{name: getattr(self, name)[:, ::-1].copy() for name in maps})


@dataclass(frozen=True)
class _Sample:
    time: float
    image: np.ndarray
    people: np.ndarray  # [N, 4] the boxes of all who have a pose
    place: np.ndarray  # [4] roughly where the walker is; NaN if that is unknown
    joints: np.ndarray | None  # [17, 2] the walker's


def cut_out(
    video: Iterable[np.ndarray], poses: Poses, places: np.ndarray
) -> tuple[list[Cutout], np.ndarray]:
    """The walker, turned to head right, and the empty scene.

    `poses` are this video's. `places`, [frames, 4] or NaN, only choose among the regions that
    change in it: a size or an outline taken from the original would be a leak of our own making.
    """
    zoom = _zoom(poses)
    samples = _samples(video, poses, places, zoom)
    scene = _Scene(samples)
    posed = _prefer(samples, lambda sample: sample.joints is not None)
    found = [own for sample in posed if (own := _cutout(sample, scene, poses.scale / zoom))]
    size = np.multiply(poses.video.size, poses.scale)
    cutouts = _prefer(found, lambda own: min(*own.box[:2], *size - own.box[2:]) > EDGE * size.max())
    if cutouts and cutouts[-1].box[::2].sum() < cutouts[0].box[::2].sum():
        cutouts = [own.mirrored() for own in cutouts]
    return cutouts, scene.image


def _zoom(poses: Poses) -> float:
    side, boxes = max(poses.video.size), poses.box[poses.walker]
    height = np.median(boxes[:, 3] - boxes[:, 1]) if len(boxes) else side / 4
    return float(min(np.clip(side * SIZE[0] / max(height, 1), *SIDES) / side, 1))


def _samples(
    video: Iterable[np.ndarray], poses: Poses, places: np.ndarray, zoom: float
) -> list[_Sample]:
    rows = poses.walker_rows()
    rows[poses.frame[poses.walker & ~np.isfinite(poses.joints).all((1, 2))]] = -1
    present = np.flatnonzero(np.isfinite(places[:, 0]))
    frames = present if len(present) else np.arange(len(places))
    chosen = set(frames[np.linspace(0, len(frames) - 1, SAMPLES).round().astype(int)])
    return [
        _Sample(
            float(poses.video.times[frame]),
            cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA),
            poses.box[poses.frame == frame] * zoom,
            places[frame] * zoom,
            poses.joints[rows[frame], :, :2] * zoom if rows[frame] >= 0 else None,
        )
        for frame, image in enumerate(video)
        if frame in chosen
    ]


class _Scene:
    """The picture without its people."""

    def __init__(self, samples: list[_Sample]) -> None:
        images, covers = [sample.image for sample in samples], _covers(samples)
        self.image = empty_scene(zip(images, covers, strict=True))
        self.seen = (covers == 0).any(0)  # elsewhere the image is a guess
        self._usual, frames = np.zeros((2, *self.seen.shape), np.float32)
        for image, cover in zip(images, covers, strict=True):
            cv2.accumulate(_noise(difference(image, self.image)), self._usual, 1 - cover)
            frames += 1 - cover
        self._usual /= np.maximum(frames, 1)

    def calm(self, change: np.ndarray) -> np.ndarray:
        """[H, W] uint8. It averages 128 on an untouched scene, however noisy that is."""
        lack = (self._usual - _noise(change)) / (self._usual + 0.5)
        return (128 + 127 * lack.clip(-1, 1) * self.seen).astype(np.uint8)


def _noise(change: np.ndarray) -> np.ndarray:
    return cv2.blur(np.minimum(change, THRESHOLD).astype(np.float32), (5, 5))


def _covers(samples: list[_Sample]) -> np.ndarray:
    """[samples, H, W] uint8, 1 where someone may be."""
    covers = np.zeros((len(samples), *samples[0].image.shape[:2]), np.uint8)
    boxes = [sample.people for sample in samples]
    if unposed := [i for i, sample in enumerate(samples) if sample.joints is None]:
        # Whoever lingers is part of a plain median, so that serves only to find what moves.
        rough = empty_scene(zip((sample.image for sample in samples), covers, strict=True))
        for i in unposed:
            moving = _regions(_changed(difference(samples[i].image, rough)))[1]
            boxes[i] = np.vstack([boxes[i], moving[moving[:, 3] - moving[:, 1] >= MIN_HEIGHT]])
    for cover, own in zip(covers, boxes, strict=True):
        for box in own:
            paint_box(cover, box, 0.05 * (box[3] - box[1]))
    return covers


def _changed(change: np.ndarray) -> np.ndarray:
    """[H, W] uint8. An edge lies at half of its contrast, and so in the same place on any scene."""
    threshold = max(THRESHOLD, 3 * float(np.median(change[::4, ::4])))
    peak = cv2.dilate(change, np.ones((5, 5), np.uint8))
    some = (change >= min(threshold, 3 * THRESHOLD)).view(np.uint8)
    inside = cv2.erode(some, np.ones((7, 7), np.uint8))
    return cv2.medianBlur(cv2.max(some & (change > peak // 2), inside), 3)


def _regions(changed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[H, W] labels from 1, and their boxes."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(_joined(changed))
    corners = stats[1:, :2].astype(float)
    return labels, np.hstack([corners, corners + stats[1:, 2:4]])


def _joined(changed: np.ndarray) -> np.ndarray:
    """Pieces that nearly touch are one region."""
    return cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((9, 5), np.uint8))


def _pixels(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.nonzero`, and several times as fast."""
    return np.divmod(np.flatnonzero(mask > 0), mask.shape[1])


def _only(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return cv2.copyTo(image, mask, np.zeros_like(image))


def _cutout(sample: _Sample, scene: _Scene, scale: float) -> Cutout | None:
    change, known = difference(sample.image, scene.image), scene.seen
    changed, calm = _changed(change) & known, scene.calm(change)
    elsewhere = known.astype(np.uint8)
    for box in sample.people:
        cv2.rectangle(elsewhere, box[:2].astype(int), box[2:].astype(int), 0, cv2.FILLED)
    if cv2.mean(changed, elsewhere)[0] > MAX_CHANGED:
        changed, known, calm = np.zeros_like(changed), np.zeros_like(known), np.full_like(calm, 128)

    if sample.joints is None:
        body = patch = _region_at(changed, sample.place)
        box = _bounds(body)
    else:
        box = sample.place
        distance = _from_bones(sample.joints, changed.shape) / max(box[3] - box[1], 1)
        body = (changed & (distance <= FLESH)) | (~known & (distance <= CORE))
        outer = _pixels(body & (distance > LIMB))
        body[outer] = ~_is_shadow(sample.image[outer], scene.image[outer])
        count, labels = cv2.connectedComponents(_joined(changed | body))
        touches = np.bincount(labels[body > 0], minlength=count) > 0
        patch = (changed | body) & touches.take(np.asarray(labels, np.int32))
    if (height := box[3] - box[1]) < MIN_HEIGHT or not body.any():
        return None

    centre = np.array([np.median(_pixels(body)[1]) + 0.5, box[1::2].mean()])
    # A pixel on the outline is partly background.
    inner = cv2.erode(body, np.ones((3, 3), np.uint8))
    inner = inner if 4 * inner.sum() >= body.sum() else body
    weight = _window(inner * 255, centre, 1.06 * height, SIZE)
    colours = _window(_only(sample.image, inner), centre, 1.06 * height, SIZE)
    if not (inside := weight > 127).any():
        return None
    image = _only(cv2.divide(colours, cv2.merge([weight] * 3), scale=255), inside.view(np.uint8))
    around = (
        _window(own, centre, REACH * height, (SURROUNDINGS,) * 2, beyond) / np.float32(255)
        for own, beyond in ((patch * 255, 0), (calm, 128))
    )
    return Cutout(sample.time, box * scale, _bounds(patch) * scale, image, inside, *around)


def _is_shadow(pixels: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """[N, 3] twice → [N]: whether each is the scene's colour, only somewhat darker."""
    light = (pixels + 1.0) / (scene + 1.0)
    return (light.min(1) > 0.5) & (light.max(1) < 1) & (np.ptp(light, axis=1) < 0.1)


def _region_at(changed: np.ndarray, place: np.ndarray) -> np.ndarray:
    """The region that fits the place best; without a place, the largest."""
    labels, boxes = _regions(changed)
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    fit = areas if np.isnan(place).any() else overlap(place[None], boxes)[0]
    if fit.max(initial=0) < MIN_OVERLAP:
        return np.zeros_like(changed)
    return changed & (labels == fit.argmax() + 1)


def _from_bones(joints: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """[H, W] pixels to the nearest limb, or to the trunk."""
    points, free = joints.round().astype(np.int32), np.ones(shape, np.uint8)
    cv2.polylines(free, list(points[np.array(EDGES)]), False, 0)
    cv2.fillConvexPoly(free, cv2.convexHull(points[[*SHOULDERS, *HIPS]]), 0)
    return cv2.distanceTransform(free, cv2.DIST_L2, 3)


def _bounds(mask: np.ndarray) -> np.ndarray:
    """The box of a mask, without the specks that compression leaves beside it."""
    counts = (cv2.reduce(mask, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S) for axis in (0, 1))
    columns, rows = (np.flatnonzero(n >= 0.15 * n.max()) for n in counts)
    return np.array([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1], float)


def _window(
    image: np.ndarray, centre: np.ndarray, height: float, size: tuple[int, int], beyond: int = 0
) -> np.ndarray:
    """So many rows about the centre, resampled to `size`, with that value beyond the picture."""
    extent = np.maximum(np.round([height * size[1] / size[0], height]), 1).astype(int)
    left, top = np.round(centre - extent / 2)
    shift = np.array([[1, 0, -left], [0, 1, -top]])
    part = cv2.warpAffine(
        image, shift, extent.tolist(), flags=cv2.INTER_NEAREST, borderValue=beyond
    )
    method = cv2.INTER_AREA if height > size[0] else cv2.INTER_LINEAR
    return cv2.resize(part, size[::-1], interpolation=method)


def _prefer[T](items: list[T], is_good: Callable[[T], bool]) -> list[T]:
    good = list(filter(is_good, items))
    return good if 3 * len(good) >= len(items) else items
