"""How fast and how evenly someone crosses the picture."""

from collections.abc import Callable, Sequence

import numpy as np
from safetensors.numpy import load_file

from gaitprivacy.core.files import atomic
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.memo import remembered
from gaitprivacy.data.formats.arrays import write_arrays
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.data.walks import Walk
from gaitprivacy.nn.matching import group_means
from gaitprivacy.recognizers.base import Model, Outcome, TrainingSet

STEP_SECONDS = 0.3  # over which speed is taken; single frames are mostly noise
HEADING_WEIGHT = 2.0  # a radian; speeds compare only between walks of like heading


def describe(walks: Sequence[Walk | Silhouettes]) -> np.ndarray:
    """[walks, 5]: the logs of speed in body heights and in pixels a second, of its unevenness
    and of the sway about a straight line; then the heading's angle to the horizontal."""
    return np.stack([_describe(walk) for walk in walks])


def fit_weights(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Features count by how much more they vary between people than within a person."""
    total = features.var(0) + 1e-9
    within = np.maximum((features - group_means(features, labels)).var(0), 0.1 * total)
    weights = np.sqrt(np.maximum(1 - within / total, 0.01) / within)
    weights[-1] = HEADING_WEIGHT
    return weights


@remembered
def _describe(walk: Walk | Silhouettes) -> np.ndarray:
    path, times, heights = walk.path, walk.times, walk.heights
    later = np.minimum(np.searchsorted(times, times[:-1] + STEP_SECONDS), len(times) - 1)
    velocity = (path[later] - path[:-1]) / np.maximum(times[later] - times[:-1], 1e-3)[:, None]
    pixels = np.linalg.norm(velocity, axis=1)
    low, speed, high = np.quantile(pixels / heights[:-1], [0.25, 0.5, 0.75])

    centred = path - path.mean(0)
    across = np.linalg.eigh(centred.T @ centred)[1][:, 0]
    sway = np.median(np.abs(centred @ across) / heights)
    x, y = np.median(np.abs(velocity), axis=0)
    sizes = np.array([speed, np.median(pixels), (high - low) / (speed + 1e-3), sway])
    return np.append(np.log(sizes + 1e-3), np.arctan2(y, x))


class PathModel(Model):
    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        with atomic(data.checkpoint()) as path:
            write_arrays(path, {"weights": fit_weights(describe(data.walks), data.labels)})
        return Outcome()

    def embedder(self, walks: list[Walk], hardware: Hardware) -> Callable[[str], np.ndarray]:
        features = describe(walks)
        return lambda checkpoint: (features * load_file(checkpoint)["weights"])[..., None]
