"""Runs a study's detectors on cut-out, zoomed and turned views, and maps what they find back."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.tracking import overlap
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.study.settings.base import resolve
from gaitprivacy.study.settings.detectors import Detector, MaskModel, Yolo
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import bounds, corners, moved_points, window

FAINT = 0.04  # the least score that earns a closer look
PADDING = (114, 114, 114)


class Zoomed(NamedTuple):
    """A part of a frame, zoomed, from which views are taken."""

    pixels: np.ndarray
    zoom: float
    corner: np.ndarray  # of the part, in the frame
    frame_shape: tuple[int, ...]

    @classmethod
    def of(cls, image: np.ndarray, area: tuple[slice, slice], zoom: float) -> "Zoomed":
        part = image[area]
        size = [max(round(side * zoom), 1) for side in part.shape[1::-1]]
        way = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        corner = np.array([area[1].start, area[0].start])
        pixels = part if zoom == 1 else cv2.resize(part, size, interpolation=way)
        return cls(pixels, zoom, corner, image.shape)

    def to_frame(self, view: np.ndarray) -> np.ndarray:
        back = np.diag([1 / self.zoom, 1 / self.zoom, 1])
        back[:2, 2] = self.corner
        return back @ np.linalg.inv(view)


class Found(NamedTuple):
    person: Person  # in the frame's pixels
    score: float
    view: int


type Finder = Callable[[Zoomed, list[np.ndarray], tuple[int, int]], list[Found]]


class Looker:
    """Views are [3, 3] affine maps from a source's pixels into pictures of one width and height."""

    def __init__(self, pose: Detector, masks: Detector, hardware: Hardware, engines: Path) -> None:
        segments = isinstance(masks, MaskModel)
        model = masks if segments else pose
        self.imgsz = model.imgsz if isinstance(model, Yolo) else 0
        self.min_score = model.min_score if isinstance(model, Yolo) else 0.0

        @cache
        def finder(segments: bool, side: int) -> Any:
            own = masks if segments else pose
            if isinstance(own, Yolo):
                changes = {"imgsz": side, "min_score": min(FAINT, own.min_score), "window": False}
                own = own.model_copy(update=changes)
            return resolve(own.driver)(own, hardware, engines)

        self._finder = finder
        self.finders: list[Finder] = [self.masks, self.poses] if segments else [self.poses]

    def masks(self, source: Zoomed, views: list[np.ndarray], size: tuple[int, int]) -> list[Found]:
        masks = self._finder(True, max(size))(_pictures(source, views, size), None)
        found = [(_mask_in_frame(mask, source, views[mask.frame]), mask) for mask in masks]
        return [Found(person, mask.score, mask.frame) for person, mask in found if person]

    def posed(
        self, found: Found, source: Zoomed, view: np.ndarray, size: tuple[int, int]
    ) -> Person:
        """With their joints, if the pose model sees them in that view."""
        person = found.person
        for other in self.poses(source, [view], size) if person.joints is None else ():
            if (
                other.score >= self.min_score
                and overlap(person.box[None], other.person.box[None]) > 0.5
            ):
                return replace(person, joints=other.person.joints)
        return person

    def poses(self, source: Zoomed, views: list[np.ndarray], size: tuple[int, int]) -> list[Found]:
        video = VideoInfo(*size, np.arange(len(views), dtype=float))
        poses = self._finder(False, max(size))(_pictures(source, views, size), video)
        found, limit = [], np.tile(source.frame_shape[1::-1], 2)
        for view, box, score, joints in zip(
            poses.frame, poses.box, poses.score, poses.joints, strict=True
        ):
            back = source.to_frame(views[view])
            outline = moved_points(back, corners(box))
            joints = np.column_stack([moved_points(back, joints[:, :2]), joints[:, 2]])
            box = bounds(outline).clip(0, limit)
            if (box[2:] > box[:2]).all():
                found.append(Found(Person(box, _length(outline), joints), float(score), int(view)))
        return found


def _pictures(source: Zoomed, views: list[np.ndarray], size: tuple[int, int]) -> list[np.ndarray]:
    return [
        cv2.warpAffine(source.pixels, _by_centres(view), size, borderValue=PADDING)
        for view in views
    ]


def _mask_in_frame(mask: Mask, source: Zoomed, view: np.ndarray) -> Person | None:
    pixels, back = mask.pixels(), source.to_frame(view)
    outline = moved_points(back, corners(np.array(mask.box)))
    rows, columns = window(bounds(outline), 0, source.frame_shape)
    size = columns.stop - columns.start, rows.stop - rows.start
    if not min(size):
        return None
    back[:2, 2] = outline[0] - [columns.start, rows.start]
    moved = cv2.warpAffine(pixels * np.uint8(255), _by_centres(back), size) > 100
    left, top, width, height = cv2.boundingRect(moved.view(np.uint8))
    if not width or np.isclose(back[0, 0] * back[0, 1], 0):  # then the network's box still fits
        left, top, width, height = 0, 0, *size
    own = moved[top : top + height, left : left + width]
    mask = Mask.pack(0, columns.start + left, rows.start + top, mask.score, own)
    return Person(np.array(mask.box, float), _length(outline), mask=mask)


def _length(outline: np.ndarray) -> float:
    return float(np.linalg.norm(np.diff(outline, axis=0), axis=1).max())


def _by_centres(matrix: np.ndarray) -> np.ndarray:
    """[2, 3] for OpenCV, which counts from the centre of the first pixel and not its corner."""
    shift = matrix[:2, 2] + matrix[:2, :2].sum(1) / 2 - 0.5
    return np.column_stack([matrix[:2, :2], shift])
