"""Tells from their empty scenes which recordings were made by one camera that has not moved.

Neither a folder nor a file's name is evidence of that. Where the pictures leave doubt, as before a
plain wall, recordings are kept apart, which costs only what they would have shared.
"""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from gaitprivacy.vision.background import difference, filled, lit_as
from gaitprivacy.vision.regions import shrunk

SIDE = 240  # pixels on the longer side; a camera that has turned by two of them is another
CELLS = 8  # across and down
FAINT = 1.5  # levels; a cell with less detail than this shows nothing
ALIKE = 0.6  # the correlation of a cell's detail in two pictures
AGREEING = 0.75  # of the cells with detail; things are moved, parked and put down
TELLING = 0.25  # of all cells, that must agree; a burnt-in clock is the same in many cameras
CHANGE, MOST_CHANGED = 30, 0.1  # levels, and the share of a scene that may differ by them


@dataclass(frozen=True)
class View:
    """A picture of the empty scene, made small."""

    size: tuple[int, int]  # the recording's width and height
    small: np.ndarray  # BGR
    seen: np.ndarray  # [h, w] bool; false around where someone stood throughout

    @classmethod
    def of(cls, scene: np.ndarray, holes: np.ndarray | None = None) -> "View":
        """`holes` are [H, W] uint8."""
        holes = np.zeros(scene.shape[:2], np.uint8) if holes is None else holes
        near = cv2.dilate(shrunk((holes > 0) * np.uint8(255), SIDE), np.ones((9, 9), np.uint8))
        return cls(
            (scene.shape[1], scene.shape[0]), shrunk(filled(scene, holes > 0), SIDE), near == 0
        )

    @cached_property
    def detail(self) -> np.ndarray:
        grey = cv2.cvtColor(self.small, cv2.COLOR_BGR2GRAY).astype(np.float32)
        return cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 2.5)

    def agreement(self, other: "View") -> tuple[bool, bool]:
        """Whether nothing speaks against one camera, and whether the pictures also prove it."""
        if self.size != other.size:
            return False, False
        ours, theirs = (own.detail * (self.seen & other.seen) for own in (self, other))
        shared, *powers = (
            cv2.resize(own, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
            for own in (ours * theirs, ours**2, theirs**2)
        )
        shows = np.maximum(*powers) > FAINT**2
        agreeing = np.count_nonzero(shows & (shared > ALIKE * np.sqrt(powers[0] * powers[1])))
        may_be = bool(agreeing >= AGREEING * shows.sum())
        return may_be, may_be and bool(agreeing >= TELLING * CELLS**2)

    def may_replace(self, other: "View") -> bool:
        """Whether one camera's picture can stand for the other: the day's not for the night's."""
        if not self.agreement(other)[0]:
            return False
        changed = difference(lit_as(self.small, other.small), other.small) >= CHANGE
        return bool((changed & self.seen & other.seen).mean() <= MOST_CHANGED)


@dataclass
class Cameras:
    """Call it with each recording in turn, for the name of its camera."""

    known: dict[str, View] = field(default_factory=dict)  # of those that the user has not named

    def __call__(self, name: str, view: View | None, named: str = "") -> str:
        """A camera is called as the user has `named` it, or else after its first recording.
        One that moves has no `view`."""
        if named or view is None:
            return named or name
        for camera, own in self.known.items():
            if own.agreement(view)[1]:
                return camera
        while name in self.known:  # the same recording, after a cut
            name += "+"
        self.known[name] = view
        return name
