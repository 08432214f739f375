"""Reads the result tables for the report."""

import pandas as pd

from gaitprivacy import layout
from gaitprivacy.clips import ORIGINAL

TEXT_COLUMNS = (
    *("anonymizer", "keypoint", "subject", "scene", "sequence", "split", "test", "recognizer"),
    *("train_domain", "gallery_domain", "probe_domain", "paired_with", "term", "note"),
    *("device", "folder"),
)
DOMAINS = ["train_domain", "gallery_domain", "probe_domain"]


def read_table(name: str) -> pd.DataFrame:
    """Ids stay text, even 007 and NA. An empty number is NaN."""
    table = pd.read_csv(layout.table(name), dtype=str, keep_default_na=False)
    for column in table:
        if column in TEXT_COLUMNS:
            table[column] = table[column].str.removeprefix("'")
        else:
            table[column] = pd.to_numeric(table[column], errors="coerce")
    return table


def cells_of(accuracy: pd.DataFrame, anonymizer: str, trimmed: bool) -> pd.DataFrame:
    """The rows that compare one anonymizer with the originals, each with the name of its `cell`."""
    own = accuracy[DOMAINS].isin([ORIGINAL, anonymizer]).all(axis=1)
    rows = accuracy[own & (accuracy.paired_with == (anonymizer if trimmed else ""))]
    names = [_cell_name(*domains) for domains in rows[DOMAINS].itertuples(index=False)]
    return rows.assign(cell=names)


def _cell_name(*domains: str) -> str:
    model, gallery, probes = ("ORG" if domain == ORIGINAL else "ANON" for domain in domains)
    return f"{model} on {probes}" if gallery == probes else f"{model} on {gallery} → {probes}"
