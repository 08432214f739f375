"""What everyone whom a camera sees has in common: the floor, and the usual walking speed.

A floor that is fitted to one person holds their stature, so with few people it is rounded.
"""

__lazy_modules__ = ["scipy.optimize"]

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from gaitprivacy.core.skeleton import ANKLES, HIPS, KNEES, SHOULDERS
from gaitprivacy.core.source import Camera
from gaitprivacy.vision.floor import ANKLE, SHOULDER, STATURE, Floor
from gaitprivacy.vision.tracks import Track

ENOUGH_PEOPLE = 4
COARSE = 1.35  # from one rounded scale to the next; nearly all adults are within that of each other
SPEED = 1.3  # metres a second, where people are too few to have a speed in common
WINDOW = 0.6  # seconds that make one sample, about a step
SAMPLES, MAX_SAMPLES = 6, 3000  # of a track, and in all
MAX_WEIGHT = 100
LEAN = 0.1  # metres by which a walker's shoulders may be ahead of their feet
# Deviations: of statures and of leaning, as shares of the height, and of speeds.
TALL, ASKEW, HURRIED = 0.06, 0.05, 0.25


@dataclass(frozen=True)
class Site:
    floor: Floor
    picture: tuple[int, int]  # width and height
    speed: float = SPEED  # metres a second
    is_coarse: bool = False  # whether the floor was rounded, for want of people
    misfit: float = 0.0  # the median share by which people's sizes differ from the floor's
    is_timed: bool = False  # whether its clips are all cut to one length


def samples_of(tracks: Iterable[Track]) -> np.ndarray:
    """[S, 6] of upright people: the pixels of their feet, of their top, and of their feet a second
    later; then the heights of the feet and of the top, and the sample's weight."""
    return np.concatenate([np.zeros((0, 6), complex), *map(_samples, tracks)])


def most_at_once(tracks: list[Track]) -> int:
    """How many people there are at least, since one person may leave any number of tracks."""
    spans = np.array([own.times[[0, -1]] for own in tracks]).reshape(-1, 2)
    starts, ends = np.sort(spans[np.ptp(spans, axis=1) >= 1], axis=0).T
    return int((np.arange(1, len(starts) + 1) - np.searchsorted(ends, starts)).max(initial=0))


def fit_site(
    samples: np.ndarray,
    people: int,
    picture: tuple[int, int],
    camera: Camera | None = None,
    is_sized: bool = True,
) -> Site:
    """The floor that the settings give, or else that on which people are of average stature
    wherever they stand.

    Whatever they leave open, as when all walk along one line, is as for a usual camera.
    """
    if camera and not is_sized:
        picture, is_sized = (camera.width, camera.height), True
    if camera and camera.elevation is not None and camera.tilt is not None:
        floor = Floor(*_lens(camera, picture), camera.elevation, camera.tilt, camera.roll)
        return Site(floor, picture, _usual_speed(samples, floor, people))
    samples = samples[:: -(-len(samples) // MAX_SAMPLES) or 1]
    is_few = people < ENOUGH_PEOPLE
    if is_few and not is_sized:  # it was guessed from how far they reach
        picture = (int(_rounded(picture[0]) * COARSE), int(_rounded(picture[1]) * COARSE))
    feet, tops, later = samples[:, :3].T
    low, high, weights = samples[:, 3:].real.T
    # Not all errors are independent, so no number of samples overrules what is usual.
    weights = weights * min(MAX_WEIGHT / max(weights.sum(), 1), 1)
    goes, side = np.isfinite(later), max(picture)
    ahead = np.nan_to_num(later) + feet * ~goes
    moves = goes & (not is_few)

    def floor_of(values: np.ndarray) -> Floor:
        """Each value is in deviations from the usual."""
        focal, across, down, elevation, tilt, roll, *_ = values.tolist()
        focal, spread = side * np.exp(0.5 * focal), 0 if is_sized else 0.2 * side
        centre = picture[0] / 2 + spread * across, picture[1] / 2 + spread * down
        lens = _lens(camera, picture) if camera else (focal, focal, *centre)
        return Floor(*map(float, (*lens, 0.3 + 2.5 * np.exp(elevation), 15 + 15 * tilt, 2 * roll)))

    def errors(floor: Floor, lean: float = 0) -> np.ndarray:
        """[S] the logarithm of the expected size over the seen one, and the angle between them."""
        places = floor.places(feet, low)
        ways = np.exp(1j * np.angle(floor.places(ahead, low) - places)) * goes
        expected = floor.pixels(places + lean * ways, high) - floor.pixels(places, low)
        return np.log(expected / (tops - feet))

    def residuals(values: np.ndarray) -> np.ndarray:
        floor = floor_of(values)
        # People walk as fast towards the camera as across, which tells the focal length.
        hurry = np.log(_speeds(samples[moves], floor) / SPEED + 0.05) - 0.15 * values[-2]
        wrong = errors(floor, LEAN * values[-1])
        misses = np.r_[wrong.real / TALL, wrong.imag / ASKEW, hurry / HURRIED]
        tamed = np.sign(misses) * np.sqrt(4 * np.log1p(misses**2 / 4))  # children, stairs
        return np.r_[tamed * np.sqrt(np.r_[weights, weights, weights[moves]]), values]

    def scaled(values: np.ndarray) -> np.ndarray:
        """With the elevation that gives people their size."""
        for _ in range(4 if len(samples) else 0):
            floor = floor_of(values)
            wanted = floor.elevation * np.exp(np.median(errors(floor).real))
            values[3] = np.log(np.clip(wanted - 0.3, 0.1, 200) / 2.5)
        return values

    starts = [scaled(np.array([0, 0, 0, 0, tilt, 0, 0, 0])) for tilt in (-0.8, 0.0, 1.2)]
    values = min((least_squares(residuals, x, max_nfev=40) for x in starts), key=lambda r: r.cost).x
    if is_few:
        steps = np.array([1, 1, 1, 1e-9, 1 / 3, 2, 1, 1])
        floor = floor_of(scaled(np.round(values / steps) * steps))
        return Site(replace(floor, elevation=_rounded(floor.elevation)), picture, is_coarse=True)
    floor = floor_of(values)
    misfit = float(np.median(abs(errors(floor).real))) if len(samples) else 0.0
    return Site(floor, picture, _usual_speed(samples, floor, people), misfit=misfit)


def _usual_speed(samples: np.ndarray, floor: Floor, people: int) -> float:
    """That of a few people would be their own."""
    speeds = _speeds(samples, floor)
    if people < ENOUGH_PEOPLE or len(walking := speeds[speeds > 0.4]) < 3 * ENOUGH_PEOPLE:
        return SPEED
    return round(20 * float(np.clip(np.median(walking), 0.6, 1.8))) / 20


def _speeds(samples: np.ndarray, floor: Floor) -> np.ndarray:
    feet, _, later, low = samples[np.isfinite(samples[:, 2]), :4].T
    return abs(floor.places(later, low.real) - floor.places(feet, low.real))


def _rounded(value: float) -> float:
    return float(COARSE ** np.round(np.log(value) / np.log(COARSE)))


def _lens(camera: Camera, picture: tuple[int, int]) -> tuple[float, float, float, float]:
    x, y = picture[0] / camera.width, picture[1] / camera.height
    return camera.fx * x, camera.fy * y, (camera.cx + 0.5) * x - 0.5, (camera.cy + 0.5) * y - 0.5


def _samples(track: Track) -> np.ndarray:
    feet, tops = track.points[:, ANKLES].mean(1), track.middle(SHOULDERS)
    chain = np.array([feet, track.middle(KNEES), track.middle(HIPS), tops])
    is_straight = abs(tops - feet) > 0.93 * abs(np.diff(chain, axis=0)).sum(0)
    good, heights = is_straight & (abs(np.angle((feet - tops) * -1j)) < 0.8), (ANKLE, SHOULDER)
    if np.isnan(feet).all():  # the legs are hidden, so the trunk has to do
        feet = track.feet[0]
        good = np.isfinite(track.middle(HIPS) + tops) & (abs(np.angle((feet - tops) * -1j)) < 0.2)
    if np.isnan(tops).all():  # too small for a pose
        left, top, right, bottom = track.boxes.T
        feet, tops = ((left + right) / 2 + 1j * y for y in (bottom, top))
        good, heights = track.whole & (bottom - top > 1.8 * (right - left)), (0, STATURE)
    times, feet, tops = track.times[good], feet[good], tops[good]
    if not len(times):
        return np.zeros((0, 6), complex)

    def around(moment: float) -> np.ndarray:
        return abs(times - moment) <= WINDOW / 2

    rows = []
    count = int(np.clip(np.ptp(times) / WINDOW, 1, SAMPLES))
    for moment in times[((np.arange(count) + 0.5) / count * len(times)).astype(int)]:
        now, then = around(moment), around(moment + 1)
        foot, top, later = feet[now].mean(), tops[now].mean(), np.nan
        then = then if moment + 0.8 < times[-1] else around(moment - 1)
        if then.any() and abs(seconds := times[then].mean() - times[now].mean()) > 0.5:
            step = (feet[then].mean() - foot) / seconds
            later = foot + step if abs(step) > 0.06 * abs(top - foot) else np.nan
        rows.append([foot, top, later, *heights, min(2 / count, np.ptp(times) + 0.1, 1)])
    return np.array(rows, complex)
