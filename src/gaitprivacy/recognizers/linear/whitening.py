"""Within-person whitening: it shrinks the directions in which one person's walks vary."""

import numpy as np


def fit(features: np.ndarray, labels: np.ndarray, shrinkage: float) -> dict[str, np.ndarray]:
    """The `mean` [F] and `projection` [F, F] for features [walks, F]."""
    mean = features.mean(0)
    spread = np.maximum(features.std(0), 1e-6)
    scaled = (features - mean) / spread
    centres = np.stack([scaled[labels == label].mean(0) for label in range(labels.max() + 1)])
    within = scaled - centres[labels]
    covariance = within.T @ within / len(within)
    covariance = (1 - shrinkage) * covariance + shrinkage * np.eye(len(mean))
    variances, axes = np.linalg.eigh(covariance)
    projection = axes / np.sqrt(variances) / spread[:, None]
    return {"mean": mean, "projection": np.ascontiguousarray(projection)}


def embed(features: np.ndarray, mean: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """Unit vectors, so that the nearest in Euclidean distance is the nearest by cosine."""
    projected = (features - mean) @ projection
    return projected / np.maximum(np.linalg.norm(projected, axis=1, keepdims=True), 1e-12)
