"""What the linear classifier measures of a walk: pace, posture, steps, and how steps differ.

Nothing depends on the heading, or on which side limps.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.silhouettes import SIZE, Silhouettes
from gaitprivacy.data.walks import Walk
from gaitprivacy.recognizers.classifiers.discriminant import fit
from gaitprivacy.recognizers.metric import Pieces
from gaitprivacy.recognizers.pose.linear import EXTREMES, find_steps, follow, limbs, step_signals
from gaitprivacy.recognizers.rhythm import harmonic, pace
from gaitprivacy.recognizers.silhouette import gei
from gaitprivacy.study.settings.classifiers import LinearClassifier

BANDS = 16  # from head to feet


def train(
    settings: LinearClassifier,
    walks: list[Any],
    labels: np.ndarray,
    people: np.ndarray,
    fps: float,
    folder: str,
    hardware: Hardware,
) -> Callable[[list[Any]], np.ndarray]:
    discriminant = fit(describe(walks), labels, people)
    return lambda walks: discriminant.predict(describe(walks)) if walks else labels[:0]


def describe(walks: list[Walk] | list[Silhouettes]) -> list[np.ndarray]:
    """Groups of features, each [walks, F]."""
    pieces = Pieces(walks, _of_poses if isinstance(walks[0], Walk) else _of_silhouettes)
    return list(map(pieces.means, pieces.groups))


def _of_poses(walk: Walk) -> list[np.ndarray]:
    body = follow(walk)
    cadence, phase = find_steps(body, walk.times)
    bones = limbs(body.points)
    angles = np.arctan2(bones[..., 0], bones[..., 1])
    joints = body.points[:, 5:].reshape(len(bones), -1, 2, 2).swapaxes(2, 3)
    sides = np.concatenate([angles, joints.reshape(len(bones), -1, 2)], 1)  # [T, N, side]
    ranges = np.stack([sides.std(0), *np.quantile(sides, EXTREMES, axis=0)])
    return [
        _pace(pace(cadence, body.velocity, body.height)),
        *_movement(step_signals(body), phase),
        np.r_[np.abs(np.diff(ranges)).ravel(), ranges[0].mean(1)],
    ]


def _of_silhouettes(walk: Silhouettes) -> list[np.ndarray]:
    figure = gei.follow(walk)
    bands = figure.frames.reshape(-1, BANDS, SIZE // BANDS, SIZE).mean(2)
    signals = np.c_[*gei.spread(bands), bands.mean(2), figure.bounce]
    return [_pace(figure.pace), *_movement(signals, figure.phase)]


def _pace(measured: np.ndarray) -> np.ndarray:
    """Without the height, which tells of the person and the camera."""
    return measured[:3]


def _movement(signals: np.ndarray, phase: np.ndarray) -> list[np.ndarray]:
    """Of signals [T, N]: their levels, what repeats with each step, and with each second step."""
    return [
        np.r_[signals.mean(0), np.quantile(signals, EXTREMES, axis=0).ravel()],
        np.r_[signals.std(0), harmonic(signals, phase).ravel()],
        np.linalg.norm(harmonic(signals, phase / 2), axis=0),
    ]
