"""Lists a study's clips, from a sheet or from a pattern of paths."""

import csv
import glob
import io
import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from gaitprivacy.clips import Clip
from gaitprivacy.errors import AuditError, raise_all
from gaitprivacy.study.document import normal_id
from gaitprivacy.video.source import natural_order

IDS = ("subject", "scene", "sequence")
REQUIRED = (*IDS, "path")
OPTIONAL = ("first_frame", "last_frame", "view", "label")
PLACEHOLDER = re.compile(r"\{(\w*)\}")
SAFE_ID = re.compile(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]*")

Row = tuple[str, dict[str, str]]  # where it stands, and its cells by column


def list_clips(recordings: str) -> list[Clip]:
    """The clips in order of their ids, so that the order of a sheet's rows changes no result."""
    is_pattern = PLACEHOLDER.search(recordings)
    clips: dict[str, tuple[str, Clip]] = {}
    problems = []
    for place, cells in _pattern_rows(recordings) if is_pattern else _sheet_rows(Path(recordings)):
        try:
            clip = _clip(cells)
        except ValueError as error:
            problems.append(f"{place}: {error}.")
            continue
        first_place, first = clips.setdefault(clip.id, (place, clip))
        if first != clip:
            problems.append(
                f"{place}: {clip.id} is already given by {first_place}. "
                "Give each walk a sequence of its own."
            )
    raise_all(problems)
    if not clips:
        raise AuditError(f"{recordings} lists no recordings.")
    order = cache(lambda text: (natural_order(text), text))
    return sorted(
        (clip for _, clip in clips.values()),
        key=lambda clip: (order(clip.subject), order(clip.scene), order(clip.sequence)),
    )


def _clip(cells: dict[str, str]) -> Clip:
    for column in REQUIRED:
        if not cells.get(column):
            raise ValueError(f"{column} is empty; fill it in")
    subject, scene, sequence = ids = [normal_id(cells[column]) for column in IDS]
    for column, text in zip(IDS, ids, strict=True):
        if not SAFE_ID.fullmatch(text) or len(text.encode()) > 200:
            raise ValueError(
                f"the {column} {text!r} cannot name a file; "
                "keep it short, with no slash and no leading dot"
            )
    first, last = _frame(cells, "first_frame") or 0, _frame(cells, "last_frame")
    if last is not None and last < first:
        raise ValueError(f"last_frame {last} comes before first_frame {first}; swap them")
    view, label = normal_id(cells.get("view", "")), normal_id(cells.get("label", ""))
    return Clip(subject, scene, sequence, cells["path"], first, last, view, label)


def _frame(cells: dict[str, str], column: str) -> int | None:
    if not (text := cells.get(column)):
        return None
    # "74.0" is how tables store 74; "1.000" could also be a thousand.
    if not (match := re.fullmatch(r"([0-9]+)([.,]00?)?", text)):
        raise ValueError(f"{column} is {text!r}; give a frame number in plain digits, from 0")
    return int(match[1])


def _sheet_rows(sheet: Path) -> Iterator[Row]:
    try:
        text = sheet.read_text("utf-8-sig")
    except UnicodeError as error:
        raise AuditError(f"{sheet} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except OSError as error:
        raise AuditError(f"{sheet} cannot be opened: {error.strerror}.") from error
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for row in reader:  # rows above the header are titles
            header = [re.sub(r"[\s-]+", "_", cell.strip().casefold()) for cell in row]
            if set(REQUIRED) <= set(header):
                _check_header(f"{sheet}, line {reader.line_num}", header)
                for row in reader:
                    if any(cell.strip() for cell in row):
                        place = f"{sheet}, line {reader.line_num}"
                        yield place, _cells(place, header, row, str(sheet.parent))
                return
    raise AuditError(f"{sheet} needs a header row with the columns {', '.join(REQUIRED)}.")


def _check_header(place: str, header: list[str]) -> None:
    """Other columns are the user's own, unless one looks like a frame range that would be lost."""
    unused = [column for column in OPTIONAL[:2] if column not in header]
    for column in header:
        if column in REQUIRED + OPTIONAL:
            if header.count(column) > 1:
                raise AuditError(f"{place}: there are two {column} columns. Remove one.")
        elif close := get_close_matches(column, unused, 1, 0.7):
            raise AuditError(f"{place}: unknown column {column!r}. Did you mean {close[0]!r}?")


def _cells(place: str, header: list[str], row: list[str], folder: str) -> dict[str, str]:
    if any(cell.strip() for cell in row[len(header) :]):
        raise AuditError(f"{place} has more cells than the header. Quote values with a separator.")
    cells = {column: cell.strip() for column, cell in zip(header, row, strict=False)}
    if path := cells.get("path"):
        cells["path"] = os.path.join(folder, os.path.expanduser(path))  # noqa: PTH111, PTH118
    return cells


def _pattern_rows(pattern: str) -> Iterator[Row]:
    parts = PLACEHOLDER.split(str(Path(pattern)))
    texts, names = parts[::2], parts[1::2]
    if not set(IDS) <= set(names) <= {*IDS, "view", "label"}:
        raise AuditError(
            f"{pattern} must hold {{subject}}, {{scene}} and {{sequence}}, "
            "and may hold {view} and {label}."
        )
    expression = re.escape(texts[0])
    for index, (name, text) in enumerate(zip(names, texts[1:], strict=True)):
        expression += f"(?P={name})" if name in names[:index] else f"(?P<{name}>[^/]+?)"
        expression += re.escape(text)
    # Cameras write .MP4 as well as .mp4, and a skipped file would go unnoticed.
    matcher = re.compile(expression, re.IGNORECASE)
    ending = "".join(
        f"[{c.lower()}{c.upper()}]" if c.isalpha() else glob.escape(c) for c in texts[-1]
    )
    for path in glob.glob("*".join([*map(glob.escape, texts[:-1]), ending])):  # noqa: PTH207
        if match := matcher.fullmatch(path):
            yield path, {**match.groupdict(), "path": path}
