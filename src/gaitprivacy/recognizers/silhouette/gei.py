"""A linear attacker on the gait energy image, which is the mean silhouette."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.memo import remembered
from gaitprivacy.data.silhouettes import MARGIN, SIZE, Silhouettes
from gaitprivacy.nn.matching import unit_length
from gaitprivacy.recognizers.base import Model, Outcome, TrainingSet
from gaitprivacy.recognizers.metric import Description, Pieces, fit, read_metrics, write_metrics
from gaitprivacy.recognizers.rhythm import LIMIT, find_beat, harmonic, pace, slope, trend, view
from gaitprivacy.study.settings.recognizers import GEI

SHIN_ROWS, KNEE_ROWS = np.s_[54:], np.s_[44:54]
COLUMNS = np.arange(SIZE) - SIZE // 2
GRID = 32, 22  # rows and columns to which images are reduced

# For each group of `describe`: its weight, and the least noise that a feature is taken to have.
# Without that floor, pixels that no training walker reaches would count most.
GROUPS = (0.4, 0.01), (1, 0.08), (1, 0.08), (0.9, 0.08), (0.9, 0.08)


class Figure(NamedTuple):
    """A walker who heads to the right."""

    frames: np.ndarray  # [T, 64, 64] from 0 to 1
    bounce: np.ndarray  # [T] the height about its trend, in heights
    phase: np.ndarray  # [T] of the steps, 0 when the legs are farthest apart
    pace: np.ndarray  # [4]
    view: np.ndarray  # [3]


def follow(walk: Silhouettes) -> Figure:
    frames = walk.heading_right() / np.float32(255)
    times, height = walk.times - walk.times.mean(), float(np.median(walk.heights))
    velocity = (slope(walk.path, times) / height).clip(-LIMIT, LIMIT)
    velocity[0] = abs(velocity[0])
    heights = walk.heights / height
    growth, bounce = slope(heights, times).clip(-LIMIT, LIMIT), heights - trend(heights, times)

    (shins, _), (knees, _) = (
        spread(frames[:, SHIN_ROWS].sum(1)),
        spread(frames[:, KNEE_ROWS].sum(1)),
    )
    # From the side the legs open; from the front the body bounces, and the feet take turns.
    feet = spread(frames[:, -4:].sum(1))[1]
    cadence, phase = find_beat(np.c_[shins, knees, bounce.clip(-0.05, 0.05)], feet[:, None], times)
    seen_from = view(velocity, float(growth))
    return Figure(frames, bounce, phase, pace(cadence, velocity, height), seen_from)


def spread(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[..., 64] → the standard deviation and the mean of the mass along them, in heights."""
    shares = rows / (rows.sum(-1, keepdims=True) + 1e-3)
    mean = shares @ COLUMNS
    return np.sqrt((shares @ COLUMNS**2 - mean**2).clip(min=0)) / SIZE, mean / SIZE


def images(figure: Figure, grid: tuple[int, int] = GRID) -> list[np.ndarray]:
    """Flattened: the mean silhouette, how much each pixel varies, and how it follows the steps."""
    pixels = figure.frames.reshape(len(figure.frames), -1)
    mean = pixels.mean(0)
    maps = mean, np.sqrt(mean * (1 - mean)), *harmonic(pixels, figure.phase)
    return [_reduced(image.reshape(SIZE, SIZE), grid) for image in maps]


@remembered
def measure(piece: Silhouettes) -> list[np.ndarray]:
    """Its view, its pace, and then each of its `images`."""
    figure = follow(piece)
    return [figure.view, figure.pace, *images(figure)]


def _described(pieces: Pieces) -> Iterator[Description]:
    views, *groups = pieces.groups
    return (Description(group.astype(np.float64), views) for group in groups)


def _reduced(image: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    return cv2.resize(image[:, MARGIN:-MARGIN], grid[::-1], interpolation=cv2.INTER_AREA).ravel()


class EnergyImageModel(Model):
    settings: GEI

    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        pieces = Pieces(data.walks, measure, with_halves=True)
        people, scenes = data.labels[pieces.owners], data.scenes[pieces.owners]
        metrics = []
        for described, (weight, floor) in zip(_described(pieces), GROUPS, strict=True):
            metric = fit(described, people, scenes, self.settings.shrinkage, floor)
            # At least the noise, or a group in which nothing varies would be amplified without end.
            length = max(np.sqrt((metric.project(described) ** 2).sum(1).mean()), 1)
            projection = (metric.projection * weight / length).astype(np.float32)
            metrics.append(metric._replace(projection=projection))
        write_metrics(data.checkpoint(), metrics)
        return Outcome()

    def embedder(self, walks: list[Silhouettes], hardware: Hardware) -> Callable[[str], np.ndarray]:
        pieces = Pieces(walks, measure)

        def embed(checkpoint: str) -> np.ndarray:
            pairs = zip(read_metrics(checkpoint), _described(pieces), strict=True)
            projected = np.hstack([metric.project(described) for metric, described in pairs])
            return unit_length(pieces.means(unit_length(projected)))[..., None].astype(np.float32)

        return embed
