"""From silhouettes to a fitted metric for each group of features, and from those to embeddings."""

from collections.abc import Callable

import numpy as np

from gaitprivacy import layout
from gaitprivacy.matching import unit_length
from gaitprivacy.recognizers.base import TrainingSet
from gaitprivacy.recognizers.gei.features import describe
from gaitprivacy.recognizers.linear.metric import fit, read_metrics, write_metrics
from gaitprivacy.recognizers.linear.pieces import Pieces
from gaitprivacy.silhouettes import Silhouettes

# For each group of `describe`: its weight, and the least noise that a feature is taken to have.
# Without that floor, pixels that no training walker reaches would count most.
GROUPS = (0.4, 0.01), (1, 0.08), (1, 0.08), (0.9, 0.08), (0.9, 0.08)


def train(data: TrainingSet, shrinkage: float) -> None:
    pieces = Pieces(data.walks, with_halves=True)
    people, scenes = data.labels[pieces.owners], data.scenes[pieces.owners]
    metrics = []
    for described, (weight, floor) in zip(describe(pieces.all), GROUPS, strict=True):
        metric = fit(described, people, scenes, shrinkage, floor)
        # At least the noise, or a group in which nothing varies would be amplified without end.
        length = max(np.sqrt((metric.project(described) ** 2).sum(1).mean()), 1)
        projection = (metric.projection * weight / length).astype(np.float32)
        metrics.append(metric._replace(projection=projection))
    write_metrics(layout.checkpoint(data.folder, 0), metrics)


def embedder(walks: list[Silhouettes]) -> Callable[[str], np.ndarray]:
    pieces = Pieces(walks)
    groups = describe(pieces.all)

    def embed(checkpoint: str) -> np.ndarray:
        pairs = zip(read_metrics(checkpoint), groups, strict=True)
        projected = np.hstack([metric.project(described) for metric, described in pairs])
        return unit_length(pieces.means(unit_length(projected)))[..., None].astype(np.float32)

    return embed
