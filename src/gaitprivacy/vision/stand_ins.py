"""A pose for everyone who is erased, in every frame, so that they can be drawn again."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from gaitprivacy.core.skeleton import STANDING
from gaitprivacy.vision.people import EDGE_SECONDS, Person, boxes_of, tracks_of

# What moves unrecognized is taken for a person if it is this upright for this long, and goes this
# many of its heights.
MIN_UPRIGHT, MIN_SECONDS, MIN_TRAVEL = 1.2, 0.3, 0.5
MIN_LYING = 1.5  # length over width; someone half hidden is merely squat


def people_tracks(
    people: list[list[Person]], times: np.ndarray
) -> Iterator[tuple[list[int], list[Person]]]:
    """The frames of each track that is a person's, and that person in each."""
    for frames, track in tracks_of(people, lambda person: person.doubt != "part"):
        width, height = np.median(_sides(track), axis=0)
        walks = height >= MIN_UPRIGHT * width and np.ptp(times[frames]) >= MIN_SECONDS
        boxes = boxes_of(track)
        walks &= np.ptp(boxes[:, :2] + boxes[:, 2:], axis=0).max() / 2 >= MIN_TRAVEL * height
        if walks or track[0].doubt != "moving":
            yield frames, track


def posed_people(people: list[list[Person]], times: np.ndarray) -> list[list[Person]]:
    """Each frame's people, all with joints."""
    posed: list[list[Person]] = [[] for _ in times]
    for frames, track in people_tracks(people, times):
        for frame, person in zip(frames, with_joints(track, times[frames]), strict=True):
            posed[frame].append(person)
    return posed


def with_joints(track: list[Person], times: np.ndarray) -> list[Person]:
    """Between poses, joints keep their place in the box. Far from any, the figure is stiff."""
    rows = [row for row, own in enumerate(track) if own.joints is not None and not own.doubt]
    boxes, sides = boxes_of(track), _sides(track)
    if rows:
        known = np.array([track[row].joints for row in rows], float)
        known[..., :2] = (known[..., :2] - boxes[rows, None, :2]) / sides[rows, None]
    places = np.interp(times, times[rows], np.arange(len(rows))) if rows else ()
    posed = []
    for row, person in enumerate(track):
        joints = person.joints
        if rows and (joints is None or person.doubt):
            place, near = places[row], rows[round(places[row])]
            is_alike = (sides[near, 0] > sides[near, 1]) == (sides[row, 0] > sides[row, 1])
            if is_alike and abs(times[near] - times[row]) <= EDGE_SECONDS:
                before, after = known[int(place)], known[int(np.ceil(place))]
                joints = before + place % 1 * (after - before)
                joints[:, :2] = joints[:, :2] * sides[row] + boxes[row, :2]
        posed.append(replace(person, joints=stiff_pose(person) if joints is None else joints))
    return posed


def stiff_pose(person: Person) -> np.ndarray:
    """[17, 3] upright in their box, or lying along it. Which end is the head is a guess."""
    centre, up = (person.box[:2] + person.box[2:]) / 2, -1j * (person.box[3] - person.box[1])
    sides = np.diff(cv2.boxPoints(cv2.minAreaRect(person.hull().astype(np.float32)))[:3], axis=0)
    short, long = sorted((complex(*side) for side in sides), key=abs)
    if abs(long) >= MIN_LYING * abs(short) and abs(long.real) > abs(long.imag):
        up = long if long.real > 0 else -long
    points = (np.array(STANDING) @ [1, 1j] + 0.5j) * 1j * up
    return np.column_stack([points.real + centre[0], points.imag + centre[1], np.full(17, 0.9)])


def _sides(track: list[Person]) -> np.ndarray:
    boxes = boxes_of(track)
    return np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
