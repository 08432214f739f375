"""Evaluates every checkpoint of one model, in every test of a split and every cell."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gaitprivacy import layout
from gaitprivacy.clips import ORIGINAL
from gaitprivacy.domains import Frames
from gaitprivacy.errors import AuditError
from gaitprivacy.evaluate.scores import Embeddings, score, unmeasured
from gaitprivacy.progress import progress
from gaitprivacy.tables import Row, read_rows, write_rows
from gaitprivacy.walks import load_walks

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import EvaluateTask


def run(task: EvaluateTask, hardware: Hardware) -> None:
    model = read_rows(layout.training_record(task.folder))["models"][0]
    rows: list[Row] = []
    if model["folder"]:
        checkpoints: Iterator[tuple[int, dict[Frames, Embeddings]]] = _embed(task, hardware)
    else:
        checkpoints = iter([(task.recognizer.checkpoints()[-1], {})])
    for iteration, sides in checkpoints:
        for (name, test), (gallery, probes) in product(task.tests.items(), task.cells):
            found = (
                score(test, sides[gallery], sides[probes])
                if sides
                else unmeasured(test, model["note"])
            )
            if probes == Frames(ORIGINAL) and sides and not found[0]["probes"]:
                raise AuditError(
                    f"Test {name} on the original recordings was {found[0]['note']}. Check that "
                    "people are in view and that `pose.weights` and `pose.imgsz` suit the video."
                )
            cell = {"gallery_domain": gallery.domain, "probe_domain": probes.domain}
            rows += [{"test": name, "iteration": iteration, **cell, **row} for row in found]
    with task.output.write() as path:
        write_rows(path, {"accuracy": rows})


def _embed(
    task: EvaluateTask, hardware: Hardware
) -> Iterator[tuple[int, dict[Frames, Embeddings]]]:
    """Each checkpoint's embeddings. A walk is read once, and embedded once for all its cells."""
    clips = list(
        dict.fromkeys(c for test in task.tests.values() for c in test.gallery + test.probes)
    )
    sides = {frames: load_walks(clips, frames) for frames in dict.fromkeys(sum(task.cells, ()))}
    # Domain by domain, so that adding an anonymizer changes no other domain's rounding.
    embedders = {
        frames: task.recognizer.embedder(list(walks.values()), hardware)
        for frames, walks in sides.items()
        if walks
    }
    for iteration in progress(task.recognizer.checkpoints(), "evaluation", "checkpoint"):
        checkpoint = layout.checkpoint(task.folder, iteration)
        if not Path(checkpoint).exists():
            raise AuditError(f"{checkpoint} is missing. Delete {task.folder} and run again.")
        embedded: dict[Frames, Embeddings] = {frames: {} for frames in sides}
        for frames, embed in embedders.items():
            embeddings = embed(checkpoint)
            if not np.isfinite(embeddings).all():
                raise AuditError(f"{checkpoint} gives non-finite embeddings on {frames.domain}.")
            embedded[frames] = dict(zip(sides[frames], embeddings, strict=True))
        yield iteration, embedded
