"""Evaluates every checkpoint of one model, in every test of a split and every attack."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from gaitprivacy.core import layout
from gaitprivacy.core.attacks import control
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.domains import Frames
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.progress import progress
from gaitprivacy.core.tables import Row, read_rows, write_rows
from gaitprivacy.data.formats.distances import write_distances
from gaitprivacy.data.stored import Reader
from gaitprivacy.data.walks import ADVICE, take
from gaitprivacy.nn.matching import unit_length
from gaitprivacy.recognizers.checks import check_meaning, checked_embedder
from gaitprivacy.stages.evaluate.embedding_map import embedding_map
from gaitprivacy.stages.evaluate.scores import Comparison, Embeddings, unmeasured
from gaitprivacy.study.settings.base import invoke

if TYPE_CHECKING:
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import EvaluateTask

MAX_FRAMES = 720  # that a recognizer gets at once, which bounds its memory


def run(task: EvaluateTask, hardware: Hardware) -> None:
    checkpoints: Iterable[tuple[int, dict[Frames, Embeddings]]]
    last = task.recognizer.checkpoints()[-1]
    if task.folder:
        model = read_rows(layout.training_record(task.folder))["models"][0]
        checkpoints = _embed(task, model["fps"], hardware) if model["folder"] else [(last, {})]
    else:
        checkpoints = [(last, _stored(task))]
    accuracy: list[Row] = []
    views: list[Row] = []
    maps: list[Row] = []
    distances = {}
    for iteration, sides in checkpoints:
        for (name, test), attack in product(task.tests.items(), task.attacks):
            columns = {"test": name, "attack": attack.kind, "gallery_domain": attack.gallery.domain}
            columns["probe_domain"] = attack.probes.domain
            comparison = Comparison(
                test, task.recognizer, sides.get(attack.gallery, {}), sides.get(attack.probes, {})
            )
            if attack == control() and comparison.problem and not task.recognizer.built_in:
                raise AuditError(
                    f"In test {name} on the originals, {comparison.problem}. "
                    f"{ADVICE[task.recognizer.sees]}"
                )
            rows = comparison.accuracy() if sides else unmeasured(test, model["note"])
            accuracy += [{"iteration": iteration, **columns, **row} for row in rows]
            # The verdict takes the last checkpoint. The best would be chosen on the test people.
            if iteration == last and not comparison.problem:
                views += [columns | row for row in comparison.views()]
                distances[name, attack] = {c: comparison.to_people(c) for c in (False, True)}
                if attack.kind == "naive" and attack.probes.domain in task.mapped:
                    points = embedding_map(comparison)
                    maps += [{"test": name, "anonymizer": attack.probes.domain} | p for p in points]
    with task.distances.write() as path:
        write_distances(path, distances)
    tables = {"accuracy": accuracy, "views": views, "embedding_map": maps}
    with task.output.write() as path:
        # Where nothing was trained, this file stands for the training's record too.
        write_rows(path, tables if task.folder else tables | {"loss": []})


def _compared(task: EvaluateTask) -> tuple[list[Clip], list[Frames]]:
    clips = (clip for test in task.tests.values() for clip in test.gallery + test.probes)
    sides = (side for attack in task.attacks for side in (attack.gallery, attack.probes))
    return list(dict.fromkeys(clips)), list(dict.fromkeys(sides))


def _stored(task: EvaluateTask) -> dict[Frames, Embeddings]:
    clips, used = _compared(task)
    domains = list(dict.fromkeys(task.domains[side.domain] for side in used))
    values = invoke(task.recognizer, domains, clips, task.input)
    return {side: dict(zip(clips, values[side.domain], strict=True)) for side in used}


def _embed(
    task: EvaluateTask, fps: float | None, hardware: Hardware
) -> Iterator[tuple[int, dict[Frames, Embeddings]]]:
    """Each checkpoint's embeddings. A walk is read once, and embedded once for all its attacks."""
    clips, used = _compared(task)
    iterations = task.recognizer.checkpoints()
    checkpoints = [layout.checkpoint(task.folder, iteration) for iteration in iterations]
    # Domain by domain, so that adding an anonymizer changes no other domain's rounding.
    sides = {frames: _side(task, clips, frames, fps, checkpoints, hardware) for frames in used}
    for iteration, checkpoint in zip(
        progress(iterations, "evaluation", "checkpoint"), checkpoints, strict=True
    ):
        embedded = {frames: embed(checkpoint) for frames, embed in sides.items()}
        shapes = {values.shape for side in embedded.values() for values in side.values()}
        if len(shapes) > 1:
            raise AuditError(
                f"{task.recognizer.model} gives embeddings of several shapes, {sorted(shapes)}. "
                "Their width and parts must not depend on the walks."
            )
        yield iteration, embedded


def _side(
    task: EvaluateTask,
    clips: list[Clip],
    frames: Frames,
    fps: float | None,
    checkpoints: list[str],
    hardware: Hardware,
) -> Callable[[str], Embeddings]:
    """With only one checkpoint it embeds at once, so that one domain's walks are held at a time."""
    reader = Reader(task.recognizer)
    if not (found := {clip: len(walk.times) for clip, walk in reader.found(clips, frames, fps)}):
        return lambda _: {}
    walks = [(reader.later(clip, frames, fps), length) for clip, length in found.items()]
    embed = _embedder(task, reader, walks, hardware)

    def by_clip(checkpoint: str) -> Embeddings:
        return dict(zip(found, embed(checkpoint), strict=True))

    if len(checkpoints) > 1:
        return by_clip
    embeddings = by_clip(checkpoints[0])
    return lambda _: embeddings


def _embedder(
    task: EvaluateTask, reader: Reader, walks: list[tuple[Callable, int]], hardware: Hardware
) -> Callable[[str], np.ndarray]:
    """A long walk's embedding is the mean of its pieces'. `walks` are readers and lengths."""
    recognizer = task.recognizer
    counts = np.array([1 if recognizer.as_released else -(-own // MAX_FRAMES) for _, own in walks])
    readers = [
        partial(_piece, read, rows) if count > 1 else read
        for (read, length), count in zip(walks, counts, strict=True)
        for rows in np.array_split(np.arange(length), count)
    ]
    pieces = reader.offered(readers)
    embed = checked_embedder(recognizer, pieces, hardware)
    last = layout.checkpoint(task.folder, recognizer.checkpoints()[-1])

    def pooled(checkpoint: str) -> np.ndarray:
        values = embed(checkpoint)
        if recognizer.is_foreign and checkpoint == last:
            check_meaning(recognizer, pieces, values, checkpoint, hardware)
        if len(pieces) == len(walks):
            return values
        sums = np.add.reduceat(values, counts.cumsum() - counts)
        return unit_length(sums) if recognizer.unit else sums / counts[:, None, None]

    return pooled


def _piece(read: Callable[[], Any], rows: np.ndarray) -> Any:
    return take(read(), rows)
