"""An attack on all that a release holds beside the pose: boxes, scores, confidences, times, ids.

Each field is measured on its own, so that one which is a stranger's, constant or garbage spoils no
other. Training finds which measurements tell people apart, and the rest get no weight.
"""

__lazy_modules__ = ["scipy.special"]

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from scipy.special import fdtrc

from gaitprivacy.core.files import atomic
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.memo import remembered
from gaitprivacy.core.skeleton import HIPS, SHOULDERS
from gaitprivacy.data.formats.arrays import write_arrays
from gaitprivacy.data.releases import Release
from gaitprivacy.nn.matching import group_means
from gaitprivacy.recognizers.base import Model, Outcome, TrainingSet
from gaitprivacy.recognizers.metric import piece_rows
from gaitprivacy.recognizers.rhythm import (
    LIMIT,
    STILL,
    find_beat,
    harmonic,
    quantiles,
    slope,
    trend,
)

LONGEST = 6.0  # seconds a piece
QUANTILES = 0.1, 0.5, 0.9
HUGE = 1e6  # pixels
ID_WIDTH = 16  # measurements that stand for a track's id
# Of the confidences' signals, those of the ankles, knees and wrists, which show the steps.
STEPPING = [8, 7, 16, 15, 5, 13]


class Measured(NamedTuple):
    features: np.ndarray  # [..., F]
    places: np.ndarray  # [..., P] where in the picture the walk is, and which way it goes


def describe(releases: Sequence[Release]) -> Measured:
    return Measured(*map(np.stack, zip(*map(_describe, releases), strict=True)))


@remembered
def _describe(release: Release) -> Measured:
    seen = np.flatnonzero(release.in_view)
    pieces = [seen[rows] for rows in piece_rows(release.times[seen], LONGEST)]
    measured = zip(*(_piece(release, rows) for rows in pieces), strict=True)
    features, place = (np.average(own, 0, [len(rows) for rows in pieces]) for own in measured)
    ids = np.empty(0) if release.tracks is None else _ids(release.tracks)
    return Measured(np.r_[_timing(release), features, ids], place)


def _ids(tracks: np.ndarray) -> np.ndarray:
    """A tracker may know someone again, or number one person's walks in a row. So an id counts
    both as a name, for which random numbers stand, and as a number."""
    ids, counts = np.unique(tracks, return_counts=True)
    main = int(ids[counts.argmax()])
    name = np.random.default_rng(main % 2**32).normal(size=ID_WIDTH)
    return np.r_[name, main, np.arcsinh(main), np.log(len(ids))]


def _timing(release: Release) -> np.ndarray:
    """How long the clip and the walk last, how the clock ticks, and where frames are missing."""
    frames, ticks = release.frames, np.diff(release.clock)
    span, gaps = np.ptp(frames) + 1, np.diff(frames) - 1
    seconds = np.ptp(release.clock), np.ptp(release.clock[frames]), np.median(ticks)
    return np.r_[
        np.log(np.abs([len(release.clock), span, len(frames), *seconds]) + 1e-3),
        np.log1p([frames[0], len(release.clock) - 1 - frames[-1], gaps.max()]),
        np.log1p(gaps.sum() / max(np.count_nonzero(gaps), 1)),
        np.count_nonzero(gaps) / span,
        len(frames) / span,
        ticks.std() / (np.abs(ticks).mean() + 1e-6),
    ]


def _piece(release: Release, rows: np.ndarray) -> Measured:
    times = release.times[rows] - release.times[rows].mean()
    boxes = _finite(release.boxes[rows])
    travel = _travel(boxes, times)
    features, places = [travel.sizes, _box_motion(boxes, travel, times)], [travel.place]
    if release.joints is not None and release.scores is not None:
        joints = release.joints[rows]
        points = joints[..., :2]
        extents = _finite(np.hstack([np.fmin.reduce(points, 1), np.fmax.reduce(points, 1)]))
        own = _travel(extents, times)
        trunk = _finite(points[:, HIPS + SHOULDERS, 1]).mean(1)
        # Which joints are missing tells as much as a low confidence does.
        confidences = _finite(joints[..., 2]) * np.isfinite(points).all(2)
        features += [
            own.sizes,
            np.median((extents[:, 3:] - trunk[:, None]) / own.heights[:, None], 0).clip(0, LIMIT),
            _confidences(confidences, _finite(release.scores[rows]), times),
        ]
        places.append(own.place[:1])
    return Measured(np.concatenate(features), np.concatenate(places))


def _finite(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values.astype(float)).clip(-HUGE, HUGE)


class _Travel(NamedTuple):
    heights: np.ndarray  # [T] pixels, without the bounce of each step
    speed: float  # heights a second
    heads_left: bool
    sizes: np.ndarray  # [3] logarithms: the usual and the full height, and pixels a second
    place: np.ndarray  # [4] y and x of the feet, the slant of the path, and its direction


def _travel(boxes: np.ndarray, times: np.ndarray) -> _Travel:
    feet, tall = np.c_[boxes[:, 3], boxes[:, ::2].mean(1)], boxes[:, 3] - boxes[:, 1]
    heights = np.maximum(trend(tall, times), 1)
    height = heights.mean()
    down, across = (slope(feet, times) / height).clip(-LIMIT, LIMIT)
    speed = np.hypot(down, across) + 0.1  # so that standing still has a logarithm
    full = max(quantiles(tall / heights, QUANTILES)[-1], 0.1)
    heading = np.array([down, across]) / np.hypot(speed, STILL)
    sizes = np.log(height * np.array([1, full, speed]))
    return _Travel(heights, speed, across < 0, sizes, np.r_[feet.mean(0), heading])


def _box_motion(boxes: np.ndarray, travel: _Travel, times: np.ndarray) -> np.ndarray:
    """A box widens and sinks with every step."""
    left, top, right, bottom = (boxes - trend(boxes, times)).T
    surge = (left + right) * (-1 if travel.heads_left else 1)
    signals = np.c_[boxes[:, 2:] - boxes[:, :2], top, bottom, surge] / travel.heights[:, None]
    signals = signals.clip(-LIMIT, LIMIT)
    cadence, phase = find_beat(signals[:, :4] * [1, 0, 3, 1], signals[:, 2:4], times)
    pace = np.log([cadence, travel.speed, travel.speed / cadence])
    return np.r_[pace, _statistics(signals, phase)]


def _confidences(confidences: np.ndarray, scores: np.ndarray, times: np.ndarray) -> np.ndarray:
    """They fall where a limb is hidden or moves fast, and so have a beat of their own."""
    left, right = confidences[:, 1::2], confidences[:, 2::2]
    sided = left - right
    signals = np.c_[confidences[:, 0], (left + right) / 2, np.abs(sided), scores]
    # Scores may be all that varies.
    cadence, phase = find_beat(signals[:, [*STEPPING, -1]], sided[:, -2:], times)
    swings = np.linalg.norm(harmonic(sided, phase / 2), axis=0)
    # The limb that the camera sees and the one behind it, whichever way the walk goes.
    ranked = quantiles(np.hstack([np.minimum(left, right), np.maximum(left, right)]), QUANTILES)
    relative = confidences.mean(0) - confidences.mean()  # light and distance lower them all
    levels = np.r_[sided.mean(0), sided.std(0), ranked.ravel(), relative]
    return np.r_[np.log(cadence), levels, swings, _statistics(signals, phase)]


def _statistics(signals: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """Of signals [T, N]: level, spread, roughness, and their shape over a step and a stride."""
    return np.r_[
        signals.mean(0),
        signals.std(0),
        quantiles(signals, QUANTILES).ravel(),
        np.abs(np.diff(signals, axis=0)).mean(0),
        harmonic(signals, phase).ravel(),
        harmonic(signals, 2 * phase).ravel(),
        np.linalg.norm(harmonic(signals, phase / 2), axis=0),
    ]


CONSTANT = 1e-4  # a measurement whose deviation is smaller shows only rounding
FARTHEST = 4  # deviations from the usual place; perspective is not extrapolated beyond
PLACE_RIDGE = 10.0  # an effect of the place needs about this many walks before it is believed
SHRINKAGE = 0.4  # of the covariance within a person, towards unrelated measurements
DOUBT = 2  # people; with few, the directions in which they differ say little about others
FALSE_FINDS = 0.01  # the share of significant measurements that may owe it to chance
UNPROVEN = 0.3  # the weight of the others
SOFTNESS = 0.25  # the power of a reliability that becomes a weight; it is only an estimate


class Projection(NamedTuple):
    place_mean: np.ndarray  # [P]
    place_scale: np.ndarray  # [P]
    perspective: np.ndarray  # [2 P, F] what the place adds to each feature
    mean: np.ndarray  # [F + P]
    axes: np.ndarray  # [F + P, width]

    def __call__(self, measured: Measured) -> np.ndarray:
        terms = _terms(measured.places, self.place_mean, self.place_scale)
        return (_corrected(measured, terms, self.perspective) - self.mean) @ self.axes


def fit(measured: Measured, people: np.ndarray) -> Projection:
    """`people` has a number for each walk.

    No camera is given. How size and speed change with the place on the floor is learned from the
    same person at several places, or the tall would be taken for the near.
    """
    usual = measured.places.mean(0), 1 / (measured.places.std(0) + 1e-3)
    terms = _terms(measured.places, *usual)
    moves = terms - group_means(terms, people)
    ridge = PLACE_RIDGE * np.eye(terms.shape[1])
    perspective = np.linalg.solve(moves.T @ moves + ridge, moves.T @ measured.features)
    values = _corrected(measured, terms, perspective)
    return Projection(*usual, perspective, values.mean(0), _axes(values, people))


def _terms(places: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    standard = ((places - mean) * scale).clip(-FARTHEST, FARTHEST)
    return np.hstack([standard, standard**2])


def _corrected(measured: Measured, terms: np.ndarray, perspective: np.ndarray) -> np.ndarray:
    """The place itself stays, since people keep to lanes of their own."""
    return np.hstack([measured.features - terms @ perspective, measured.places])


def _significant(centres: np.ndarray, within: np.ndarray, people: int) -> np.ndarray:
    """[F] bool: what differs between people by more than chance, by F tests."""
    freedom = people - 1, max(len(within) - people, 1)
    ratios = centres.var(0) / (within.var(0) + CONSTANT**2) * freedom[1] / freedom[0]
    # By Benjamini and Hochberg's rule. `scipy.stats` has it, but takes a second to import.
    ranked = np.sort(p := fdtrc(*freedom, ratios))
    passed = ranked[ranked * len(p) <= FALSE_FINDS * np.arange(1, len(p) + 1)]
    return p <= passed.max(initial=-1)


def _axes(values: np.ndarray, people: np.ndarray) -> np.ndarray:
    """[F, width]: a person varies equally along all, and each counts by how reliable it is."""
    kept = values.std(0) > CONSTANT
    if not kept.any():
        return np.zeros((len(kept), 1))
    values = values[:, kept] - values[:, kept].mean(0)
    centres, count = group_means(values, people), len(np.unique(people))
    within, freedom = values - centres, len(values) - count + 1
    # As if one more walk had shown half of all variation to be noise. People may have only one.
    noise = ((within**2).sum(0) + values.var(0) / 2) / freedom + CONSTANT**2
    signal = np.maximum(centres.var(0) - noise * count / len(values), 0)
    reliability = signal / (signal + noise) + 0.01
    scales = (reliability / reliability.mean()) ** SOFTNESS / np.sqrt(noise)
    # At full weight, a hundred measurements that hold nothing would drown a single leak.
    scales *= np.where(_significant(centres, within, count), 1, UNPROVEN)
    within, centres = within * scales, centres * scales

    scatter = within.T @ within / freedom
    variances, axes = np.linalg.eigh((1 - SHRINKAGE) * scatter + SHRINKAGE * np.eye(len(scales)))
    whitening = axes / np.sqrt(variances)
    between = (centres.T @ centres - count * scatter) / len(values)
    between = (count * between + DOUBT * np.diag(signal * scales**2)) / (count + DOUBT)
    gains, axes = np.linalg.eigh(whitening.T @ between @ whitening)
    gains = gains.clip(0)
    result = np.zeros((len(kept), len(scales)))
    result[kept] = scales[:, None] * whitening @ axes * (gains / (1 + gains)) ** SOFTNESS
    return result


class FieldsModel(Model):
    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        projection = fit(describe(data.walks), data.labels)
        with atomic(data.checkpoint()) as path:
            write_arrays(path, projection._asdict())
        return Outcome()

    def embedder(self, walks: list[Release], hardware: Hardware) -> Callable[[str], np.ndarray]:
        measured = describe(walks)
        return lambda checkpoint: Projection(**load_file(checkpoint))(measured)[..., None]
