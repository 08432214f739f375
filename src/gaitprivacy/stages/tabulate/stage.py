"""Gathers the rows that other jobs wrote into the CSV tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import TYPE_CHECKING

from gaitprivacy.core.tables import COLUMNS, Row, read_rows, write_table
from gaitprivacy.stages.tabulate.comparison import comparison
from gaitprivacy.stages.tabulate.latex import comparison_tex

if TYPE_CHECKING:
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import TabulateTask
    from gaitprivacy.study.splits import Fold
    from gaitprivacy.study.sweeps import Dose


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
        tables["comparison"] = comparison(tables, task.repeats)
    # The map has no use for the other columns that name a model.
    tables["embedding_map"] = [
        {column: row[column] for column in COLUMNS["embedding_map"]}
        for row in tables["embedding_map"]
    ]
    for name, output in task.outputs.items():
        with output.write() as path:
            write_table(path, COLUMNS[name], tables[name])
    if task.latex:
        with task.latex.write() as path:
            path.write_text(comparison_tex(tables["comparison"]), "utf-8")


def _members(fold: Fold) -> Iterator[Row]:
    roles = [("", "train", fold.train)]
    for name, test in fold.tests.items():
        roles += [(name, "gallery", test.gallery), (name, "probe", test.probes)]
    for name, role, clips in roles:
        for clip in clips:
            ids = {"subject": clip.subject, "scene": clip.scene, "sequence": clip.sequence}
            yield {"test": name, "role": role} | ids


COUNTS = ("probes", "lost_probes", "people")
SHARES = ("rank1", "chance", "permuted", "map", "minp")


def pool_folds(rows: list[Row]) -> list[Row]:
    """Counts add up, and shares are weighted by probes."""
    varying = {*COUNTS, *SHARES, "fold", "note"}
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(sorted(item for item in row.items() if item[0] not in varying))].append(row)
    return [dict(key) | _pool(folds) for key, folds in groups.items()]


def _pool(folds: list[Row]) -> Row:
    pooled: Row = {}
    for name in COUNTS:
        if values := [row[name] for row in folds if name in row]:
            pooled[name] = sum(values)
    for name in SHARES:
        if measured := [row for row in folds if name in row]:
            pooled[name] = sum(row[name] * (row["probes"] / pooled["probes"]) for row in measured)
    if notes := [row["note"] for row in folds if row.get("note")]:
        pooled["note"] = notes[0] if len(notes) == len(folds) else f"in some folds, {notes[0]}"
    return pooled


def doses(tables: dict[str, list[Row]], sweeps: dict[str, Dose]) -> list[Row]:
    """One row a verdict. Displacement is the mean over keypoints, in body heights."""
    rows = []
    for verdict in tables["verdicts"]:
        name = verdict["anonymizer"]
        row = verdict | (sweeps[name]._asdict() if name in sweeps else {})
        own = (joint for joint in tables["displacement"] if joint["anonymizer"] == name)
        if shifts := [joint["mean_relative"] for joint in own if joint["frames"]]:
            row["displacement"] = fmean(shifts)
        for measure in tables["utility"]:
            if measure["anonymizer"] == name and measure.get("split") in (None, verdict["split"]):
                row[measure["measure"]] = measure["anonymized"]
        rows.append({column: row.get(column) for column in COLUMNS["doses"]})
    return rows


def thresholds(doses: list[Row]) -> list[Row]:
    """For each sweep and test, the least displacement from which no attack is significant.

    `low` is the largest at which one still is; `high`, the least from which all are cleared.
    """
    sweeps = defaultdict(list)
    for row in doses:
        # Where no attack could be scored, poses were lost, which is not privacy.
        if row["sweep"] and None not in (row["displacement"], row["rank1"]):
            sweeps[tuple((key, row[key]) for key in ("sweep", "setting", "split", "test"))].append(
                row
            )
    return [dict(key) | _threshold(own) for key, own in sweeps.items()]


def _threshold(rows: list[Row]) -> Row:
    rows = sorted(rows, key=lambda row: row["displacement"])
    leaks = [row for row in rows if row["verdict"] == "identifiable"]
    found = {"low": leaks[-1]["displacement"] if leaks else None}
    beyond = rows[rows.index(leaks[-1]) + 1 :] if leaks else rows
    if not beyond:
        return found | {"outcome": "never"}
    doubtful = [index for index, row in enumerate(beyond) if row["verdict"] != "not-identified"]
    cleared = beyond[doubtful[-1] + 1 :] if doubtful else beyond
    return found | {
        "outcome": "stops" if cleared else "not shown",
        "value": beyond[0]["value"],
        "displacement": beyond[0]["displacement"],
        "high": cleared[0]["displacement"] if cleared else None,
    }
