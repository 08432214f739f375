"""Shapes that stand out from the scene and travel through it, whatever a detector makes of them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.data.formats.finds import Find, Kind
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.tracking import groups, overlap, track
from gaitprivacy.stages.expose.cast import as_person
from gaitprivacy.stages.expose.patches import HALO, outlines
from gaitprivacy.stages.expose.placement import (
    MIN_MATCHES,
    consensus,
    fitted_size,
    follow_corners,
    moved_box,
    moved_mask,
    resized,
)
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import window

CAMERA_PIXELS = 480 * 270  # at which the camera is followed
MOTION_PIXELS = 1280 * 720
SAMPLES = 7  # frames from which the scene is taken
CUT = 10  # levels by which half of the picture changes
MIN_CHANGE = 4  # levels, over 3 × 3 pixels, where the scene is calm
UNREST = 5  # times the usual change at a place; grass shakes, and sensors are noisy
MAX_SHAKE = 0.01  # of the picture's size
MAX_PARALLAX = 0.35  # of the corners, under a camera that only turns
MIN_HEIGHT = 12  # pixels, at MOTION_PIXELS
MIN_WIDTH = 5
RIM = 4
BUST = 0.025  # the area of a head and a shoulder, in body heights squared
GHOST = 0.5  # of the scene's edges
FAINT, PALE = 14, 35  # levels
MIN_FRAMES, MIN_GLIMPSES = 5, 3  # of someone in the open, and of someone behind another
MIN_TRAVEL = 0.4  # sizes; leaves and flags stay where they are
MIN_UPRIGHT = 1.2  # height over width


def first_shot(greys: list[np.ndarray]) -> list[np.ndarray]:
    """For each frame before the first cut, the [3, 3] map from the first frame to it."""
    size = fitted_size(greys[0].shape[::-1], CAMERA_PIXELS)
    shrink = np.diag([*np.divide(size, greys[0].shape[::-1]), 1])
    camera = [np.eye(3)]
    for before, after in pairwise(resized(own, size) for own in greys):
        step, change = np.eye(3), cv2.absdiff(before, after)
        if np.count_nonzero(change > 4) > 0.05 * change.size:
            moved, _ = consensus(*follow_corners(before, after), 0.7)
            rest = cv2.absdiff(_warped(before, moved), after)
            if np.minimum(rest, CUT).mean() < 0.9 * np.minimum(change, CUT).mean():
                step, change = moved, rest
        if np.count_nonzero(change > CUT) > change.size / 2:
            break
        camera.append(np.linalg.inv(shrink) @ step @ shrink @ camera[-1])
    return camera


class Shot:
    """A second or so of grey frames, shrunk to MOTION_PIXELS, and the scene behind them."""

    def __init__(
        self, greys: list[np.ndarray], camera: list[np.ndarray], times: np.ndarray
    ) -> None:
        self.shape, self.times = greys[0].shape, times
        size = fitted_size(self.shape[::-1], MOTION_PIXELS)
        self.shrink = np.diag([*np.divide(size, self.shape[::-1]), 1])
        middle = np.linalg.inv(self.shrink @ camera[len(camera) // 2])
        self.views = [self.shrink @ own @ middle for own in camera]  # from the middle frame to each
        self.images = [resized(own, size) for own in greys]
        chosen = np.linspace(0, len(greys) - 1, SAMPLES).round().astype(int)
        samples = [_warped(_smooth(self.images[i]), np.linalg.inv(self.views[i])) for i in chosen]
        self.scene = _median(samples)
        unrest = _median([cv2.absdiff(own, self.scene) for own in samples]).astype(np.float32)
        # People add to the unrest where they pass, so it is taken from a wider neighbourhood.
        usual = cv2.medianBlur(cv2.convertScaleAbs(cv2.blur(unrest, (5, 5)), alpha=UNREST), 41)
        self.allowed = cv2.add(_edges(self.scene) // 3 + np.uint8(MIN_CHANGE), usual)
        blank = np.zeros_like(self.scene)
        unseen = [_warped(blank, np.linalg.inv(self.views[i]), 255) for i in chosen]
        self.allowed[np.count_nonzero(unseen, axis=0) > 2] = 255

    def change(self, frame: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The frame, the scene as it would show in it, and where the two differ."""
        image, empty = _smooth(self.images[frame]), _warped(self.scene, self.views[frame])
        allowed = _warped(self.allowed, self.views[frame], 255)
        return image, empty, cv2.absdiff(image, empty) > allowed

    def stark(self, frame: int) -> np.ndarray:
        """Bool: where the frame differs from the scene by more than a shadow on a wall does."""
        image, empty, changed = self.change(frame)
        return changed & (cv2.absdiff(image, empty) > PALE)

    def share(self, mask: Mask, pixels: np.ndarray) -> float:
        """Of a mask in the video's own pixels that lies on those of the shot."""
        small = moved_mask(self.shrink, mask, pixels.shape)
        if small is None:
            return 0
        return float(
            pixels[window(np.array(small.box), 0, pixels.shape)][small.pixels() > 0].mean()
        )

    @cached_property
    def travels(self) -> bool:
        """Whether the camera does, which makes every near post move against the far wall."""
        first, last = self.images[0], self.images[-1]
        across = self.views[-1] @ np.linalg.inv(self.views[0])
        whole = np.array([0, 0, *first.shape[::-1]])
        if np.abs(moved_box(across, whole) - whole).max() < MAX_SHAKE * max(first.shape):
            return False
        within = _warped(np.ones_like(first), across, 0)
        start, end = follow_corners(_warped(first, across), last, within)
        if len(start) < MIN_MATCHES:
            return False
        return bool(cv2.findHomography(start, end, cv2.RANSAC, 1.5)[1].mean() < 1 - MAX_PARALLAX)

    def enlarged(self, frame: int, left: int, top: int, pixels: np.ndarray) -> Mask:
        """In the video's own pixels."""
        small = Mask.pack(frame, int(left), int(top), 0, pixels)
        return moved_mask(np.linalg.inv(self.shrink), small, self.shape) or small


class _Blob(NamedTuple):
    mask: Mask
    place: np.ndarray  # its box in the shot's middle frame
    gaps: np.ndarray  # [4] between each of its sides and the picture's
    contrast: float  # levels
    is_dark: bool
    is_known: bool


def movers(shot: Shot, people: list[list[Person]]) -> Iterator[Find]:
    """Those that are apart from the known `people` of each frame."""
    blobs = [blob for frame, own in enumerate(people) for blob in _blobs(shot, frame, own)]
    frames = np.array([blob.mask.frame for blob in blobs], int)
    boxes = np.reshape([blob.place for blob in blobs], (-1, 4))
    for _, rows in groups(track(frames, boxes, shot.times)):
        own = [blobs[row] for row in rows]
        if len(own) >= MIN_FRAMES and (kind := _kind(own, shot.times[frames[rows]])):
            yield from (Find(blob.mask, kind) for blob in own if not blob.is_known)


def half_hidden(shot: Shot, people: list[list[Person]]) -> Iterator[Find]:
    """What moves behind the known `people` and reaches as high as their heads, as no shadow on the
    floor does, and few loads."""
    masks = [mask for frame, own in enumerate(people) for mask in _behind(shot, frame, own)]
    frames, boxes = np.array([own.frame for own in masks], int), [own.box for own in masks]
    for _, rows in groups(track(frames, np.reshape(boxes, (-1, 4)).astype(float), shot.times)):
        if len(rows) >= MIN_GLIMPSES:
            yield from (Find(masks[row], "unsure") for row in rows)


def _behind(shot: Shot, frame: int, people: list[Person]) -> Iterator[Mask]:
    if not people:
        return
    (image, empty, _), rest = shot.change(frame), shot.stark(frame).view(np.uint8)
    boxes = np.array([moved_box(shot.shrink, own.box) for own in people])
    heights = np.array([own.height for own in people]) * shot.shrink[0, 0]
    for person, box, height in zip(people, boxes, heights, strict=True):
        area = window(box, HALO * height, rest.shape)
        small = person.mask and moved_mask(shot.shrink, person.mask, rest.shape)
        rest[area] &= ~outlines([as_person(small)], *area) if small else 0
    joined = cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    for label in np.flatnonzero(stats[1:, 3] >= MIN_HEIGHT) + 1:
        left, top, width, height, size = stats[label]
        box = np.array([left, top, left + width, top + height])
        area = window(box, 0, image.shape)
        pixels = labels[area] == label
        is_behind = (
            (overlap(box[None] + RIM * np.array([-1, -1, 1, 1]), boxes)[0] > 0)
            & (top < boxes[:, 1] + 0.1 * heights)
            & (size > BUST * heights**2)
        )
        if is_behind.any() and not _is_ghost(image[area], empty[area], pixels):
            yield shot.enlarged(frame, left, top, pixels)


def _is_ghost(image: np.ndarray, empty: np.ndarray, pixels: np.ndarray) -> bool:
    """Whoever lingered is part of the scene, and leaves a patch whose edges are the scene's."""
    return bool(_edges(image)[pixels].mean() < GHOST * _edges(empty)[pixels].mean())


def is_dark(image: np.ndarray, box: np.ndarray, pixels: np.ndarray) -> bool:
    """Whether those pixels of the box are darker than its surroundings, as a shadow is."""
    around = image[window(box, (box[2:] - box[:2]).max() / 2, image.shape)]
    return bool(image[window(box, 0, image.shape)][pixels].mean() < np.median(around))


def _blobs(shot: Shot, frame: int, people: list[Person]) -> Iterator[_Blob]:
    image, empty, changed = shot.change(frame)
    known = np.reshape([moved_box(shot.shrink, own.box) for own in people], (-1, 4))
    joined = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 3), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    sides, areas = stats[:, 2:4], stats[:, 4]
    is_solid = areas > np.maximum(0.06 * sides.max(1) ** 2, 0.2 * sides.prod(1))
    for label in np.flatnonzero((is_solid & (sides.max(1) >= MIN_HEIGHT))[1:]) + 1:
        left, top, width, height, _ = stats[label]
        box = np.array([left, top, left + width, top + height])
        shares = overlap(box[None] + 0.2 * height * np.array([-1, -1, 1, 1]), known)
        # One that is a known person stays, so that its track goes on where they were missed.
        if shares.any() and shares.max() < 0.25:
            continue
        area = window(box, 0, image.shape)
        pixels = labels[area] == label
        if _is_ghost(image[area], empty[area], pixels):
            continue
        difference = _smooth(image[area].astype(np.float32) - empty[area])
        yield _Blob(
            shot.enlarged(frame, left, top, pixels),
            moved_box(np.linalg.inv(shot.views[frame]), box),
            np.abs(box - [0, 0, *image.shape[::-1]]),
            float(np.median(np.abs(difference[pixels]))),
            is_dark(image, box, pixels),
            bool(shares.any()),
        )


def _kind(blobs: list[_Blob], times: np.ndarray) -> Kind | None:
    """Of one track; None if it is nothing that travels."""
    _, boxes, gaps, contrasts, darks, _ = zip(*blobs, strict=True)
    corners = np.reshape(boxes, (-1, 2, 2))
    width, height = np.median(corners[:, 1] - corners[:, 0], axis=0)
    contrast, gap = np.median(contrasts), np.median(np.min(gaps, axis=1))
    is_upright, is_faint = height >= MIN_UPRIGHT * width, contrast < FAINT
    # The shadow of someone who is out of view comes in along the floor, or palely along a wall.
    is_at_edge = gap <= RIM and contrast < PALE if is_upright else gap <= height
    if is_at_edge and np.mean(darks) > 0.5:
        return None
    # Both sides of a walker's box travel, unless one is the picture's. Flicker grows and shrinks.
    shift = corners[-1] - corners[0]
    if is_upright and not is_faint:
        shift = np.where(np.min(gaps, axis=0).reshape(2, 2) <= RIM, shift[::-1], shift)
    travel = np.linalg.norm(np.abs(shift).min(0) * (shift.prod(0) > 0))
    if min(width, height) < MIN_WIDTH or travel < MIN_TRAVEL * np.sqrt(width * height):
        return None
    if is_faint:  # so is flicker, but that neither lasts nor keeps a course
        centres, seconds = corners.mean(1), times - times[0]
        speed, start = np.polyfit(seconds, centres, 1)
        astray = np.linalg.norm(centres - start - np.outer(seconds, speed), axis=1).mean()
        if len(blobs) < 2 * MIN_FRAMES or astray > travel / 8:
            return None
    # A faint one may be a reflection in glass.
    return "walker" if is_upright and not is_faint else "unsure"


def _edges(image: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def _smooth(image: np.ndarray) -> np.ndarray:
    return cv2.blur(image, (3, 3))


def _median(images: list[np.ndarray]) -> np.ndarray:
    """By exchanges of whole pictures, which is many times quicker than sorting each pixel."""
    images = list(images)
    for stop in range(len(images) - 1, len(images) // 2 - 1, -1):
        for i in range(stop):
            images[i : i + 2] = cv2.min(*images[i : i + 2]), cv2.max(*images[i : i + 2])
    return images[len(images) // 2]


def _warped(image: np.ndarray, matrix: np.ndarray, beyond: int | None = None) -> np.ndarray:
    """What lies outside the picture gets the level `beyond`, or else that of its edge."""
    if np.allclose(matrix, np.eye(3)):
        return image
    mode = cv2.BORDER_REPLICATE if beyond is None else cv2.BORDER_CONSTANT
    size = image.shape[::-1]
    return cv2.warpAffine(image, matrix[:2], size, borderMode=mode, borderValue=[beyond or 0])
