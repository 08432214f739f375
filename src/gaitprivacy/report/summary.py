"""The numbers that the report shows as tables."""

from typing import Any

import pandas as pd

from gaitprivacy.clips import ORIGINAL
from gaitprivacy.evaluate.scores import ALL_SCENES
from gaitprivacy.report.data import DOMAINS

TEST = ["split", "test"]
ATTACK = ["recognizer", *DOMAINS, "paired_with"]


def final_accuracy(accuracy: pd.DataFrame) -> pd.DataFrame:
    """Each attack at its last checkpoint, over all scenes and averaged over seeds.

    Never its best checkpoint: that would be chosen on the test people.
    """
    last = accuracy.iteration == accuracy.groupby("recognizer").iteration.transform("max")
    rows = accuracy[last & (accuracy.scene == ALL_SCENES)]
    return rows.groupby(TEST + ATTACK, sort=False, as_index=False).agg(
        rank1=("rank1", "mean"),
        lowest=("rank1", "min"),
        highest=("rank1", "max"),
        **{name: (name, "mean") for name in ("chance", "permuted")},
        **{name: (name, "first") for name in ("probes", "lost_probes", "people", "note")},
    )


def strongest_attacks(attacks: pd.DataFrame) -> list[dict[str, Any]]:
    """Of one test's attacks, the strongest on the originals and on each anonymizer."""
    control = (attacks[DOMAINS] == ORIGINAL).all(axis=1) & (attacks.paired_with == "")
    candidates = attacks[control | (attacks.probe_domain != ORIGINAL)]
    return [
        dict(rows.sort_values("rank1", ascending=False, kind="stable").iloc[0])
        for _, rows in candidates.groupby("probe_domain", sort=False)
    ]


def coverage_totals(coverage: pd.DataFrame) -> pd.DataFrame:
    counted = coverage.assign(
        clips=1,
        original_lost=coverage.original_used_frames == 0,
        anonymized_lost=coverage.anonymized_used_frames == 0,
    )
    return counted.groupby("anonymizer", sort=False, as_index=False).sum(numeric_only=True)


def coverage_notes(coverage: pd.DataFrame) -> pd.DataFrame:
    """How many clips of each anonymizer have each note. It names no clip, and so no person."""
    notes = coverage.assign(note=coverage.note.str.split("; ")).explode("note")
    counts = notes[notes.note != ""].groupby(["anonymizer", "note"], sort=False).size()
    return counts.reset_index(name="clips")
