"""Lays the user's live regions of the recording over a drawn shot, except where anyone is.

Around each person, the drawing stays. That box is the same for anyone at that place, in whole
cells and for whole seconds, so that it has neither their stature nor their stride.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from gaitprivacy.anonymizers.retarget.description import CELLS, Description
from gaitprivacy.anonymizers.retarget.gathering import Presence
from gaitprivacy.anonymizers.retarget.things import INTERVAL
from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.video.reader import Video
from gaitprivacy.vision.floor import Floor
from gaitprivacy.vision.regions import moved_boxes, paint_box, share_within

HEIGHT, RADIUS = 2.5, 0.8  # metres of the room that anyone gets, whatever their size and step
GROWTH = 1.5  # from one box to the next, for what does not fit in that
RIM = (255, 255, 255)


@dataclass(frozen=True)
class Live:
    """Of one shot."""

    regions: np.ndarray  # [H, W] uint8, 1 where the recording may show
    periods: np.ndarray  # [frames] rows of `taken`
    taken: np.ndarray  # [periods, rows, columns] uint8, 1 in the cells where someone may be

    def over(self, drawn: Iterable[np.ndarray], true: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        """It takes one of the `true` frames for each drawn one."""
        (height, width), last = self.regions.shape, -1
        for period, image in zip(self.periods, drawn, strict=True):
            if period != last:
                side, last = _side(height), period
                taken = self.taken[period].repeat(side, 0).repeat(side, 1)[:height, :width]
                shown = self.regions & (1 - taken)
                # Or a machine that is not shown would seem to stand still.
                rim = (
                    cv2.dilate(shown, np.ones((3, 3), np.uint8)) & taken & self.regions
                ).nonzero()
            image = cv2.copyTo(next(true), shown, image)
            image[rim] = RIM
            yield image


def regions_of(rectangles: Iterable[tuple[int, int, int, int]], video: Video) -> np.ndarray:
    """[H, W] uint8"""
    regions = np.zeros(video.info.size[::-1], np.uint8)
    for box in rectangles:
        if box[2] > video.info.width or box[3] > video.info.height:
            raise AuditError(
                "`live`: {} reaches beyond the video, which is {}×{}. Give left, top, right and "
                "bottom in its pixels.".format(list(box), *video.info.size)
            )
        paint_box(regions, np.array(box), 0)
    return regions


def live_of(
    regions: np.ndarray,
    shot: Description,
    frames: list[Presence],
    shift: np.ndarray,
    still: Presence,
) -> Live:
    """[3, 3] `shift` lays the reference frame on the empty scene, in whose pixels `still` has
    the people who were found only there."""
    side, floor = _side(len(regions)), shot.floor
    periods = ((shot.times - shot.times[0]) // INTERVAL).astype(int)
    taken = np.zeros((periods[-1] + 1, *-(-np.array(regions.shape) // side)), np.uint8)
    # The figures get room too, or one that is ahead of its person would be painted over.
    figures: list[list[complex]] = [[] for _ in frames]
    for visit in shot.visits:
        rows = range(*visit.frames(shot.times))
        for row, at in zip(
            rows, np.interp(shot.times[rows], visit.times, visit.places), strict=True
        ):
            figures[row].append(at)
    for period, frame, places in zip(periods, frames, figures, strict=True):
        onto = shift @ frame.view
        bodies = np.vstack([moved_boxes(onto, frame.bodies), still.bodies])
        needed = np.vstack([moved_boxes(onto, frame.covers), still.covers])
        rooms = np.vstack([_around(bodies, needed, floor), _rooms(np.array(places), floor)])
        for room in moved_boxes(np.linalg.inv(onto), rooms):
            paint_box(taken[period], room / side, 0)
    return Live(regions, periods, taken)


def _side(height: int) -> int:
    return -(-height // CELLS)


def _around(bodies: np.ndarray, needed: np.ndarray, floor: Floor) -> np.ndarray:
    """[M, 4] boxes that hold all that is `needed` of these [N, 4] bodies."""
    rooms = _rooms(floor.places(bodies @ [0.5, 0, 0.5, 1j]), floor)
    centres = np.tile((rooms[:, :2] + rooms[:, 2:]) / 2, 2)
    halves = np.maximum(abs(rooms - centres), 1) * [-1, -1, 1, 1]
    # A room's floor may be too flat for the margin below the feet, which is anyone's to have.
    halves[:, 3] *= 1.2
    lacking = ((needed - centres) / halves).clip(1)
    rooms = centres + halves * GROWTH ** np.ceil(np.log(lacking) / np.log(GROWTH))
    # A room that stood on someone's head, found as a part of them, would tell their stature.
    inside, rows = share_within(needed, rooms) > 1 - 1e-9, list[int]()
    for row in np.argsort(bodies[:, 1] - bodies[:, 3]):
        if not inside[row, rows].any():
            rows.append(row)
    return rooms[rows]


def _rooms(places: np.ndarray, floor: Floor) -> np.ndarray:
    """[N, 4] around upright cylinders at these places."""
    ring = places[:, None] + RADIUS * np.exp(2j * np.pi * np.arange(8) / 8)
    pixels = np.hstack([floor.pixels(ring), floor.pixels(ring, HEIGHT)])
    sides = np.stack([pixels.real, pixels.imag], 1)
    return np.hstack([sides.min(2), sides.max(2)])
