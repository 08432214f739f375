"""Distances between embeddings, and the two ways in which an attacker can improve on them."""

import numpy as np


def distances(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """[P, width, parts] and [G, width, parts] → [P, G], the mean over parts of the distance."""
    total = np.zeros((len(probes), len(gallery)))
    for part in range(probes.shape[2]):
        a, b = probes[..., part].astype(np.float64), gallery[..., part].astype(np.float64)
        squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
        total += np.sqrt(squares.clip(min=0))
    return total / probes.shape[2]


def centred(embeddings: np.ndarray, scenes: np.ndarray, unit: bool) -> np.ndarray:
    """Subtracts each scene's mean, which needs no names and undoes a shift of all its walks."""
    return _rescaled(embeddings - _group_means(embeddings, scenes), unit)


def templates(embeddings: np.ndarray, subjects: np.ndarray, unit: bool) -> np.ndarray:
    """Replaces each walk of the gallery with the mean of its person's walks."""
    return _rescaled(_group_means(embeddings, subjects), unit)


def _group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    names, index = np.unique(groups, return_inverse=True)
    return np.stack([values[index == group].mean(0) for group in range(len(names))])[index]


def _rescaled(values: np.ndarray, unit: bool) -> np.ndarray:
    lengths = np.linalg.norm(values, axis=1, keepdims=True) if unit else 1
    return values / np.maximum(lengths, 1e-12)
