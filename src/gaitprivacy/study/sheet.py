"""Reads a sheet as spreadsheets save it."""

import csv
import io
import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gaitprivacy.core.errors import AuditError

IDS = ("subject", "scene", "sequence")
REQUIRED = (*IDS, "path")
OPTIONAL = (
    *("first_frame", "last_frame", "walker", "walker_frame"),
    *("view", "label", "camera", "topic"),
)

Row = tuple[str, dict[str, str]]  # where it stands, and its cells by column
Lines = Iterator[tuple[int, list[str]]]


def sheet_rows(sheet: Path) -> Iterator[Row]:
    for lines in _workbook(sheet) if sheet.suffix.lower() in (".xlsx", ".xlsm") else _text(sheet):
        for number, row in lines:  # rows above the header are titles
            header = [column_name(cell) for cell in row]
            if set(REQUIRED) <= set(header):
                _check_header(f"{sheet}, line {number}", header)
                for number, cells in lines:
                    if cells != row and any(cell.strip() for cell in cells):
                        place = f"{sheet}, line {number}"
                        yield place, _cells(place, header, cells, str(sheet.parent))
                return
    raise AuditError(
        f"{sheet} needs a header row with the columns {', '.join(REQUIRED)}, as CSV or XLSX."
    )


def _text(sheet: Path) -> Iterable[Lines]:
    """The lines under each delimiter in turn."""
    try:
        data = sheet.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise AuditError(f"{sheet} is not UTF-8 text. Save it as 'CSV UTF-8' or XLSX.") from error
    except OSError as error:
        raise AuditError(f"{sheet} cannot be opened: {error.strerror}.") from error
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
        yield ((reader.line_num, row) for row in reader)


def _workbook(sheet: Path) -> Iterable[Lines]:
    """The lines of each worksheet in turn."""
    try:
        import openpyxl
    except ModuleNotFoundError as error:  # Snakemake plans outside the conda environment
        raise AuditError(
            f"{sheet} needs the package openpyxl beside Snakemake. Run `{sys.executable} -m pip "
            "install openpyxl`, or save the sheet as 'CSV UTF-8'."
        ) from error
    try:
        book = openpyxl.load_workbook(sheet, data_only=True)
    except Exception as error:  # a damaged file can fail in many ways
        raise AuditError(f"{sheet} cannot be opened ({error}). Save it as 'CSV UTF-8'.") from error
    for page in book.worksheets:
        yield enumerate(([_shown(cell) for cell in row] for row in page.iter_rows()), 1)


def _shown(cell: Any) -> str:
    """A cell as its spreadsheet shows it: 7 in the format 000 is 007."""
    if cell.value is None:
        return ""
    if cell.data_type == "n" and cell.value == int(cell.value):
        padded = set(cell.number_format) == {"0"}
        return str(int(cell.value)).zfill(len(cell.number_format) if padded else 0)
    return str(cell.value).removesuffix(" 00:00:00")


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFC", cell).strip().casefold())


def _check_header(place: str, header: list[str]) -> None:
    """Other columns are the user's own, unless one looks like a misspelling that loses frames."""
    unused = [column for column in OPTIONAL[:4] if column not in header]
    for column in header:
        if column in REQUIRED + OPTIONAL:
            if header.count(column) > 1:
                raise AuditError(f"{place}: there are two {column} columns. Remove one.")
        elif close := get_close_matches(column, unused, 1, 0.7 if "frame" in column else 0.85):
            raise AuditError(f"{place}: unknown column {column!r}. Did you mean {close[0]!r}?")


def _cells(place: str, header: list[str], row: list[str], folder: str) -> dict[str, str]:
    if any(cell.strip() for cell in row[len(header) :]):
        raise AuditError(f"{place} has more cells than the header. Quote values with a separator.")
    cells = {column: cell.strip() for column, cell in zip(header, row, strict=False)}
    if path := cells.get("path", "").replace("\\", "/"):  # as typed on Windows
        cells["path"] = _on_disk(os.path.join(folder, os.path.expanduser(path)))  # noqa: PTH111, PTH118
    return cells


def _on_disk(path: str) -> str:
    """Macs store accents in another form than most programs type them."""
    forms = (
        () if path.isascii() else (path, *(unicodedata.normalize(f, path) for f in ("NFC", "NFD")))
    )
    return next((form for form in forms if Path(form).exists()), path)
