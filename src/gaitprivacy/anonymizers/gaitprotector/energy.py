"""A walk's energy images, with gradients, and the two linear models that steer by them.

One tells people apart, as `gei` does. The other tells the sheet's `label`.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from gaitprivacy.core.files import atomic
from gaitprivacy.data.formats.arrays import write_arrays
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.recognizers.classifiers import discriminant
from gaitprivacy.recognizers.metric import LONGEST, Description, Metric, cut, piece_rows
from gaitprivacy.recognizers.rhythm import harmonic
from gaitprivacy.recognizers.silhouette import gei
from gaitprivacy.recognizers.silhouette.learner import crop

LABEL_WEIGHTS = "label.safetensors"


def turned(frames: Tensor) -> Tensor:
    """As `mirrored`."""
    return frames.flip(-1).roll(1, -1)


class Rhythm:
    """The timing of one walk, which no protector changes."""

    def __init__(self, walk: Silhouettes, device: torch.device) -> None:
        figures, spans = list(map(gei.follow, cut(walk))), piece_rows(walk.times, LONGEST)
        # The images are weighted sums of frames: the mean, then two for the steps and the strides.
        weights = np.zeros((len(spans), 5, len(walk.times)), np.float32)
        for own, rows, figure in zip(weights, spans, figures, strict=True):
            each = np.eye(len(figure.phase))
            waves = (harmonic(each, figure.phase / steps) for steps in (1, 2))
            own[:, rows] = np.vstack([each.mean(0), *waves])
        self.weights, self.heads_left = torch.tensor(weights, device=device), walk.heads_left
        self.pace = torch.tensor(np.mean([f.pace[:3] for f in figures], 0)).to(self.weights)
        self.view = np.mean([figure.view for figure in figures], 0)

    def images(self, masks: Tensor) -> Tensor:
        """[T, 64, 64] from 0 to 1 to [5, 32, 22]: `gei`'s four, and the swing with each stride."""
        sums = torch.tensordot(self.weights, masks, 1)
        mean, cosine, sine, *stride = crop(turned(sums) if self.heads_left else sums).unbind(1)
        # Roots are too steep at 0.
        varies = ((mean * (1 - mean)).clamp(min=0) + 1e-3).sqrt() - 1e-3**0.5
        swing = (stride[0] ** 2 + stride[1] ** 2 + 1e-3).sqrt()
        return F.avg_pool2d(torch.stack([mean, varies, cosine, sine, swing], 1).mean(0), 2)


def measured(walk: Silhouettes, device: torch.device) -> tuple[Rhythm, Tensor]:
    rhythm = Rhythm(walk, device)
    return rhythm, rhythm.images(torch.tensor(walk.frames, device=device) / 255)


class ShapeSurrogate:
    """`gei` without the pace."""

    def __init__(self, metrics: list[Metric], device: torch.device) -> None:
        self.metrics = metrics[1:]
        projections = np.stack([metric.projection for metric in self.metrics])
        self.projections = torch.tensor(projections, device=device)

    def origin(self, view: np.ndarray) -> Tensor:
        """Where blank images would be projected, from this view."""
        blank = Description(np.zeros((1, self.projections.shape[1]), np.float32), view[None])
        return torch.tensor(np.stack([m.project(blank) for m in self.metrics])).to(self.projections)

    def __call__(self, images: Tensor, origin: Tensor) -> Tensor:
        """[width, 1], of length 1."""
        projected = origin.baddbmm(images[:4].flatten(1)[:, None], self.projections)
        return F.normalize(projected.reshape(-1, 1), dim=0)


@dataclass(frozen=True)
class LabelModel:
    """A linear discriminant on energy images. It is never told the label of a protected walk."""

    weights: Tensor  # [features, classes]
    offsets: Tensor  # [classes]
    typical: Tensor  # [classes, 5, 32, 22] mean images

    def scores(self, images: Tensor, rhythm: Rhythm) -> Tensor:
        """[classes] logarithms of their odds."""
        return torch.cat(_label_features(images, rhythm)) @ self.weights + self.offsets

    def look(self, images: Tensor, rhythm: Rhythm) -> Tensor:
        """The typical images of the classes that the walk seems to be of."""
        return torch.tensordot(self.scores(images, rhythm).softmax(0), self.typical, 1)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "LabelModel | None":
        """None if the people of the fitting had no labels to tell apart."""
        file = folder / LABEL_WEIGHTS
        return cls(**load_file(file, str(device))) if file.is_file() else None


def train_label_model(
    walks: list[Silhouettes], labels: np.ndarray, people: np.ndarray, folder: Path
) -> None:
    rhythms, images = zip(*(measured(walk, torch.device("cpu")) for walk in walks), strict=True)
    rows = map(_label_features, images, rhythms)
    groups = [torch.stack(group).double().numpy() for group in zip(*rows, strict=True)]
    model = discriminant.fit(groups, labels, people)
    weights, every = model.weights / model.spread[:, None], np.stack(images)
    arrays = {
        "weights": weights,
        "offsets": model.offsets - model.mean @ weights,
        "typical": np.stack([every[labels == label].mean(0) for label in model.classes]),
    }
    with atomic(folder / LABEL_WEIGHTS) as path:
        write_arrays(path, {name: array.astype(np.float32) for name, array in arrays.items()})


def _label_features(images: Tensor, rhythm: Rhythm) -> list[Tensor]:
    return [rhythm.pace, *F.adaptive_avg_pool2d(images[..., 3:-3], 8).flatten(1)]
