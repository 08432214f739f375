"""The result tables: their columns, and how rows travel from the stages to CSV files."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]

_MODEL = "recognizer seed train_domain paired_with"
COLUMNS = {
    name: columns.split()
    for name, columns in {
        "displacement": "anonymizer keypoint mean median mad frames"
        " mean_relative median_relative mad_relative swap_rate",
        "coverage": "anonymizer subject scene sequence frames exposed_frames paired_frames"
        " dropped_unaligned dropped_no_original_pose dropped_no_anonymized_pose"
        " dropped_outside_common_run original_pose_frames original_used_frames"
        " anonymized_frames anonymized_pose_frames anonymized_used_frames note",
        "accuracy": "split test recognizer seed iteration train_domain gallery_domain"
        " probe_domain scene rank1 chance probes lost_probes people permuted map minp"
        " paired_with note",
        "loss": f"split {_MODEL} iteration term loss",
        "models": f"split {_MODEL} people clips lost_clips device folder note",
        "splits": "split test role subject scene sequence",
    }.items()
}
# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def write_rows(path: Path, tables: dict[str, list[Row]]) -> None:
    """One job's rows, by table. None stands for "not measured"; NaN is refused."""
    path.write_text(json.dumps(tables, allow_nan=False))


def read_rows(path: str) -> dict[str, list[Row]]:
    return json.loads(Path(path).read_bytes())


def write_table(path: Path, name: str, rows: Iterable[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS[name], lineterminator="\n")
        writer.writeheader()
        writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)


def _cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
