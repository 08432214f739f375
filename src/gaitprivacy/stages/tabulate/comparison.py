"""The table that sets the anonymizers side by side, against the attacks and their utility."""

from statistics import fmean

from gaitprivacy.core.clips import ORIGINAL
from gaitprivacy.core.tables import COLUMNS, STRONGEST, UTILITIES, Row


def comparison(tables: dict[str, list[Row]], repeats: dict[str, str]) -> list[Row]:
    """In each test the originals, and then each anonymizer with its lead over the first one."""
    domains = dict.fromkeys(row["anonymizer"] for row in tables["coverage"])
    names = [name for name in domains if name not in repeats]
    exposure = {name: _exposure(_of(tables["coverage"], name, repeats)) for name in names}
    verdicts = {_place(row): row for row in tables["verdicts"]}
    leads = {
        _place(row): {"reference": row["other"], "difference": row["difference"]}
        | {"difference_low": row["low"], "difference_high": row["high"]}
        for row in tables["contrasts"]
        if (row["other"], row["attack"]) == (names[0], STRONGEST)
    }
    rows = []
    for attacks in tables["comparison"] or [{"anonymizer": name} for name in names]:
        name, place = attacks["anonymizer"], _place(attacks)
        row = attacks | verdicts.get(place, {}) | leads.get(place, {}) | exposure.get(name, {})
        if name == ORIGINAL:
            row |= _utility(tables["utility"], "original", row.get("split"))
        else:
            row |= _utility(_of(tables["utility"], name, repeats), "anonymized", row.get("split"))
        rows.append({column: row.get(column) for column in COLUMNS["comparison"]})
    return rows


def _place(row: Row) -> tuple[object, ...]:
    return row["anonymizer"], row.get("split"), row.get("test")


def _of(rows: list[Row], name: str, repeats: dict[str, str]) -> list[Row]:
    """Those of all an anonymizer's seeds."""
    return [row for row in rows if name in (row["anonymizer"], repeats.get(row["anonymizer"]))]


def _exposure(coverage: list[Row]) -> Row:
    measured = [row["exposed_frames"] for row in coverage if row.get("exposed_frames") is not None]
    return {
        "exposed_frames": sum(measured) if measured else None,
        "unjudged_frames": sum(row["unjudged_frames"] for row in coverage),
    }


def _utility(rows: list[Row], side: str, split: str | None) -> Row:
    known = [row for row in rows if row[side] is not None and row.get("split") in (None, split)]
    values = {name: [row[side] for row in known if row["measure"] == name] for name in UTILITIES}
    return {name: fmean(own) for name, own in values.items() if own}
