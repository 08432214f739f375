"""Follows each person from look to look, for as long as nobody could be mistaken for them.

An audit's own tracker joins what it can. A walk that passed to another person would lower every
attack's accuracy, so here a trail ends wherever there is doubt.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.core.skeleton import HIPS, KNEES, SHOULDERS
from gaitprivacy.data.tracking import overlap
from gaitprivacy.stages.walks.likeness import clothes, is_other_clothes
from gaitprivacy.stages.walks.looking import INTERVAL, Look
from gaitprivacy.vision.tracks import SURE

MAX_GAP = 0.7  # seconds without a sighting
MAX_SECONDS = 60.0  # of one trail, so that someone who stays for hours takes no more memory
REACH = 0.25  # body heights from where someone was expected
DRIFT = 0.6  # more of them for each second that has passed
MARGIN = 0.15  # body heights by which the best match must beat the next
ENTANGLED = 0.25  # the overlap at which a tracker may swap two people
DOUBLE = 0.04  # body heights between the joints of two detections of one person
NEAR_EDGE = 0.15  # body heights
THUMBNAIL = 128  # pixels high


class Sighting(NamedTuple):
    frame: int
    time: float
    box: np.ndarray  # [4]
    score: float
    is_whole: bool  # upright, and seen from the shoulders to the knees at least
    is_alone: bool  # nobody else is within a body height
    is_at_edge: bool  # about to leave by a side of the picture, or just in
    clothes: np.ndarray
    thumbnail: bytes


@dataclass(eq=False)
class _Trail:
    seen: list[Sighting]

    def expected(self, time: float) -> np.ndarray:
        before, last = self.seen[-4:][0], self.seen[-1]
        step = (last.box - before.box).reshape(2, 2).mean(0) / max(last.time - before.time, 1e-6)
        return last.box + np.tile(step, 2) * (time - last.time)

    def looks_unlike(self, person: Sighting) -> bool:
        """Sun and shade change colours too, so they count only where two could have met."""
        recent = self.seen[-5:]
        is_unbroken = person.time - recent[-1].time < 1.5 * INTERVAL
        if is_unbroken and all(own.is_alone for own in (*recent, person)):
            return False
        return is_other_clothes([own.clothes for own in recent], person.clothes)

    def is_over(self, time: float) -> bool:
        return time - self.seen[-1].time > MAX_GAP or time - self.seen[0].time > MAX_SECONDS


def trails(looks: Iterable[Look], times: np.ndarray) -> Iterator[list[Sighting]]:
    """Each one as it ends."""
    live: list[_Trail] = []
    for look in looks:
        time = float(times[look.frame])
        yield from (trail.seen for trail in live if trail.is_over(time))
        live = [trail for trail in live if not trail.is_over(time)]
        rows = _distinct(look)
        is_alone = (_distances(look.boxes[rows], look.boxes[rows]) < 1).sum(1) == 1
        people = [_sighting(look, *own, time) for own in zip(rows, is_alone.tolist(), strict=True)]
        live, ended = _continued(live, people, time)
        yield from (trail.seen for trail in ended)
    yield from (trail.seen for trail in live)


def _continued(
    live: list[_Trail], people: list[Sighting], time: float
) -> tuple[list[_Trail], list[_Trail]]:
    """The trails that go on or begin, and those that end here."""
    boxes = np.reshape([person.box for person in people], (-1, 4))
    expected = np.reshape([trail.expected(time) for trail in live], (-1, 4))
    waits = np.array([time - trail.seen[-1].time for trail in live])
    distance = _distances(expected, boxes)
    distance[distance > REACH + DRIFT * waits[:, None]] = np.inf
    is_entangled = (overlap(boxes, boxes) > ENTANGLED).sum(1) > 1
    # Whoever has just been lost may be right behind someone else.
    may_hide = overlap(expected, boxes) > ENTANGLED
    going, ended = [], []
    begins = ~is_entangled & (may_hide.sum(0) < 2)
    for index, trail in enumerate(live):
        if not np.isfinite(distance[index]).any():
            going.append(trail)
            continue
        row = int(distance[index].argmin())
        rivals = np.r_[np.delete(distance[index], row), np.delete(distance[:, row], index)]
        best, person = distance[index, row], people[row]
        is_hiding = np.delete(may_hide[:, row], index).any()
        if (distance[:, row] + MARGIN <= best).any() and not may_hide[index, row]:
            going.append(trail)  # that is plainly someone else, and this one was missed
        elif (
            (rivals < best + MARGIN).any()
            or is_entangled[row]
            or is_hiding
            or trail.looks_unlike(person)
        ):
            ended.append(trail)
        else:
            trail.seen.append(person)
            going.append(trail)
            begins[row] = False
    return going + [_Trail([people[row]]) for row in np.flatnonzero(begins)], ended


def _distances(expected: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """[trails, people] in body heights, by the boxes' middles, tops and bottoms."""
    left, top, right, bottom = np.moveaxis(expected[:, None] - boxes, -1, 0)
    heights = np.maximum((expected[:, 3] - expected[:, 1])[:, None], 1)
    return np.hypot((left + right) / 2, np.maximum(abs(top), abs(bottom))) / heights


def _distinct(look: Look) -> list[int]:
    """Without second detections of one person."""
    points, kept = look.joints[..., :2], list[int]()
    for row in np.argsort(-look.scores).tolist():
        apart = np.median(np.linalg.norm(points[kept] - points[row], axis=2), axis=1)
        if (apart > DOUBLE * (look.boxes[row, 3] - look.boxes[row, 1])).all():
            kept.append(row)
    return kept


def _sighting(look: Look, row: int, is_alone: bool, time: float) -> Sighting:
    box, joints = look.boxes[row], look.joints[row]
    width, height = box[2:] - box[:2]
    shows = (joints[[SHOULDERS, HIPS, KNEES], 2].max(1) >= SURE).all()
    is_whole = bool(shows and height > width)
    colours = clothes(look.image, joints, height)
    is_at_edge = bool(min(box[0], look.image.shape[1] - box[2]) < NEAR_EDGE * height)
    thumbnail = _thumbnail(look.image, box)
    place = look.frame, time, box, float(look.scores[row])
    return Sighting(*place, is_whole, is_alone, is_at_edge, colours, thumbnail)


def _thumbnail(image: np.ndarray, box: np.ndarray) -> bytes:
    """Half as wide as it is high, with the person in the middle."""
    height = 1.1 * max(box[3] - box[1], 4)
    centre = box.reshape(2, 2).mean(0).tolist()
    patch = cv2.getRectSubPix(image, (round(height / 2), round(height)), centre)
    method = cv2.INTER_AREA if height > THUMBNAIL else cv2.INTER_CUBIC
    small = cv2.resize(patch, (THUMBNAIL // 2, THUMBNAIL), interpolation=method)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
