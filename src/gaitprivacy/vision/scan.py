"""The harder search, for people who are too small or too far from upright for a frame's one look.

Some frames are searched in tiles, at their own resolution and at each half of it, and fewer of
them also in quarter turns. Only what changed since the last such search is searched again. Whoever
scores low there must be confirmed in a close-up, which is turned until they stand upright.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from gaitprivacy.data.tracking import overlap
from gaitprivacy.vision.background import difference
from gaitprivacy.vision.close_ups import ALL_WAYS, UPRIGHT, confirmed
from gaitprivacy.vision.cover import cover, covered
from gaitprivacy.vision.people import Person, Sightings, boxes_of
from gaitprivacy.vision.reel import working_shrink
from gaitprivacy.vision.regions import shrunk, window
from gaitprivacy.vision.shots import SAME, CameraFollower, Step, travel
from gaitprivacy.vision.tiles import is_cut, tiles, turned, zooms
from gaitprivacy.vision.views import Finder, Found, Looker, Zoomed

# Seconds between searches: usually, while they find someone, and while the camera travels.
CALM, BUSY, TRAVELLING = 1.0, 0.33, 0.25
TURNED, TURNED_TRAVELLING = 4.0, 2.0
ANEW = 60.0  # after which even what has not changed is searched again
TURNED_WAY = 0.4  # picture sizes that the camera may pan between turned searches
CHANGE = 20  # levels
SURE, SURE_TURNED = 0.4, 0.75  # scores that need no close-up
MAX_CLOSE_UPS = (
    40  # of each kind in a frame; the likelier of those beyond it are covered as they are
)
KNOWN = 0.95  # of someone's pixels; with this much covered, they are known already
# Under a travelling camera, the pose model's guesses at people this small are covered as they are.
MAGNIFY, MAX_MAGNIFIED_SIDE, TINY_HEIGHT, TINY_SCORE = 2, 4096, 120, 0.1


@dataclass
class _Last:
    """When a kind of search last ran."""

    time: float = -math.inf
    picture: np.ndarray | None = None

    def is_due(self, time: float, wait: float) -> bool:
        return time - self.time >= wait - 1e-3

    def changes(self, picture: np.ndarray, time: float) -> np.ndarray:
        """[h, w] uint8: where `picture` differs from the last one, which it replaces."""
        before, self.picture, self.time = self.picture, picture, time
        if before is None:
            return np.ones(picture.shape[:2], np.uint8)
        changed = (difference(picture, before) >= CHANGE).view(np.uint8)
        return cv2.erode(changed, np.ones((2, 2), np.uint8))


def scanned(looker: Looker, sightings: Sightings, times: np.ndarray) -> Sightings:
    """The same, with those whom this search finds added."""
    camera, way, wait, parallax = CameraFollower(), SAME, CALM, 0.0
    upright, turning, anew = _Last(), _Last(), _Last()
    for frame, (image, known) in enumerate(sightings):
        step, time = camera(image, known), float(times[frame])
        way, parallax = way @ step.matrix, parallax + 0.2 * (_has_parallax(step) - parallax)
        if step.is_cut or anew.is_due(time, ANEW):
            upright, turning, anew = _Last(), _Last(), _Last(time)
        travels, is_last = parallax > 0.3, frame == len(times) - 1
        turn = turning.is_due(time, CALM if is_last else TURNED_TRAVELLING if travels else TURNED)
        turn |= travel(way, image.shape) > TURNED_WAY
        if not (turn or is_last or upright.is_due(time, TRAVELLING if travels else wait)):
            yield image, known
            continue
        small = shrunk(image, max(image.shape) // working_shrink(image.shape))
        changed = upright.changes(small, time)
        if turn:
            changed, way = changed | turning.changes(small, time), SAME
        search = _Search(looker, image, known, changed)
        search.confirm(range(4 if turn else 1))
        if travels:
            search.magnify()
        wait = BUSY if search.found or step.moves else CALM
        yield image, known + search.found


def searched(looker: Looker, image: np.ndarray) -> list[Person]:
    """Everyone in one picture, by every search that any frame gets."""
    search = _Search(looker, image, [], np.ones(image.shape[:2], np.uint8))
    search.confirm(range(4))
    search.magnify()
    return search.found


def _has_parallax(step: Step) -> bool:
    return (step.moves and step.parallax > 0.15) or step.unrest > 0.1


def _joined(person: Person, others: Iterable[Person]) -> Person:
    """A pose with the other model's mask, which covers far less than the box of a tilted body."""
    for other in others if person.mask is None else ():
        if other.mask and overlap(person.box[None], other.box[None]) > 0.75:
            return replace(other, joints=person.joints)
    return person


class _Search:
    """Of one frame."""

    def __init__(
        self, looker: Looker, image: np.ndarray, known: list[Person], changed: np.ndarray
    ) -> None:
        self.looker, self.image, self.known = looker, image, known
        self.found: list[Person] = []
        self.done = covered(known, "body", image.shape)
        self.changed = changed & (cv2.resize(self.done, changed.shape[::-1]) == 0)

    def confirm(self, turns: range) -> None:
        levels = zooms(self.image.shape, self.looker.imgsz)
        # Each model misses many a lying person whom the other sees.
        finders = self.looker.finders[: 1 if len(turns) == 1 else None]
        candidates = [
            (*own, find)
            for zoom, find in product(levels, finders)
            for own in self._look(find, zoom, turns)
        ]
        tried = {tilts: np.empty((0, 4)) for tilts in (UPRIGHT, ALL_WAYS)}
        for (person, score, _), turn, find in sorted(candidates, key=lambda own: -own[0].score):
            if self._knows(person):
                continue
            if score >= (SURE_TURNED if turn else SURE):
                others = (own.person for own, way, _ in candidates if way == turn)
                self._add(_joined(person, others))
                continue
            width, height = person.box[2:] - person.box[:2]
            tilts = ALL_WAYS if turn or (len(turns) > 1 and width > 0.6 * height) else UPRIGHT
            if (overlap(person.box[None], tried[tilts]) > 0.6).any():
                continue
            tried[tilts] = np.vstack([tried[tilts], person.box])
            if len(tried[tilts]) <= MAX_CLOSE_UPS:
                self._add(confirmed(self.looker, find, self.image, person.box, tilts))
            elif score >= TINY_SCORE:
                self._add(person)

    def magnify(self) -> None:
        """A second opinion on the smallest people, since nothing is known of what moves."""
        zoom = min(MAGNIFY, MAX_MAGNIFIED_SIDE / max(self.image.shape))
        if zoom * max(self.image.shape) > self.looker.imgsz:
            for (person, score, _), _ in self._look(self.looker.poses, zoom, range(1)):
                width, height = person.box[2:] - person.box[:2]
                if score >= TINY_SCORE and width <= height <= TINY_HEIGHT:
                    self._add(replace(person, joints=None))

    def _look(self, find: Finder, zoom: float, turns: range) -> Iterator[tuple[Found, int]]:
        source = Zoomed.of(self.image, np.s_[0:, 0:], zoom)
        wanted = tiles(source.pixels.shape, lambda tile: self._has_changed(tile / zoom))
        # Opposite turns have one size, and so run side by side.
        for pair, tile in product(filter(None, (turns[::2], turns[1::2])), wanted):
            views, sizes = zip(*(turned(tile, turn) for turn in pair), strict=True)
            for own in find(source, list(views), sizes[0]):
                box = own.person.box
                if self._has_changed(box) and not is_cut(box * zoom, tile, source.pixels.shape):
                    yield own, pair[own.view]

    def _has_changed(self, box: np.ndarray) -> bool:
        scale = self.changed.shape[1] / self.image.shape[1]
        return bool(self.changed[window(box * scale, 1, self.changed.shape)].any())

    def _knows(self, person: Person) -> bool:
        inside = self.done[window(person.box, 0, self.done.shape)]
        if person.mask:
            inside = inside[person.mask.pixels() > 0]
        elif (overlap(person.box[None], boxes_of(self.known + self.found)) > 0.7).any():
            return True
        return not inside.size or bool(inside.mean() >= KNOWN)

    def _add(self, person: Person | None) -> None:
        if person and not self._knows(person):
            self.found.append(replace(person, is_scanned=True))
            area, pixels = cover(person, "body", self.image.shape)
            self.done[area] |= pixels
