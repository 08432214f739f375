"""The settings of `model: path`, which joins every study."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from gaitprivacy import layout
from gaitprivacy.files import atomic
from gaitprivacy.recognizers.base import Outcome, Recognizer, TrainingSet

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.hardware import Hardware
    from gaitprivacy.walks import Walk


class PathAttack(Recognizer):
    model: Literal["path"] = "path"
    unit = False

    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        from gaitprivacy.formats.arrays import write_arrays
        from gaitprivacy.recognizers.path.features import describe, fit_weights

        with atomic(layout.checkpoint(data.folder, 0)) as path:
            write_arrays(path, {"weights": fit_weights(describe(data.walks), data.labels)})
        return Outcome()

    def embedder(self, walks: list[Walk], hardware: Hardware) -> Callable[[str], ndarray]:
        from safetensors.numpy import load_file

        from gaitprivacy.recognizers.path.features import describe

        features = describe(walks)
        return lambda checkpoint: (features * load_file(checkpoint)["weights"])[..., None]


class SilhouettePath(PathAttack):
    """For studies that have no poses."""

    sees = "silhouettes"
