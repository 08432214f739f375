"""What the linear attackers learn: to ignore the view, poor features, and how one person varies.

They learn no directions that tell the training people apart. With a few dozen people or fewer,
those would leave out most of what tells other people apart. Walks are measured in pieces that are
short enough to have one heading and one cadence.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file

from gaitprivacy.core.files import atomic
from gaitprivacy.data.formats.arrays import write_arrays
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.data.walks import MIN_FRAMES, Walk, take
from gaitprivacy.nn.matching import group_means

LONGEST = 4.0  # seconds
GAP = 1.0  # seconds; the walker may have turned or lost the beat meanwhile

LANDMARKS = 150  # views at which the effect of the view is estimated
VIEW_WIDTH = 0.6  # about 35 degrees of heading in the picture
VIEW_RIDGE = 10.0  # a view needs about this many pieces before its effect is believed
DOUBT = 5  # each feature's reliability is pulled to the average, as if by this many more people


def piece_rows(times: np.ndarray, longest: float) -> list[slice]:
    """At least one piece. Scraps between gaps are left out unless there is nothing else."""
    runs = np.split(np.arange(len(times)), np.flatnonzero(np.diff(times) > GAP) + 1)
    pieces = []
    for run in runs:
        count = min(int(np.ptp(times[run]) // longest) + 1, len(run) // MIN_FRAMES)
        pieces += np.array_split(run, count) if count else []
    return [np.s_[rows[0] : rows[-1] + 1] for rows in pieces] or [np.s_[:]]


def cut[AnyWalk: (Walk, Silhouettes)](walk: AnyWalk, longest: float = LONGEST) -> list[AnyWalk]:
    return [take(walk, rows) for rows in piece_rows(walk.times, longest)]


def halves[AnyWalk: (Walk, Silhouettes)](walk: AnyWalk) -> list[AnyWalk]:
    """The first and second half. They overlap if the walk is very short."""
    length = max(len(walk.times) // 2, MIN_FRAMES)
    return [take(walk, rows) for rows in np.s_[:length, -length:]]


class Pieces:
    """What is measured of the pieces of many walks. No frames are kept."""

    def __init__(
        self,
        walks: Iterable[Any],
        measure: Callable[[Any], Sequence[np.ndarray]],
        with_halves: bool = False,
        longest: float = LONGEST,
    ) -> None:
        """`measure` gives groups of features. Halves show how they vary within a person, even one
        who has only one walk."""
        rows = [
            (owner, len(part.times), *measure(part))
            for owner, walk in enumerate(walks)
            for piece in cut(walk, longest)
            for part in (piece, *(halves(piece) if with_halves else ()))
        ]
        # Each group is [pieces, F].
        self.owners, self._frames, *self.groups = map(np.array, zip(*rows, strict=True))

    def means(self, values: np.ndarray) -> np.ndarray:
        """[pieces, F] → [walks, F]; each piece weighs as much as it has frames."""
        frames = self._frames[:, None]
        starts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        return np.add.reduceat(frames * values, starts) / np.add.reduceat(frames, starts)


class Description(NamedTuple):
    features: np.ndarray  # [pieces, F]
    views: np.ndarray  # [pieces, 3]: how the walker moves across, down and out of the picture


class Metric(NamedTuple):
    landmarks: np.ndarray  # [L, 3]
    view_effects: np.ndarray  # [L, F]
    mean: np.ndarray  # [F]
    projection: np.ndarray  # [F, F]

    def project(self, described: Description) -> np.ndarray:
        """[pieces, F] in which a person varies about equally in all directions."""
        effects = _nearness(described.views, self.landmarks) @ self.view_effects
        return (described.features - effects - self.mean) @ self.projection


def write_metrics(path: str, metrics: list[Metric]) -> None:
    arrays = {
        f"{i}.{name}": array
        for i, metric in enumerate(metrics)
        for name, array in metric._asdict().items()
    }
    with atomic(path) as temporary:
        write_arrays(temporary, arrays)


def read_metrics(path: str) -> list[Metric]:
    arrays = load_file(path)
    count = len(arrays) // len(Metric._fields)
    return [Metric(*(arrays[f"{i}.{name}"] for name in Metric._fields)) for i in range(count)]


def fit(
    described: Description,
    people: np.ndarray,
    scenes: np.ndarray,
    shrinkage: float,
    floor: float = 1e-3,
) -> Metric:
    """`people` and `scenes` have a number for each piece. No feature is taken to be more precise
    than `floor`."""
    features, views = described
    landmarks = views[np.random.default_rng(0).permutation(len(views))[:LANDMARKS]]
    nearness = _nearness(views, landmarks)
    # Only differences within a person count, or a habit would be taken for an effect of the view.
    changes = nearness - group_means(nearness, people)
    ridge = VIEW_RIDGE * np.eye(len(landmarks))
    view_effects = np.linalg.solve(changes.T @ changes + ridge, changes.T @ features)
    features = features - nearness @ view_effects

    within = features - group_means(features, people)
    weights = _weights(features - group_means(within, scenes), people, floor)
    within *= weights
    covariance = (1 - shrinkage) * within.T @ within / len(within)
    variances, axes = np.linalg.eigh(covariance + shrinkage * np.eye(len(weights)))
    projection = weights[:, None] * axes / np.sqrt(variances)
    return Metric(landmarks, view_effects, features.mean(0), projection)


def _weights(features: np.ndarray, people: np.ndarray, floor: float) -> np.ndarray:
    """[F]: scales each feature by its noise, and by the share of its variance between people."""
    centres = group_means(features, people)
    between, noise = centres.var(0), (features - centres).var(0) + floor**2
    reliability = between / (between + noise) + 1e-3
    reliability = len(np.unique(people)) * reliability + DOUBT * reliability.mean()
    return np.sqrt(reliability / reliability.mean() / noise)


def _nearness(views: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """[views, landmarks], from 0 to 1."""
    return np.exp(-0.5 * ((views[:, None] - landmarks) ** 2).sum(2) / VIEW_WIDTH**2)
