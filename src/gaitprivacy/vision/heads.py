"""Where someone's head is. It need not be at the top of their box, and may not be known."""

from dataclasses import replace

import numpy as np

from gaitprivacy.core.skeleton import HEAD, HIPS, SHOULDERS
from gaitprivacy.vision.people import EDGE_SECONDS, Person, boxes_of, tracks_of

RADIUS = 0.11  # body heights
# A pose model often takes a tilted person's feet for their head, but is then unsure of that head.
MIN_CONFIDENCE = 0.6
_PLACED = ("", "missed", "held", "part")  # the doubts that leave someone's place known


def has_head(person: Person) -> bool:
    if person.doubt not in _PLACED:
        return False
    is_posed = person.joints is not None and person.joints[HEAD, 2].max() >= MIN_CONFIDENCE
    return bool(is_posed or person.head is not None)


def head_disc(person: Person) -> tuple[np.ndarray, float]:
    """The centre and radius of a circle that holds the head with room to spare. Unless they
    `has_head`, it is a guess."""
    radius = RADIUS * person.height
    if person.head is not None:
        return person.head[:2], float(person.head[2])
    if person.joints is None:
        return np.array([person.box[[0, 2]].mean(), person.box[1] + 0.7 * radius]), radius
    points = person.joints[HEAD, :2]
    centre = points.mean(0)
    return centre, max(radius, 1.8 * np.linalg.norm(points - centre, axis=1).max())


def tilt(person: Person) -> float:
    """From 0 for someone within 20° of upright, to 1 from 45° on."""
    if person.joints is None:
        return 0
    across, down = person.joints[HIPS, :2].mean(0) - person.joints[SHOULDERS, :2].mean(0)
    angle = np.nan_to_num(abs(np.degrees(np.arctan2(across, down))))
    return float(np.interp(angle, [20, 45], [0, 1]))


def with_heads(people: list[list[Person]], times: np.ndarray) -> list[list[Person]]:
    """A head that is unsure in one frame is where it was sure a moment before or after. Someone
    tilted may have turned since."""
    headed: list[list[Person]] = [[] for _ in people]
    for frames, track in tracks_of(people, lambda _: True):
        sure = np.flatnonzero([has_head(own) and not own.doubt and not tilt(own) for own in track])
        boxes, own_times = boxes_of(track), times[frames]
        sides = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
        for row, (frame, person) in enumerate(zip(frames, track, strict=True)):
            if len(sure) and not has_head(person):
                near = sure[np.abs(own_times[sure] - own_times[row]).argmin()]
                is_alike = (np.abs(sides[row] - sides[near]) < 0.25 * person.height).all()
                if is_alike and abs(own_times[near] - own_times[row]) <= 2 * EDGE_SECONDS:
                    centre, radius = head_disc(track[near])
                    centre = (centre - boxes[near, :2]) / sides[near] * sides[row] + boxes[row, :2]
                    person = replace(person, head=np.r_[centre, 1.4 * radius])
            headed[frame].append(person)
    return headed
