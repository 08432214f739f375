"""One person's sightings over time, and where they put that person's feet."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaitprivacy.core.skeleton import ANKLES, HIPS, SHOULDERS
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.tracking import groups
from gaitprivacy.vision.floor import ANKLE
from gaitprivacy.vision.regions import moved_points

SURE = 0.3  # confidence
LEGS_IN_TRUNKS = 1.53  # from the hips to between the ankles
EDGE = 1.5  # pixels


@dataclass(frozen=True)
class Track:
    """N sightings, with gaps between them. Points are complex pixels."""

    times: np.ndarray  # [N] seconds, rising
    boxes: np.ndarray  # [N, 4] left, top, right, bottom
    points: np.ndarray  # [N, 17]; NaN where a joint was guessed, or there is no pose
    whole: np.ndarray  # [N] bool: false where the picture's edge cuts the box

    @classmethod
    def of(
        cls, times: np.ndarray, boxes: np.ndarray, joints: np.ndarray, picture: tuple[float, float]
    ) -> "Track":
        """From joints [N, 17, 3] with their confidences, in a picture of this width and height."""
        limit = np.subtract(picture, EDGE)
        # Pose models press the joints that are out of view against the edge.
        inside = ((abs(joints[..., :2]) > EDGE) & (joints[..., :2] < limit)).all(2)
        # Some tools' confidences are low throughout.
        sure = min(SURE, np.nan_to_num(joints[..., 2]).max(initial=0) / 2)
        points = joints[..., 0].astype(float) + 1j * joints[..., 1]
        known = inside & (joints[..., 2] >= sure)
        whole = np.minimum(boxes[:, :2] - EDGE, limit - boxes[:, 2:]).min(1) > 0
        return cls(times, boxes.astype(float), np.where(known, points, np.nan), whole)

    @classmethod
    def stacked(cls, tracks: Iterable["Track"]) -> "Track":
        parts = [(own.times, own.boxes, own.points, own.whole) for own in tracks]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> "Track":
        return Track(self.times[rows], self.boxes[rows], self.points[rows], self.whole[rows])

    def moved(self, matrix: np.ndarray) -> "Track":
        """Through a [3, 3] homography."""
        points = moved_points(matrix, np.c_[self.points.real.ravel(), self.points.imag.ravel()])
        boxes = moved_points(matrix, self.boxes.reshape(-1, 2)).reshape(-1, 4)
        return Track(self.times, boxes, (points @ [1, 1j]).reshape(-1, 17), self.whole)

    def middle(self, pair: list[int]) -> np.ndarray:
        """[N] between two joints, or at the one that was seen."""
        left, right = self.points[:, pair].T
        return np.where(np.isnan(left), right, np.where(np.isnan(right), left, (left + right) / 2))

    @cached_property
    def feet(self) -> tuple[np.ndarray, np.ndarray]:
        """[N] pixels, and [N] how many metres above the floor they are.

        They are the ankles wherever those show, since a place that is taken from someone's size
        would hold their stature.
        """
        ankles, hips = self.points[:, ANKLES].mean(1), self.middle(HIPS)
        trunks = hips - self.middle(SHOULDERS)
        legs = abs(ankles - hips) / np.maximum(abs(trunks), 1e-6)
        ratio = np.nanmedian(legs) if np.isfinite(legs).any() else LEGS_IN_TRUNKS
        # Hidden legs are taken to hang straight down, however the trunk leans.
        feet = np.where(np.isnan(ankles), hips + 1j * ratio * abs(trunks), ankles)
        is_boxed, (left, top, right, bottom) = np.isnan(feet), self.boxes.T
        across, is_wide = (left + right) / 2, right - left > 0.7 * (bottom - top)
        if (known := ~is_boxed | ~is_wide).any():
            # The feet of someone who lies are at that end of their box where they stood.
            stood = np.where(is_boxed, across, feet.real)[known]
            inset = 0.05 * (right - left)
            across = np.interp(self.times, self.times[known], stood).clip(
                left + inset, right - inset
            )
        soles = across + 1j * bottom
        return np.where(is_boxed, soles, feet), np.where(is_boxed, 0, ANKLE)


def tracks_in(poses: Poses) -> dict[int, Track]:
    """By number, with the walker as -1."""
    picture = poses.video.size if poses.video.is_sized else (np.inf, np.inf)
    times = poses.video.times[poses.frame]
    return {
        number: Track.of(times[rows], poses.box[rows], poses.joints[rows], picture)
        for number, rows in groups(np.where(poses.walker, -1, np.maximum(poses.track, 0)))
    }
