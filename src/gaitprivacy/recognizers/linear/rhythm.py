"""The cadence and phase of the steps. Least squares, unlike an FFT, allow missing frames."""

import numpy as np

from gaitprivacy.recognizers.linear.body import KNEES, Body, trend
from gaitprivacy.skeleton import ANKLES

CADENCES = np.geomspace(0.8, 3.5, 149)  # steps a second, 1 % apart
# A limp or a slanting view adds a peak at half the cadence; the usual cadence settles which it is.
PLAUSIBILITY = np.exp(-0.5 * (np.log(CADENCES / 1.8) / 0.35) ** 2)
SIDED_WEIGHT = 0.2  # left minus right swings twice as far, and pose models often swap the two


def find_steps(body: Body, times: np.ndarray) -> tuple[float, np.ndarray]:
    """Steps a second, and the phase [T] in radians, which is 0 when the legs are farthest apart."""
    sided = np.stack([body.points[:, a] - body.points[:, b] for a, b in (ANKLES, KNEES)], axis=1)
    # From the side the legs open; from the front one foot is lower and the body bounces.
    stepping = np.c_[np.linalg.norm(sided, axis=2), np.abs(sided[:, 0, 1]), 3 * body.bounce[:, 1]]
    return find_beat(stepping, sided.reshape(-1, 4), times)


def find_beat(
    stepping: np.ndarray, sided: np.ndarray, times: np.ndarray
) -> tuple[float, np.ndarray]:
    """As `find_steps`, from signals [T, N] that repeat with every step, and with every second one.

    The first two of `stepping` say how far apart the legs are.
    """
    times = times - times.mean()
    stepping, sided = (x - trend(x, times) for x in (stepping, sided))
    strides = np.exp(-1j * np.pi * np.outer(CADENCES, times))  # [cadences, T]
    steps = strides * strides
    power = _power(steps, stepping) + SIDED_WEIGHT * _power(strides, sided)
    around = np.pad(power, 1)
    peaks = (power >= around[:-2]) & (power >= around[2:])
    best = (peaks * power * PLAUSIBILITY).argmax()
    start = np.angle(steps[best] @ stepping[:, :2].sum(1))
    return float(CADENCES[best]), 2 * np.pi * CADENCES[best] * times + start


def harmonic(signals: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """[2, N]: how much of the phase's cosine and sine there is in signals [T, N]."""
    waves = np.c_[np.cos(phase), np.sin(phase)]
    waves -= waves.mean(0)
    # The ridge keeps the answer small when less than a step was seen.
    return np.linalg.solve(waves.T @ waves + np.eye(2), waves.T @ signals)


def _power(waves: np.ndarray, signals: np.ndarray) -> np.ndarray:
    """[waves]: the sum of squares of signals [T, N] that each complex wave [waves, T] explains."""
    waves = waves - waves.mean(1, keepdims=True)
    energy, imbalance = (np.abs(waves) ** 2).sum(1), (waves * waves).sum(1)
    sums = waves @ signals
    explained = energy * (np.abs(sums) ** 2).sum(1) - (imbalance.conj() * (sums**2).sum(1)).real
    return explained / (energy**2 - np.abs(imbalance) ** 2 + 1e-6)
