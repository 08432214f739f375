"""From walks to a fitted metric, and from that to embeddings."""

from collections.abc import Callable

import numpy as np
from safetensors.numpy import load_file, save_file

from gaitprivacy import layout
from gaitprivacy.files import atomic
from gaitprivacy.matching import unit_length
from gaitprivacy.recognizers.base import TrainingSet
from gaitprivacy.recognizers.linear.features import describe
from gaitprivacy.recognizers.linear.metric import Metric, fit
from gaitprivacy.recognizers.linear.pieces import cut, halves
from gaitprivacy.walks import Walk


def train(data: TrainingSet, shrinkage: float) -> None:
    # Halves show how measurements vary within a person, even one who has only one walk.
    pieces, owners = _flatten(
        [[part for piece in cut(walk) for part in (piece, *halves(piece))] for walk in data.walks]
    )
    metric = fit(describe(pieces), data.labels[owners], data.scenes[owners], shrinkage)
    arrays = {name: np.ascontiguousarray(array) for name, array in metric._asdict().items()}
    with atomic(layout.checkpoint(data.folder, 0)) as path:
        save_file(arrays, path)


def embedder(walks: list[Walk]) -> Callable[[str], np.ndarray]:
    pieces, owners = _flatten([cut(walk) for walk in walks])
    described = describe(pieces)
    frames = np.array([len(piece.times) for piece in pieces])

    def embed(checkpoint: str) -> np.ndarray:
        projected = Metric(**load_file(checkpoint)).project(described)
        sums = np.zeros((len(walks), projected.shape[1]))
        np.add.at(sums, owners, frames[:, None] * projected)
        return unit_length(sums)[..., None]

    return embed


def _flatten(pieces: list[list[Walk]]) -> tuple[list[Walk], np.ndarray]:
    """All walks' pieces, and the index of each piece's walk."""
    owners = np.repeat(np.arange(len(pieces)), [len(own) for own in pieces])
    return [piece for own in pieces for piece in own], owners
