"""Pools the rows of a cross-validation's folds, whose test people are distinct."""

from collections import defaultdict

from gaitprivacy.tables import Row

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
