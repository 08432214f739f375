"""The pace and beat of a walk. Least squares, unlike an FFT, allow missing frames."""

from functools import lru_cache

import numpy as np

CADENCES = np.geomspace(0.8, 3.5, 149)  # steps a second, 1 % apart
# A limp or a slanting view adds a peak at half the cadence; the usual cadence settles which it is.
PLAUSIBILITY = np.exp(-0.5 * (np.log(CADENCES / 1.8) / 0.35) ** 2)
SIDED_WEIGHT = 0.2  # left minus right swings twice as far, and pose models often swap the two
ROUNDING = 1e-20
RIDGE = np.eye(2)

STILL = 0.3  # heights a second; below this, the direction of travel is mostly noise
LIMIT = 3  # heights, or heights a second; anything larger is a wrong pose


def find_beat(
    stepping: np.ndarray, sided: np.ndarray, times: np.ndarray
) -> tuple[float, np.ndarray]:
    """As `find_steps`, from signals [T, N] that repeat with every step, and with every second one.

    The first two of `stepping` say how far apart the legs are.
    """
    times = times - times.mean()
    stepping, sided = (x - trend(x, times) for x in (stepping, sided))
    # Sines in single precision are many times faster than complex exponentials.
    angles = (np.pi * np.outer(CADENCES, times)).astype(np.float32)
    strides = np.empty(angles.shape, complex)  # [cadences, T]
    strides.real, strides.imag = np.cos(angles), -np.sin(angles)
    steps = strides * strides
    power = _power(steps, stepping) + SIDED_WEIGHT * _power(strides, sided)
    power[power < ROUNDING] = 0  # or constant signals would get a beat at random
    around = np.concatenate([[0], power, [0]])
    peaks = (power >= around[:-2]) & (power >= around[2:])
    best = (peaks * power * PLAUSIBILITY).argmax()
    start = np.angle(steps[best] @ stepping[:, :2].sum(1))
    return float(CADENCES[best]), 2 * np.pi * CADENCES[best] * times + start


def harmonic(signals: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """[2, N]: how much of the phase's cosine and sine there is in signals [T, N]."""
    waves = np.array([np.cos(phase), np.sin(phase)])
    waves -= waves.sum(1, keepdims=True) / len(phase)
    # The ridge keeps the answer small when less than a step was seen.
    (a, b), (_, d) = (waves @ waves.T + RIDGE).tolist()
    return np.array([[d, -b], [-b, a]]) / (a * d - b * b) @ waves @ signals


def _power(waves: np.ndarray, signals: np.ndarray) -> np.ndarray:
    """[waves]: the sum of squares of signals [T, N], whose means are 0, that each complex wave
    [waves, T] explains beside its own mean."""
    sums, totals = waves @ signals, waves.sum(1)
    energy = np.vecdot(waves, waves).real - np.abs(totals) ** 2 / len(signals)
    imbalance = _squares(waves) - totals**2 / len(signals)
    explained = energy * np.vecdot(sums, sums).real - (imbalance.conj() * _squares(sums)).real
    return explained / (energy**2 - np.abs(imbalance) ** 2 + 1e-6)


def _squares(rows: np.ndarray) -> np.ndarray:
    return (rows[:, None] @ rows[..., None])[:, 0, 0]


def trend(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The parabola through values [T] or [T, N]; perspective bends a steady walk's track."""
    axes = _parabolas(times.astype(float).tobytes())
    return axes @ (axes.T @ values)


@lru_cache(256)
def _parabolas(times: bytes) -> np.ndarray:
    """[T, up to 3] orthonormal. Many signals, and many walks, have the same times."""
    seconds = np.frombuffer(times)
    axes, sizes, _ = np.linalg.svd(np.vander(seconds - seconds.mean(), 3), full_matrices=False)
    return axes[:, sizes > sizes[0] * len(seconds) * np.finfo(float).eps]


def quantiles(values: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    """[levels, ...] of finite values [T, ...]. `np.quantile` spends longer on its checks."""
    ranked, last = np.sort(values, axis=0), len(values) - 1
    places = (divmod(level * last, 1) for level in levels)
    ends = ((ranked[int(row)], ranked[min(int(row) + 1, last)], share) for row, share in places)
    return np.array([low + (high - low) * share for low, high, share in ends])


def slope(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The change a second of values [T, ...], for times whose mean is 0."""
    return np.tensordot(times, values, 1) / max(times @ times, 1e-12)


def pace(cadence: float, velocity: np.ndarray, height: float) -> np.ndarray:
    """Cadence, speed, step length and height. As logarithms, which zoom only shifts."""
    speed = np.hypot(*velocity) + 0.1  # so that standing still has a logarithm
    return np.log([cadence, speed, speed / cadence, height])


def view(velocity: np.ndarray, growth: float) -> np.ndarray:
    """Each number is between about -1 and 1."""
    return np.r_[velocity / np.hypot(np.hypot(*velocity), STILL), 3 * growth]
