"""Named arrays in a safetensors file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import save

FORMAT_VERSION = 1


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Python writes the bytes, since safetensors does not report a full disk as an OSError."""
    dense = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    path.write_bytes(save(dense, {"format_version": str(FORMAT_VERSION)}))
