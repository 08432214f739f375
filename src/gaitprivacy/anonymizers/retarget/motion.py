"""The figure's movement in three dimensions, which follows from a visit and nothing else.

Its stride advances with the distance covered, and each foot has its own place along the route. So a
foot on the floor stays where it is, at any speed and around corners.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gaitprivacy.anonymizers.retarget.actions import runs
from gaitprivacy.anonymizers.retarget.cycle import TOES, Gait, running_gait, standing_pose
from gaitprivacy.anonymizers.retarget.description import Visit
from gaitprivacy.anonymizers.retarget.postures import ANGLES, placed, posed
from gaitprivacy.core.skeleton import ANKLES, ELBOWS, KNEES, WRISTS
from gaitprivacy.vision.site import SPEED

RATE = 25  # samples a second of what changes slowly
STEP = 0.05  # metres between the samples of a route
MARGIN = 2.0  # seconds, and metres, that a visit is continued so that its ends are not smoothed
BEND = 0.25  # metres over which corners are rounded
EASE, TURNING, POSING, SITTING = 0.12, 0.15, 0.17, 0.3  # seconds
LEAN = 32  # degrees
FIRST_STEP = 0.25  # metres in which a walk takes over from standing
FEET, ARMS = ANKLES + TOES, ELBOWS + WRISTS


class Body(NamedTuple):
    """At T moments."""

    places: np.ndarray  # [T, 19] below its points
    heights: np.ndarray  # [T, 19]
    carries: np.ndarray  # [T] bool


class Motion:
    def __init__(self, visit: Visit, gait: Gait) -> None:
        self.gait = gait
        steps = np.diff(visit.places)
        marks = np.r_[0, np.cumsum(abs(steps))]
        speeds = abs(steps) / np.diff(visit.times)
        count = int((np.ptp(visit.times) + 2 * MARGIN) * RATE) + 2
        self.times = times = visit.times[0] - MARGIN + np.arange(count) / RATE
        legs = np.searchsorted(visit.times[1:-1], times, "right")
        self.progress = _smooth(marks[legs] + speeds[legs] * (times - visit.times[legs]), EASE)
        self._lay_route(visit, marks, speeds)

        actions = np.array(visit.actions)[legs]
        angles, facing = _postures(visit)
        self.angles = _smooth(angles[legs], POSING)
        # Sitting down and standing up take longer, and the trunk leans over the feet meanwhile.
        sitting = _smooth(actions == "sit", SITTING)
        self.angles += np.outer(sitting - _smooth(actions == "sit", POSING), ANGLES["sit"])
        self.angles[:, 2] += 4 * sitting * (1 - sitting) * LEAN
        self.carrying = _smooth(actions == "carry", POSING)
        # Walkers face along the rounded route, and turn on the spot before and after.
        ways = np.where(speeds[legs] > 0, self._route(self.progress)[1], facing[legs])
        self.facing = _smooth(np.unwrap(np.angle(ways)), TURNING)
        self.walking = _smooth(speeds[legs] > 0, TURNING)

    def at(self, times: np.ndarray) -> Body:
        def now(values: np.ndarray) -> np.ndarray:
            return np.interp(times, self.times, values)

        progress, carrying = now(self.progress), now(self.carrying)
        phases, share, running, stretch = (
            np.interp(progress, self.metres, own)
            for own in (self.phases, self.striding, self.running, self.stretch)
        )
        stride = self.gait.at(phases)
        stride += running[:, None, None] * (running_gait().at(phases) - stride)
        stride[:, FEET + KNEES, 1] *= stretch[:, None]
        swing = share[:, None, None] * (stride - standing_pose())
        chest = swing[:, 5:7].mean(1, keepdims=True)
        swing[:, ARMS] += carrying[:, None, None] * (chest - swing[:, ARMS])
        points = posed(np.column_stack([now(angle) for angle in self.angles.T])) + swing

        places = placed(points, self._route(progress)[0], np.exp(1j * now(self.facing)))
        centres, ways = self._route(progress[:, None] + points[:, FEET, 1])
        footholds = centres - 1j * points[:, FEET, 0] * ways
        moved = np.minimum(share, now(self.walking))[:, None] * (footholds - places[:, FEET])
        places[:, FEET] += moved
        places[:, KNEES] += moved[:, :2] / 2
        return Body(places, points[..., 2], carrying > 0.5)

    def _route(self, metres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places and the directions this far along."""
        angles = np.interp(metres, self.metres, self.bearings)
        return np.interp(metres, self.metres, self.line), np.exp(1j * angles)

    def _lay_route(self, visit: Visit, marks: np.ndarray, speeds: np.ndarray) -> None:
        """All that depends on how far the figure has come."""
        self.metres = metres = np.arange(-MARGIN, marks[-1] + MARGIN, STEP)
        self.striding, self.running, self.phases = np.zeros((3, len(metres)))
        self.line, self.stretch = np.full(len(metres), visit.places[0]), np.ones(len(metres))
        self.bearings = np.zeros(len(metres))
        steps, is_run = np.diff(visit.places), np.array(visit.actions) == "run"
        for walk in (run for run in runs(speeds > 0) if speeds[run][0]):
            start, end = marks[walk.start], marks[walk.stop]
            # Each walk is laid out beyond its ends, and the next one overwrites that.
            rows = slice(*np.searchsorted(metres, [start - MARGIN, end + MARGIN]))
            along = metres[rows]
            legs = walk.start + np.searchsorted(marks[walk.start + 1 : walk.stop], along)
            ways = steps[legs] / abs(steps[legs])
            line = _rounded(visit.places[legs] + ways * (along - marks[legs]))
            bearings = _rounded(np.unwrap(np.angle(ways)))

            running = _rounded(is_run[legs] * 1.0)
            usual = np.where(is_run[legs], 3, SPEED * self.gait.pace)
            stretch = _rounded(np.sqrt(speeds[legs] / usual).clip(0.55, 1.15))
            lengths = self.gait.stride + running * (running_gait().stride - self.gait.stride)
            taken = 2 * STEP * np.cumsum(1 / (stretch * lengths))
            taken -= np.interp(start, along, taken)
            from_rest, to_rest = walk.start > 0, walk.stop < len(speeds)
            if to_rest:  # with the feet side by side, after a whole number of steps
                total = np.interp(end, along, taken)
                factor = max(np.ceil(total - 0.2), 1) / total
                taken, stretch = taken * factor, stretch / factor
            striding = np.minimum(
                (along - start) / FIRST_STEP if from_rest else np.ones(len(along)),
                (end - along) / FIRST_STEP if to_rest else 1,
            ).clip(0, 1)

            own = along >= (start if start else -np.inf)
            for whole, part in (
                (self.line, line),
                (self.bearings, bearings),
                (self.running, running),
                (self.stretch, stretch),
                (self.phases, np.pi * (taken - 0.5)),
                (self.striding, striding),
            ):
                whole[rows][own] = part[own]
        self.bearings = np.unwrap(self.bearings)


def _postures(visit: Visit) -> tuple[np.ndarray, np.ndarray]:
    """For each waypoint, angles [K, 7] and the way the figure faces [K]."""
    facing = np.exp(1j * np.radians(90 - visit.headings))
    names = ["lie" if own == "fall" else own if own in ANGLES else "stand" for own in visit.actions]
    for index, name in enumerate(names):
        # It falls over backwards rather than turn round first.
        if name == "lie" and (not index or (facing[index] / facing[index - 1]).real < 0):
            names[index], facing[index] = "lie back", -facing[index]
    return np.array([ANGLES[name] for name in names], float), facing


def _smooth(values: np.ndarray, seconds: float) -> np.ndarray:
    return gaussian_filter1d(values * 1.0, seconds * RATE, axis=0, mode="nearest")


def _rounded(values: np.ndarray) -> np.ndarray:
    return gaussian_filter1d(values, BEND / STEP, mode="nearest")
