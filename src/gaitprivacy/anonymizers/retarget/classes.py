"""For `keep: label`: tells a track's class, and gives each class's average gait.

It needs no floor. Points are complex, in metres of the figure's size and from the floor below the
pelvis, with y down. A yaw is in radians: 0 faces away from the camera and π/2 to the right.
"""

__lazy_modules__ = ["scipy.signal"]

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from scipy.ndimage import gaussian_filter1d
from scipy.signal import hilbert, savgol_filter

from gaitprivacy.anonymizers.base import Examples
from gaitprivacy.anonymizers.retarget.cycle import (
    HARMONICS,
    Gait,
    common_gait,
    standing_pose,
    waves,
)
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.skeleton import ANKLES, HIPS, KNEES, SHOULDERS
from gaitprivacy.data.formats.arrays import write_arrays
from gaitprivacy.data.walks import Walk
from gaitprivacy.recognizers.classifiers.discriminant import Discriminant, fit_with_ridge
from gaitprivacy.study.settings.basic_methods import ClassGaits
from gaitprivacy.vision.site import SPEED
from gaitprivacy.vision.tracks import Track

FILE = "classes.safetensors"
MIN_PEOPLE = 3  # in a class; the average of fewer would be someone's own gait
MIN_SECONDS = 0.5
SHRINKAGE = 0.3  # of each feature's variance
PRIOR = 0.002  # weight of the common gait, which supplies what the fitting views do not show
RATE = 25  # samples a second
PITCH = np.radians(15)  # how steeply the camera is taken to look down
DISTANCE = 7  # metres from the camera, as a guess that turns growth into speed
SLOWEST = 0.2  # metres a second


class Strides(NamedTuple):
    """The N samples of a track in which the person walks."""

    points: np.ndarray  # [N, 17]
    yaws: np.ndarray  # [N]
    phases: np.ndarray  # [N]
    cadence: float
    speed: float


class Classes(NamedTuple):
    discriminant: Discriminant
    gaits: dict[str, Gait]  # in the discriminant's order

    def class_of(self, track: Track) -> str:
        """Someone who hardly walks shows none."""
        if (strides := find_strides(track.times, track.points)) is None:
            return ""
        [best] = self.discriminant.predict([_features(strides)[None]])
        return list(self.gaits)[best]


@lru_cache(maxsize=4)
def load_classes(folder: Path) -> Classes:
    if not (folder / FILE).exists():
        raise AuditError(f"`keep: label` has not been fitted: {folder / FILE} is missing.")
    arrays = load_file(folder / FILE)
    gaits = map(Gait, arrays["series"], arrays["strides"].tolist(), arrays["paces"].tolist())
    names = arrays["names"].tobytes().decode().split("\0")
    discriminant = Discriminant(*map(arrays.pop, Discriminant._fields))
    return Classes(discriminant, dict(zip(names, gaits, strict=True)))


def fit(settings: ClassGaits, examples: Examples, folder: Path, hardware: Hardware) -> None:
    fit_classes(examples.walks(), folder)


def fit_classes(walks: dict[Clip, Walk], folder: Path) -> None:
    found = {
        clip: strides
        for clip, walk in walks.items()
        if clip.label and (strides := find_strides(walk.times, walk.joints[..., :2] @ [1, 1j]))
    }
    names = sorted({clip.label for clip in walks if clip.label})
    if len(names) < 2:
        raise AuditError("`keep: label` needs two labels or more among the people under `fit`.")
    for name in names:
        if (count := len({clip.subject for clip in found if clip.label == name})) < MIN_PEOPLE:
            raise AuditError(
                f"`keep: label` has walks of {count} people with the label {name!r}, and needs "
                f"{MIN_PEOPLE} so that their average is nobody's own gait. Add people to `fit`."
            )
    labels = np.array([names.index(clip.label) for clip in found])
    features = np.stack([_features(strides) for strides in found.values()])
    gaits = [_average([s for clip, s in found.items() if clip.label == name]) for name in names]
    discriminant = fit_with_ridge([features], labels, SHRINKAGE / features.shape[1])
    series, cadences, speeds = map(np.array, zip(*gaits, strict=True))
    arrays = {
        "series": series,
        "strides": speeds / cadences,
        "paces": speeds / SPEED,
        "names": np.frombuffer("\0".join(names).encode(), np.uint8),
    }
    with atomic(folder / FILE) as path:
        write_arrays(path, discriminant._asdict() | arrays)
    load_classes.cache_clear()


def find_strides(times: np.ndarray, pixels: np.ndarray) -> Strides | None:
    """From pixels [T, 17], which may be NaN."""
    known = np.isfinite(pixels)
    if not known[:, 5:].any(0).all() or np.ptp(times) < MIN_SECONDS:
        return None
    pixels = np.where(known.any(0), pixels, pixels[:, SHOULDERS[:1]])  # a face seen from behind
    even = np.arange(times[0], times[-1], 1 / RATE)
    points = np.column_stack(
        [np.interp(even, times[np.isfinite(own)], own[np.isfinite(own)]) for own in pixels.T]
    )
    rest = standing_pose()[:, 2] * np.cos(PITCH)
    legs = abs(points[:, KNEES] - points[:, HIPS]) + abs(points[:, ANKLES] - points[:, KNEES])
    pelvis = points[:, HIPS].mean(1)
    lengths = legs.max(1) + abs(points[:, SHOULDERS].mean(1) - pelvis)
    logs = np.log(np.maximum(lengths, 1) / (rest[SHOULDERS[0]] - rest[ANKLES[0]]))
    ground = pelvis.real + 1j * points[:, ANKLES].imag.max(1)

    def steady(values: np.ndarray, order: int = 0) -> np.ndarray:
        width = min(2 * RATE + 1, len(even) - 1 + len(even) % 2)
        return savgol_filter(values, width, 1, order, 1 / RATE)

    sizes, growth = np.exp(steady(logs)), steady(logs, 1)
    across, down = steady(ground.real, 1) / sizes, steady(ground.imag, 1) / sizes
    # Seen from above, the feet of someone who walks away rise; seen level, the body shrinks.
    velocities = across - 1j * np.hypot(down, DISTANCE * growth) * np.sign(down + growth)
    walking = abs(velocities) > SLOWEST
    if walking.sum() < MIN_SECONDS * RATE:
        return None
    floor = steady(ground.real) + 1j * (steady(ground.imag) + rest[ANKLES[0]] * sizes)
    points = (points - floor[:, None]) / sizes[:, None]
    points -= _smooth(points[:, HIPS].real.mean(1), 0.4)[:, None]
    yaws = np.pi / 2 - np.angle(velocities)
    lead = ((points[:, ANKLES[0]] - points[:, ANKLES[1]]) * _axes(yaws)[:, 1].conj()).real
    phases = _smooth(np.unwrap(np.angle(hilbert(_smooth(lead, 0.06) - _smooth(lead, 0.8)))), 0.1)
    cadence = max(np.gradient(phases)[walking].mean() * RATE / (2 * np.pi), 0.1)
    speed = abs(velocities[walking]).mean()
    return Strides(points[walking], yaws[walking], phases[walking], cadence, speed)


def _smooth(values: np.ndarray, seconds: float) -> np.ndarray:
    return gaussian_filter1d(values, seconds * RATE, mode="nearest")


def _axes(yaws: np.ndarray) -> np.ndarray:
    """[T] → [T, 3]: what a unit step along the body's x, y and z is in the picture."""
    level = np.exp(-1j * yaws)[:, None] * [1, 1j]
    up = np.full(len(yaws), -1j * np.cos(PITCH))
    return np.c_[level.real - 1j * np.sin(PITCH) * level.imag, up]


def _departures(points: np.ndarray, yaws: np.ndarray, phases: np.ndarray) -> np.ndarray:
    """[N, 17] from the common gait."""
    return points - (common_gait().at(phases)[:, :17] * _axes(yaws)[:, None]).sum(2)


def _features(strides: Strides) -> np.ndarray:
    """How each joint departs from the common gait: on average, through the stride, and at most."""
    points = _departures(*strides[:3])[:, [0, *range(5, 17)]]
    values = np.c_[points.real * np.sign(np.sin(strides.yaws))[:, None], points.imag]
    basis = waves(strides.phases)[:, [0, 1, 2, HARMONICS + 1, HARMONICS + 2]]
    series = np.linalg.solve(basis.T @ basis + np.eye(basis.shape[1]), basis.T @ values)
    spreads = np.log(values.std(0) + 0.01)
    return np.r_[series.ravel(), spreads, np.log([strides.cadence, strides.speed])]


def _average(walks: list[Strides]) -> tuple[np.ndarray, float, float]:
    """The stride in three dimensions whose views fit the walks best, its cadence and its speed."""
    points, yaws, phases = (np.concatenate([walk[part] for walk in walks]) for part in range(3))
    design = (waves(phases)[:, :, None] * _axes(yaws)[:, None]).reshape(len(yaws), -1)
    normal = (design.conj().T @ design).real + PRIOR * len(design) * np.eye(design.shape[1])
    change = np.linalg.solve(normal, (design.conj().T @ _departures(points, yaws, phases)).real)
    change = change.reshape(-1, 3, 17).transpose(0, 2, 1)
    return (
        common_gait().series + change[:, [*range(17), *ANKLES]],  # the toes go with the ankles
        float(np.median([walk.cadence for walk in walks])),
        float(np.median([walk.speed for walk in walks])),
    )
