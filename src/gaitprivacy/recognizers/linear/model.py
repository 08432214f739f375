"""From walks to a fitted metric, and from that to embeddings."""

from collections.abc import Callable

import numpy as np

from gaitprivacy import layout
from gaitprivacy.matching import unit_length
from gaitprivacy.recognizers.base import TrainingSet
from gaitprivacy.recognizers.linear.features import describe
from gaitprivacy.recognizers.linear.metric import fit, read_metrics, write_metrics
from gaitprivacy.recognizers.linear.pieces import Pieces
from gaitprivacy.walks import Walk


def train(data: TrainingSet, shrinkage: float) -> None:
    pieces = Pieces(data.walks, with_halves=True)
    people, scenes = data.labels[pieces.owners], data.scenes[pieces.owners]
    metric = fit(describe(pieces.all), people, scenes, shrinkage)
    write_metrics(layout.checkpoint(data.folder, 0), [metric])


def embedder(walks: list[Walk]) -> Callable[[str], np.ndarray]:
    pieces = Pieces(walks)
    described = describe(pieces.all)

    def embed(checkpoint: str) -> np.ndarray:
        [metric] = read_metrics(checkpoint)
        # Unit vectors, so that the nearest is also the nearest by cosine.
        return unit_length(pieces.means(unit_length(metric.project(described))))[..., None]

    return embed
