"""Turns what was seen of someone into a few waypoints on a grid, reached at the common speed."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaitprivacy.anonymizers.retarget.actions import RATE, Seen, middle_of, runs
from gaitprivacy.anonymizers.retarget.description import Visit
from gaitprivacy.vision.floor import Floor

GRID = 0.5  # metres
TOLERANCE = 0.4  # metres; smaller departures from a straight line are not described
TICK = 0.1  # seconds
TURN = 30  # degrees between the headings of someone who stays in place
RUNNING, RUN = 2.2, 3.0  # metres a second: from which someone runs, and at which the figure does
# The speeds to choose from where the common one is beyond the budget, as shares of it.
PACES = 1.25 ** np.array([0, -1, 1, -2, 2, -3, 3, -4, -5, -6])
SLACK = 0.2  # seconds by which a walk may delay what follows it, such as a fall
OVERSHOOT = 1.5  # metres that a route goes on beyond the clip, so that the grid hardly turns it
FALL = 0.6  # seconds
UPRIGHT = ("stand", "carry")
GLANCE = 2.0  # seconds; in a shorter stop the figure does not turn


@dataclass(frozen=True)
class Rules:
    floor: Floor
    speed: float  # metres a second
    budget: float  # metres by which the figure may be ahead or behind
    origin: complex  # of the grid

    def snapped(self, places: np.ndarray) -> np.ndarray:
        return self.origin + GRID * np.round((places - self.origin) / GRID)


class _Key(NamedTuple):
    time: float
    place: complex
    ahead: complex
    action: str


def plan(seen: Seen, rules: Rules, is_cut: tuple[bool, bool]) -> Visit:
    """`is_cut` says whether the clip begins, and whether it ends, while the person is in view.

    There, the time is given and the place depends on their speed, so the figure keeps the time.
    """
    times, spans = seen.times, list(runs(seen.moving))
    stops = {
        index: complex(rules.snapped(np.array(middle_of(seen.places[span]))))
        for index, span in enumerate(spans)
        if not seen.moving[span][0]
    }
    walks = {}
    for index, span in enumerate(spans):
        if index not in stops:
            before, after = (spans[i] if i in stops else None for i in (index - 1, index + 1))
            window = (
                _free(seen, before, -1) if before else -np.inf,
                _free(seen, after, 1) if after else np.inf,
            )
            ends = stops.get(index - 1), stops.get(index + 1)
            is_open = is_cut[0] and not before, is_cut[1] and not after
            walks[index] = _walk(seen, span, ends, is_open, window, rules)

    keys: list[_Key] = []
    for index, span in enumerate(spans):
        if index in walks:
            keys += walks[index]
            continue
        start = keys.pop().time if keys else _ticked(times[0])
        following = walks.get(index + 1)
        end = following[0].time if following else _ticked(times[-1])
        facing = keys[-1].ahead if keys else following[0].ahead if following else None
        keys += _stay(seen, span, stops[index], (start, end), facing)
        if not following:
            keys.append(keys[-1]._replace(time=max(end, keys[-1].time + TICK)))
    keys = [key for key, then in pairwise(keys) if then.time > key.time + 1e-6] + keys[-1:]
    if len(keys) == 1:
        keys.append(keys[0]._replace(time=keys[0].time + TICK))
    moments, places, ahead, actions = zip(*keys, strict=True)
    headings = np.round(90 - np.angle(ahead, deg=True)) % 360
    visit = Visit(np.array(moments), np.array(places), headings, actions)
    return during(visit, times[0] if is_cut[0] else None, times[-1] if is_cut[1] else None)


def during(visit: Visit, start: float | None, end: float | None) -> Visit:
    """The visit, cut short or continued straight on so as to begin and end at these times."""
    times = visit.times
    start, end = times[0] if start is None else start, times[-1] if end is None else end
    inner = times[1:-1][(times[1:-1] > start) & (times[1:-1] < end)]
    moments = np.r_[start, inner, max(end, start + 1e-3)]
    legs = np.digitize(moments, times[1:-1])
    velocities = np.diff(visit.places) / np.diff(times)
    places = visit.places[legs] + velocities[legs] * (moments - times[legs])
    actions = tuple(visit.actions[leg] for leg in legs)
    return replace(
        visit, times=moments, places=places, headings=visit.headings[legs], actions=actions
    )


def _ticked(time: float) -> float:
    return TICK * round(time / TICK)


def _roughly(ways: np.ndarray) -> complex:
    return complex(np.exp(1j * np.radians(TURN * round(np.angle(ways.mean(), deg=True) / TURN))))


def _free(seen: Seen, stop: slice, side: int) -> float:
    """How far a walk may reach into the stop after it (1) or before it (-1)."""
    times, actions = seen.times[stop][::side], seen.actions[stop][::side]
    if len(busy := np.flatnonzero(~np.isin(actions, UPRIGHT))):
        return _ticked(times[busy[0]] + side * min(SLACK, np.ptp(times) / 3))
    return _ticked(times.mean())


def _stay(
    seen: Seen, span: slice, place: complex, window: tuple[float, float], facing: complex | None
) -> list[_Key]:
    times, actions, ways = seen.times[span], seen.actions[span], seen.ahead[span]
    keys = [_Key(window[0], place, facing, "stand")] if facing is not None else []
    for run in runs(actions):
        action, seconds = str(actions[run][0]), (run.stop - run.start) / RATE
        ahead = _roughly(ways[run])
        if action in UPRIGHT and seconds < GLANCE:
            if facing is not None:
                ahead = facing
            elif run.stop < len(times) and actions[run.stop] != "lie":
                ahead = _roughly(ways[run.stop : run.stop + RATE])
        is_first = not keys or (run.start == 0 and action in UPRIGHT)
        time = window[0] if is_first else max(_ticked(times[run][0]), keys[-1].time)
        if action == "lie" and keys:
            # On the way down, people pass through other postures.
            while len(keys) > 1 and keys[-1].action not in UPRIGHT and time - keys[-1].time < 1:
                time = max(keys.pop().time, time - FALL / 2)
            if keys[-1].action in (*UPRIGHT, "reach") and seconds > FALL:
                keys.append(_Key(time, place, ahead, "fall"))
                time += FALL
        keys.append(_Key(time, place, ahead, action))
        facing = ahead
    return [key for key in keys if key.time < window[1]] or keys[:1]


def _walk(
    seen: Seen,
    span: slice,
    ends: tuple[complex | None, complex | None],
    is_open: tuple[bool, bool],
    window: tuple[float, float],
    rules: Rules,
) -> list[_Key]:
    """The waypoints of one walk, with its arrival last. `ends` are the stops on either side."""
    rows = np.arange(max(span.start - 1, 0), min(span.stop + 1, len(seen.times)))
    times, places = seen.times[rows], seen.places[rows]
    turns = _corners(places, TOLERANCE, rules.floor)
    corners = places[turns]
    length = abs(np.diff(corners)).sum()
    is_running = rules.floor.evident(np.diff(corners), corners[1:]).sum() > RUNNING * np.ptp(times)
    speed = RUN if is_running else rules.speed

    lacking = (speed * np.ptp(times) - length) / 2
    for end, inner in ((0, 1), (-1, -2)):
        if is_open[end]:
            leg = places[turns[end]] - places[turns[inner]]
            corners[end] += np.exp(1j * np.angle(leg)) * max(lacking + OVERSHOOT, -abs(leg) / 2)
    corners = rules.snapped(corners)
    for end, stop in zip((0, -1), ends, strict=True):
        corners[end] = corners[end] if stop is None else stop
    legs = np.diff(corners)
    marks = np.r_[0, np.cumsum(abs(legs))]
    if marks[-1] == 0:
        ahead = _roughly(seen.ahead[span])
        bounds = np.clip([_ticked(times[0]), _ticked(times[-1])], *window)
        return [_Key(time, corners[0], ahead, "stand") for time in bounds]

    # How far along the figure's route the person is at each time.
    own = np.searchsorted(turns[1:-1], np.arange(len(times)))
    ways = np.exp(1j * np.angle(legs))
    along = ((places - corners[own]) * ways[own].conj()).real
    progress = np.maximum.accumulate((marks[own] + along).clip(0, marks[-1]))
    clear = rules.floor.evident(ways[own], places)
    moments, reached = _timetable(times, progress, clear, marks[-1], speed, window, rules.budget)

    stations = np.unique(np.r_[marks, reached].round(6))
    arrivals = np.interp(stations, reached, moments)
    points = np.interp(stations, marks, corners)
    steps = np.diff(points)
    action = str(seen.actions[span][0])
    # A figure that has to hurry does not say that the person ran.
    taken = np.diff(np.interp(stations, progress, times))
    is_fast = rules.floor.evident(steps, points[1:]) > RUNNING * np.fmax(np.diff(arrivals), taken)
    actions = ["run" if fast and action == "walk" else action for fast in is_fast]
    ways = np.exp(1j * np.angle(steps))
    return list(map(_Key, arrivals, points, [*ways, ways[-1]], [*actions, actions[-1]]))


def _timetable(
    times: np.ndarray,
    progress: np.ndarray,
    clear: np.ndarray,
    length: float,
    speed: float,
    window: tuple[float, float],
    budget: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Times, and how many metres along its route the figure is at each.

    It walks at one speed, level with the person on average, unless no speed is within the budget.
    `clear` is the share of a lead that is not within the noise of the person's place.
    """
    for pace in speed * PACES:
        if (seconds := length / pace) <= window[1] - window[0]:
            start = _ticked((times - progress / pace).mean())
            start = min(max(start, window[0]), window[1] - seconds)
            leads = (pace * (times - start)).clip(0, length) - progress
            # Where it waits, or has left, it is not ahead in metres but it is in time.
            late = pace * max(start - times[0], times[-1] - start - seconds, 0)
            if max((clear * abs(leads)).max(), clear.mean() * late / 2) <= budget:
                return np.array([start, start + seconds]), np.array([0, length])
    rows = _simplified(times, progress, max(budget, GRID / 2) / clear)
    moments = np.clip(TICK * np.round(times[rows] / TICK), *window)
    reached = np.r_[0, GRID * np.round(progress[rows[1:-1]] / GRID), length].clip(max=length)
    inner = (np.diff(reached[:-1]) > 0) & (reached[1:-1] < length)
    kept = np.r_[True, inner, True]
    return moments[kept], reached[kept]


def _corners(places: np.ndarray, tolerance: float, floor: Floor) -> list[int]:
    """The rows between which a path is straight, after Douglas and Peucker."""
    corners, parts = [0], [(0, len(places) - 1)]
    while parts:
        first, last = parts.pop()
        own, line = places[first : last + 1] - places[first], places[last] - places[first]
        share = ((own * line.conjugate()).real / (abs(line) ** 2 + 1e-9)).clip(0, 1)
        misses = floor.evident(own - share * line, places[first : last + 1])
        if misses.max() > tolerance:
            parts += [(first + int(misses.argmax()), last), (first, first + int(misses.argmax()))]
        else:
            corners.append(last)
    return corners


def _simplified(times: np.ndarray, progress: np.ndarray, tolerances: np.ndarray) -> list[int]:
    """The rows between which progress is steady, within each row's tolerance."""
    rows = [0, len(times) - 1]
    while True:
        excess = abs(np.interp(times, times[rows], progress[rows]) - progress) - tolerances
        if excess.max() <= 0:
            return rows
        rows = sorted([*rows, int(excess.argmax())])
