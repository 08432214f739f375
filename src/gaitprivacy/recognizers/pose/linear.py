"""A linear attacker on measurements of a walk: build, posture, rhythm and pace.

Nothing depends on which limb is called the left one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.memo import remembered
from gaitprivacy.core.skeleton import (
    ANKLES,
    EARS,
    ELBOWS,
    HEAD,
    HIPS,
    KNEES,
    MIRROR,
    NOSE,
    SHOULDERS,
    WRISTS,
)
from gaitprivacy.data.walks import Walk
from gaitprivacy.nn.matching import unit_length
from gaitprivacy.recognizers.base import Model, Outcome, TrainingSet
from gaitprivacy.recognizers.metric import Description, Pieces, fit, read_metrics, write_metrics
from gaitprivacy.recognizers.rhythm import (
    LIMIT,
    STILL,
    find_beat,
    harmonic,
    pace,
    quantiles,
    slope,
    trend,
    view,
)
from gaitprivacy.study.settings.recognizers import Linear

LIMBS = (SHOULDERS, ELBOWS), (ELBOWS, WRISTS), (HIPS, KNEES), (KNEES, ANKLES), (SHOULDERS, HIPS)
UPRIGHT = slice(2, None)  # the limbs that add up to the body's height

LONGEST = 6.0  # seconds a piece; a walk across a room stays whole
ROUGH = 1e-3  # heights or radians a frame; any smaller change is as good as none
EXTREMES = 0.1, 0.9  # quantiles, which a few wrong poses do not move
SIDE_BY_SIDE = 0.05  # heights; of two joints closer than this, neither is clearly ahead


@dataclass(frozen=True)
class Body:
    """A walker who heads to the right. Lengths are in heights unless stated."""

    points: np.ndarray  # [T, 17, 2] about each frame's centre
    bounce: np.ndarray  # [T, 2] the centre about its smooth path
    velocity: np.ndarray  # [2] heights a second
    growth: float  # heights a second, positive when approaching the camera
    height: float  # pixels along the legs and trunk, from ankles to shoulders


def follow(walk: Walk) -> Body:
    points = np.nan_to_num(walk.joints[..., :2]).clip(-1e6, 1e6)
    times = walk.times - walk.times.mean()
    # One frame's height is noisy and changes with the step; dividing by it would blur both.
    heights = np.linalg.norm(limbs(points)[:, UPRIGHT], axis=3).mean(2).sum(1)
    heights = np.maximum(trend(heights, times), 1)
    height = float(heights.mean())

    # A walk to the left is a mirrored walk to the right. The face decides for a slow walker.
    velocities = slope((points + points[:, MIRROR]) / 2, times) / height  # [17, 2]
    facing = (points[:, NOSE, 0] - points[:, EARS, 0].mean(1)).mean() / height
    if velocities[:, 0].mean() + 5 * facing < 0:
        points, velocities = points[:, MIRROR] * [-1, 1], velocities * [-1, 1]
    velocity = velocities.mean(0)

    centre = points.mean(1)
    points = (points - centre[:, None]) / heights[:, None, None]
    # On a slanting path, whatever is ahead looks higher or lower. Each joint's track says how much.
    slants = velocities[:, 1] * velocity[0] / (velocity @ velocity + STILL**2)
    points[..., 1] -= slants * points[..., 0]
    return Body(
        points=points.clip(-LIMIT, LIMIT),
        bounce=((centre - trend(centre, times)) / heights[:, None]).clip(-LIMIT, LIMIT),
        velocity=velocity.clip(-LIMIT, LIMIT),
        growth=float(slope(heights / height, times).clip(-LIMIT, LIMIT)),
        height=height,
    )


def limbs(points: np.ndarray) -> np.ndarray:
    """[T, 17, 2] → [T, limb, side, 2], each from its upper to its lower end."""
    return np.stack([points[:, lower] - points[:, upper] for upper, lower in LIMBS], axis=1)


def find_steps(body: Body, times: np.ndarray) -> tuple[float, np.ndarray]:
    """Steps a second, and the phase [T] in radians, which is 0 when the legs are farthest apart."""
    sided = np.stack([body.points[:, a] - body.points[:, b] for a, b in (ANKLES, KNEES)], axis=1)
    # From the side the legs open; from the front one foot is lower and the body bounces.
    stepping = np.c_[np.linalg.norm(sided, axis=2), np.abs(sided[:, 0, 1]), 3 * body.bounce[:, 1]]
    return find_beat(stepping, sided.reshape(-1, 4), times)


@remembered
def measure(piece: Walk) -> tuple[np.ndarray, np.ndarray]:
    """Its features and its view."""
    body = follow(piece)
    return _features(body, piece.times), view(body.velocity, body.growth)


def _features(body: Body, times: np.ndarray) -> np.ndarray:
    cadence, phase = find_steps(body, times)
    signals, lengths = step_signals(body), _lengths(body.points)
    # New features go at the end: a stored checkpoint takes as many as it was trained on.
    return np.r_[
        pace(cadence, body.velocity, body.height),
        lengths.mean(0),
        signals.mean(0),
        quantiles(signals, EXTREMES).ravel(),
        harmonic(signals, phase).ravel(),
        signals.std(0),
        np.log(np.abs(np.diff(signals, axis=0)).mean(0) + ROUGH),
        harmonic(signals, 2 * phase).ravel(),
        np.linalg.norm(harmonic(signals, phase / 2), axis=0),  # a limp
        harmonic(lengths, phase).ravel(),
        lengths.std(0),
    ]


def step_signals(body: Body) -> np.ndarray:
    """[T, N] positions and angles that repeat with every step."""
    left, right = body.points[:, 1::2], body.points[:, 2::2]
    apart = (left - right)[:, len(HEAD) // 2 :]
    # How much lower the joint that is ahead is than its partner.
    tilts = apart[..., 1] * np.tanh(apart[..., 0] / SIDE_BY_SIDE)
    # Upper arm, forearm, thigh and shin against the vertical, then the bend of elbow and knee.
    bones = limbs(body.points)[:, :4]
    angles = np.arctan2(bones[..., 0], bones[..., 1])
    angles = np.sort(np.concatenate([angles, angles[:, 1::2] - angles[:, ::2]], axis=1), axis=2)
    groups = body.points[:, NOSE], (left + right) / 2, np.abs(apart), tilts, angles, body.bounce
    return np.hstack([group.reshape(len(left), -1) for group in groups])


def _lengths(points: np.ndarray) -> np.ndarray:
    """[T, 7]: the limbs, the face and the neck."""
    ears = points[:, EARS].mean(1)
    head = np.stack([points[:, NOSE] - ears, ears - points[:, SHOULDERS].mean(1)], axis=1)
    return np.c_[np.linalg.norm(limbs(points), axis=3).mean(2), np.linalg.norm(head, axis=2)]


class LinearModel(Model):
    settings: Linear

    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        pieces = Pieces(data.walks, measure, with_halves=True, longest=LONGEST)
        people, scenes = data.labels[pieces.owners], data.scenes[pieces.owners]
        metric = fit(Description(*pieces.groups), people, scenes, self.settings.shrinkage)
        write_metrics(data.checkpoint(), [metric])
        return Outcome()

    def embedder(self, walks: list[Walk], hardware: Hardware) -> Callable[[str], np.ndarray]:
        pieces = Pieces(walks, measure, longest=LONGEST)
        described = Description(*pieces.groups)

        def embed(checkpoint: str) -> np.ndarray:
            [metric] = read_metrics(checkpoint)
            known = described._replace(features=described.features[:, : len(metric.mean)])
            # Unit vectors, so that the nearest is also the nearest by cosine.
            return unit_length(pieces.means(unit_length(metric.project(known))))[..., None]

        return embed
