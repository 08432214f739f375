"""Calls a recognizer's code and checks what it returns. A fault there would look like privacy."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.nn.matching import unit_length
from gaitprivacy.recognizers.base import Outcome, TrainingSet
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.study.settings.recognizers import Recognizer

MAX_DRIFT = 0.25  # of the spread between walks: how far rounding and sampling may move an embedding


def checked_training(recognizer: Recognizer, data: TrainingSet, hardware: Hardware) -> Outcome:
    outcome = invoke(recognizer).train(data, hardware)
    if not isinstance(outcome, Outcome):
        raise AuditError(f"`train` of {recognizer.model} must return an `Outcome()`.")
    for iteration in recognizer.checkpoints() if recognizer.learns else ():
        if not Path(data.checkpoint(iteration)).is_file():
            raise AuditError(
                f"{recognizer.model} did not write {data.checkpoint(iteration)}. Its `train` must "
                f"save the model as `data.checkpoint({iteration})`, under exactly that name."
            )
    return outcome


def checked_embedder(
    recognizer: Recognizer, walks: Sequence[Any], hardware: Hardware
) -> Callable[[str], np.ndarray]:
    """A function from a checkpoint to [walks, width, parts]."""
    embed = invoke(recognizer).embedder(walks, hardware)

    def checked(checkpoint: str) -> np.ndarray:
        values, failure = np.asarray(embed(checkpoint)), f"{recognizer.model}, with {checkpoint},"
        is_shaped = values.ndim in (2, 3) and len(values) == len(walks) and values.size
        if not is_shaped or values.dtype.kind != "f":
            raise AuditError(
                f"{failure} gives {values.dtype} {values.shape} for {len(walks)} walks. It must "
                "give floats of shape [walks, width] or [walks, width, parts]."
            )
        if not np.isfinite(values).all():
            raise AuditError(f"{failure} gives non-finite embeddings.")
        if not recognizer.is_foreign:
            return values
        values = np.atleast_3d(values).astype(np.float64)
        return unit_length(values) if recognizer.unit else values

    return checked


def check_meaning(
    recognizer: Recognizer,
    walks: Sequence[Any],
    values: np.ndarray,
    checkpoint: str,
    hardware: Hardware,
) -> None:
    """The embeddings `values` must depend on their walks, and not on their places in the list."""
    if (values == values[0]).all():
        if any(not np.array_equal(_content(walk), _content(walks[0])) for walk in walks):
            raise AuditError(
                f"{recognizer.model}, with {checkpoint}, gives the same embedding for "
                f"{len(walks)} walks that differ, which would look like privacy."
            )
        return
    order = np.random.default_rng(0).permutation(len(walks))
    again = checked_embedder(recognizer, [walks[row] for row in order], hardware)(checkpoint)
    spread = np.linalg.norm(values - values.mean(0))
    if again.shape != values.shape or np.linalg.norm(again - values[order]) > MAX_DRIFT * spread:
        raise AuditError(
            f"{recognizer.model} gives other embeddings when it gets the same walks in another "
            "order. Return one for each walk, in the order given, and draw nothing at random."
        )


def _content(walk: Any) -> np.ndarray:
    return walk.joints if hasattr(walk, "joints") else walk.frames
