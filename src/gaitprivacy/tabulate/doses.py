"""Dose and response: each anonymizer's strongest attack beside its distortion and its utility."""

from __future__ import annotations

from collections import defaultdict
from statistics import fmean
from typing import TYPE_CHECKING

from gaitprivacy.tables import COLUMNS, Row

if TYPE_CHECKING:
    from gaitprivacy.study.sweeps import Dose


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
