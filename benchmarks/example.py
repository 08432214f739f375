"""The example, from nothing to the report, as a user runs it."""

import csv

from benchmarks.timing import command, jobs, print_table
from gaitprivacy.core import layout
from helpers.builders import save_study


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def audit(folder, title, study=None):
    folder.mkdir()
    named = [save_study(study, folder / "study.yaml")] if study else []
    whole = command(folder, "gaitprivacy", "run", *named)
    rows = jobs(folder, []) | {"The whole run": whole}
    print_table([title, "Seconds", "Peak MB"], [[name, *cells] for name, cells in rows.items()])
    columns = ["anonymizer", "verdict", "rank1", "chance", "p"]
    verdicts = rows_of(folder / layout.table("verdicts"))
    print_table(columns, [[row[name] for name in columns] for row in verdicts])


def run(inputs, folder):
    audit(folder / "run", "The example")
