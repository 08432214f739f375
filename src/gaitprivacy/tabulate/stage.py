"""Gathers the rows that other jobs wrote into the CSV tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaitprivacy.tables import COLUMNS, Row, read_rows, write_table
from gaitprivacy.tabulate.doses import doses, thresholds
from gaitprivacy.tabulate.folds import pool_folds

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.study.splits import Fold
    from gaitprivacy.tasks import TabulateTask


def run(task: TabulateTask, hardware: Hardware) -> None:
    tables: dict[str, list[Row]] = defaultdict(list)
    for name, folds in task.splits.items():
        for number, fold in enumerate(folds, 1):
            tables["splits"] += [{"split": name, "fold": number} | row for row in _members(fold)]
    for file, columns in task.parts:
        for name, rows in read_rows(file).items():
            tables[name] += [columns | row for row in rows]
    for name in ("accuracy", "views"):
        tables[name] = pool_folds(tables[name])
    if "doses" in task.outputs:
        tables["doses"] = doses(tables, task.sweeps)
        tables["thresholds"] = thresholds(tables["doses"])
    # The map has no use for the other columns that name a model.
    tables["embedding_map"] = [
        {column: row[column] for column in COLUMNS["embedding_map"]}
        for row in tables["embedding_map"]
    ]
    for name, output in task.outputs.items():
        with output.write() as path:
            write_table(path, COLUMNS[name], tables[name])


def _members(fold: Fold) -> Iterator[Row]:
    roles = [("", "train", fold.train)]
    for name, test in fold.tests.items():
        roles += [(name, "gallery", test.gallery), (name, "probe", test.probes)]
    for name, role, clips in roles:
        for clip in clips:
            ids = {"subject": clip.subject, "scene": clip.scene, "sequence": clip.sequence}
            yield {"test": name, "role": role} | ids
