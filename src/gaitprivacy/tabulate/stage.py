"""Gathers the rows that other jobs wrote into the CSV tables."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from gaitprivacy.tables import Row, read_rows, write_table

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.study.splits import SplitClips
    from gaitprivacy.tasks import TabulateTask


def run(task: TabulateTask, hardware: Hardware) -> None:
    tables: dict[str, list[Row]] = defaultdict(list, splits=_members(task.splits))
    for file, columns in task.parts:
        for name, rows in read_rows(file).items():
            tables[name] += [columns | row for row in rows]
    for name, output in task.outputs.items():
        with output.write() as path:
            write_table(path, name, tables[name])


def _members(splits: dict[str, SplitClips]) -> list[Row]:
    rows = []
    for name, split in splits.items():
        roles = [("", "train", split.train)]
        for test_name, test in split.tests.items():
            roles += [(test_name, "gallery", test.gallery), (test_name, "probe", test.probes)]
        rows += [
            {"split": name, "test": test_name, "role": role}
            | {"subject": clip.subject, "scene": clip.scene, "sequence": clip.sequence}
            for test_name, role, clips in roles
            for clip in clips
        ]
    return rows
