"""Follows people by their pixels through the frames in which no detector sees them.

Whoever is lost is still there for as long as their place looks the same, however long that is.
"""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.tracking import match, overlap
from gaitprivacy.vision.cover import OUTLINE_MARGIN, convex_cover
from gaitprivacy.vision.people import EDGE_SECONDS, MAX_SWING, Doubt, Person, boxes_of
from gaitprivacy.vision.reel import Reel
from gaitprivacy.vision.regions import bounds, corners, moved_points, share_within
from gaitprivacy.vision.shots import SAME, Step
from gaitprivacy.vision.templates import Template

MAX_SPEED = 3.0  # body heights a second
FOLLOW_SECONDS = 1.2  # for someone who only looks alike; the harder search comes back sooner
STILL_SECONDS = 0.3  # of looking the same, which a slow walker does for a few frames
# Someone who kept within this many body heights for this long may have crouched when they vanish.
SETTLED_WITHIN, SETTLED_SECONDS = 0.2, 1.0


class _Moment(NamedTuple):
    frame: int
    seconds: float  # since the frame before
    people: list[Person]
    boxes: np.ndarray  # theirs


def followed(
    people: list[list[Person]], reel: Reel, steps: list[Step], times: np.ndarray
) -> list[list[Person]]:
    """For each frame of one shot, those who are there though they are not among its `people`."""
    added: list[list[Person]] = [[] for _ in people]
    for frames in (range(len(people)), range(len(people) - 1, -1, -1)):
        live = [_Follower(reel, frames[0], person) for person in people[frames[0]]]
        for before, frame in pairwise(frames):
            if (step := steps[max(before, frame)].matrix) is not SAME:
                for own in live:
                    own.carry(step if frame < before else np.linalg.inv(step))
            seconds = abs(times[frame] - times[before])
            now = _Moment(frame, seconds, people[frame], boxes_of(people[frame]))
            seen = [_Follower(reel, frame, person) for person in now.people]
            lost = [(own, own.person(frame)) for own in _unseen(live, seen, now)]
            live = seen + [own for own, person in lost if person]
            added[frame] += [person for _, person in lost if person]
    return added


def _unseen(live: list["_Follower"], seen: list["_Follower"], now: _Moment) -> list["_Follower"]:
    """Those of the frame before who are still there, and are none of those `seen`."""
    expected = np.reshape([own.expected(now.seconds) for own in live], (-1, 4))
    owners, inside = match(overlap(expected, now.boxes), 0.35), share_within(expected, now.boxes)
    new = np.delete(now.boxes, list(owners.values()), 0)
    lost = []
    for row, own in enumerate(live):
        if own.missing and overlap(own.settled_at[None], new).any():
            own.settled = 0  # they have got up, and are seen as someone new
        if row in owners:
            seen[owners[row]].succeed(own, now.seconds)
            # A detector may see only a part of someone who lies as before.
            if inside[row, owners[row]] < 0.85 and own.stays(now):
                lost.append(own)
        elif own.stays(now) or (not own.is_hidden(now) and own.moves_on(now)):
            shares = overlap(own.box[None], now.boxes)[0]
            if not own.is_among(now):
                lost.append(own)
            elif shares.max() > 0.5:
                seen[shares.argmax()].velocity = own.velocity
        elif own.is_hidden(now):
            lost.append(own)
        elif own.may_have_crouched:
            lost.append(own.assumed(now.frame))
    boxes = np.reshape([own.box for own in lost], (-1, 4))
    twins = np.triu(overlap(boxes, boxes) > 0.8, 1).sum(0)
    return [own for own, has_twin in zip(lost, twins, strict=True) if not has_twin]


class _Follower:
    def __init__(self, reel: Reel, frame: int, sighting: Person) -> None:
        self.reel, self.frame, self.sighting = reel, frame, sighting
        self.box = sighting.box.astype(float)  # where they are now
        self.left_at = self.box  # where their pixels were last found
        self.settled_at = self.box
        self.velocity: np.ndarray | None = None  # pixels a second, beyond the camera's
        # All in seconds. Someone in doubt is taken over from an earlier look, and has long stood.
        self.still = self.settled = SETTLED_SECONDS if sighting.doubt else 0.0
        self.changed = 0.0  # in which they did not look the same
        self.missing = 0.0  # since their pixels were last found

    @cached_property
    def template(self) -> Template:
        return Template(self.reel, self.frame, self.sighting)

    @cached_property
    def hull(self) -> np.ndarray:
        return self.sighting.hull()

    @property
    def is_still(self) -> bool:
        return self.still >= STILL_SECONDS

    @property
    def may_have_crouched(self) -> bool:
        """At an edge of the picture, they have rather left."""
        size = self.reel.shape[1::-1]
        is_inside = (self.settled_at[:2] > 2).all() and (self.settled_at[2:] + 2 < size).all()
        return bool(is_inside and self.settled >= SETTLED_SECONDS)

    def assumed(self, frame: int) -> "_Follower":
        """Whatever their place shows now is taken to be them."""
        mask = self._cover(frame, corners(self.settled_at))
        person = Person(self.settled_at, self.sighting.height, mask=mask, doubt="assumed")
        return _Follower(self.reel, frame, person)

    def carry(self, camera: np.ndarray) -> None:
        boxes = self.box, self.left_at, self.settled_at
        self.box, self.left_at, self.settled_at = (_carried(own, camera) for own in boxes)

    def expected(self, seconds: float) -> np.ndarray:
        return self.box if self.velocity is None else self.box + np.tile(self.velocity, 2) * seconds

    def succeed(self, earlier: "_Follower", seconds: float) -> None:
        self.velocity, self.settled_at = earlier.velocity, earlier.settled_at
        self.settled = earlier.settled
        self._arrive(earlier.box, seconds, is_sure=True)

    def stays(self, now: _Moment) -> bool:
        in_front = now.boxes[overlap(self.left_at[None], now.boxes)[0] < 0.5]
        if not self.template.is_same(now.frame, self.left_at, in_front):
            return False
        self.box, self.missing = self.left_at, 0
        self.still, self.settled = self.still + now.seconds, self.settled + now.seconds
        if self.is_still:
            self.velocity, self.changed = np.zeros(2), 0
        return True

    def is_hidden(self, now: _Moment) -> bool:
        """Whether they stood still until someone passed in front of them."""
        if not self.is_still or not overlap(self.box[None], now.boxes).any():
            return False
        if self.sighting.doubt == "assumed" and self.is_among(now):
            return False  # someone stands in their very place
        return self.template.is_same(now.frame, self.box, now.boxes) is not False

    def moves_on(self, now: _Moment) -> bool:
        """Goes to where they look most alike, or else straight on. False once that is too long."""
        speed = MAX_SPEED if self.velocity is None else MAX_SPEED / 2
        before, self.box = self.box, self.expected(now.seconds)
        found = self.template.find(now.frame, self.box, speed * now.seconds * self.sighting.height)
        if found:
            self.box, self.left_at, self.missing = found.box, found.box, 0
            self._arrive(before, now.seconds, is_sure=found.is_same)
        else:
            self.missing += now.seconds
        if found and found.is_same:  # as when the camera's way is a bit off
            self.still += now.seconds
            return True
        self.still, self.changed = 0, self.changed + now.seconds
        is_first = self.changed == now.seconds  # however few frames a second there are
        return is_first or (self.missing <= EDGE_SECONDS and self.changed <= FOLLOW_SECONDS)

    def is_among(self, now: _Moment) -> bool:
        """Whether they are someone who is seen in this frame, or a piece of them."""
        shares = overlap(self.box[None], now.boxes)[0]
        if ((shares > 0.5) & (share_within(self.box[None], now.boxes)[0] > 0.85)).any():
            return True
        if self.missing or self.is_still:  # they may be behind someone
            return False
        near = [now.people[row] for row in np.flatnonzero(shares)]
        masks = [own.mask for own in near if own.mask and not own.doubt]
        return self.template.share_under(masks, self.box) > 0.75

    def person(self, frame: int) -> Person | None:
        """None if they are out of the picture."""
        seen = self.sighting
        places = [self.box, self.left_at] if self.missing else [self.box]
        points = np.vstack([_placed(self.hull, seen.box, place) for place in places])
        # Legs swing by about a height a second, and heads less.
        swing = 0 if self.is_still else min(self.changed, MAX_SWING) * seen.height
        sideways = np.outer(np.interp(points[:, 1], self.box[[1, 3]], [0.3, 1]), [swing, 0])
        if not (mask := self._cover(frame, np.vstack([points - sideways, points + sideways]))):
            return None
        joints = seen.joints
        if joints is not None:
            joints = np.column_stack([_placed(joints[:, :2], seen.box, self.box), joints[:, 2]])
        doubt: Doubt = "guessed" if self.missing else "missed"
        if seen.doubt == "assumed":
            doubt = "assumed"
        elif self.is_still or not self.changed:
            doubt = "held"
        return replace(seen, box=self.box, joints=joints, mask=mask, doubt=doubt, sway=swing)

    def _cover(self, frame: int, points: np.ndarray) -> Mask | None:
        margin = 0 if self.sighting.doubt else max(OUTLINE_MARGIN * self.sighting.height, 2)
        (rows, columns), pixels = convex_cover(points, margin, self.reel.shape)
        return Mask.pack(frame, columns.start, rows.start, 0, pixels) if pixels.any() else None

    def _arrive(self, before: np.ndarray, seconds: float, is_sure: bool) -> None:
        """They have come from there. Speed is smoothed, since limbs make boxes breathe."""
        height = self.sighting.height
        step = _shift(before, self.box) / max(seconds, 1e-3)
        step *= min(MAX_SPEED * height / max(float(np.hypot(*step)), 1e-6), 1)
        known = step / 2 if self.velocity is None else self.velocity
        self.velocity = known + min(4 * seconds, 0.5) * (step - known)
        if np.hypot(*_shift(self.settled_at, self.box)) <= SETTLED_WITHIN * height:
            self.settled += seconds * is_sure
        else:
            self.settled_at, self.settled = self.box, 0


def _shift(box: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (other[:2] + other[2:] - box[:2] - box[2:]) / 2


def _carried(box: np.ndarray, camera: np.ndarray) -> np.ndarray:
    """Moved and scaled. The bounds of its corners would grow with each turn of the camera."""
    points = moved_points(camera, corners(box))
    return bounds((points + points[[1, 2, 3, 0]]) / 2)


def _placed(points: np.ndarray, box: np.ndarray, other: np.ndarray) -> np.ndarray:
    scale = (other[2:] - other[:2]) / np.maximum(box[2:] - box[:2], 1)
    return (points - box[:2]) * scale + other[:2]
