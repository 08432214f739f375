"""Randomness that is new for each track, and the same when a study is run again."""

import hashlib

import numpy as np


def own_random(seed: int, source: np.ndarray) -> np.random.Generator:
    """Seeded by every bit of the source, which is not released, and never by who it shows."""
    return np.random.default_rng(
        [seed, *hashlib.blake2b(source.tobytes(), digest_size=16).digest()]
    )
