"""Writes the draft sheet of the walks that were found, and the page on which they are named."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from gaitprivacy.core.cache import Entry
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import file_identity
from gaitprivacy.core.tables import write_table
from gaitprivacy.stages.walks import NAMING_PAGE, SHEET
from gaitprivacy.stages.walks.cutting import MIN_SECONDS, Walk
from gaitprivacy.stages.walks.likeness import groups
from gaitprivacy.stages.walks.page import DraftWalk, write_page
from gaitprivacy.stages.walks.scenes import camera_names, scene_names
from gaitprivacy.study.sheet import sheet_rows
from gaitprivacy.vision.cameras import View

RENEWED = {"path", "sequence", "camera", "model_labelled_group"}  # numbered across the whole sheet


@dataclass(frozen=True)
class Draft:
    walks: list[DraftWalk]
    without_walks: list[str]  # recordings
    is_written: bool  # false if the user's own sheet is in its place
    unmatched: int  # rows of that sheet which the page does not have


def write_draft(
    folder: Path,
    out: Path,
    found: Mapping[str, tuple[View, list[Walk]]],
    named: Mapping[str, str],
    topic: str,
) -> Draft:
    """`found` is by recording, as is the camera that the user has `named`."""
    listed = [(name, walk) for name, (_, own) in found.items() for walk in own]
    if not listed:
        raise AuditError(
            f"No walk is found in {folder}. A walk shows someone from the shoulders to the knees "
            f"for {MIN_SECONDS} s, clear of others. If people are small in the picture, raise the "
            "`imgsz` of `pose` in a study, and name that with --study."
        )
    cameras = camera_names({name: view for name, (view, _) in found.items()}, named)
    scenes = scene_names(folder, cameras)
    paths = {name: _relative(folder / name, out) for name in found}
    spans = [(name, walk.first_frame, walk.last_frame) for name, walk in listed]
    numbers = groups([walk.clothes for _, walk in listed], spans)
    walks = []
    for sequence, ((name, walk), group) in enumerate(zip(listed, numbers, strict=True), 1):
        row = {"subject": "", "scene": scenes[name], "sequence": sequence, "path": paths[name]}
        row |= {"first_frame": walk.first_frame, "last_frame": walk.last_frame}
        row |= {"walker": "{} {}".format(*walk.walker), "walker_frame": walk.walker_frame}
        row |= {"camera": cameras[name]} | ({"topic": topic} if topic else {})
        cells = {key: str(own) for key, own in (row | {"model_labelled_group": group}).items()}
        walks.append(DraftWalk(cells, group, walk.start, walk.seconds, walk.thumbnails))

    sheet = Entry(str(out / SHEET), "draft")  # its stamp tells whether the user has changed it
    is_ours = sheet.is_fresh() or not Path(sheet.path).exists()
    theirs = [] if is_ours else [cells for _, cells in sheet_rows(Path(sheet.path))]
    walks, unmatched = _as_named(walks, theirs, out)
    columns = list(dict.fromkeys(column for walk in walks for column in walk.row))
    walks = [replace(own, row=dict.fromkeys(columns, "") | own.row) for own in walks]
    if not theirs:
        with sheet.write() as path:
            write_table(path, columns, [walk.row for walk in walks])
    write_page(out / NAMING_PAGE, walks, columns)
    return Draft(
        walks, [name for name, (_, own) in found.items() if not own], not theirs, unmatched
    )


def _as_named(
    walks: list[DraftWalk], theirs: list[dict[str, str]], out: Path
) -> tuple[list[DraftWalk], int]:
    """With the names, scenes and further columns of the user's sheet, and without the walks that
    they dropped from its recordings. Also counts its rows that are none of these walks."""

    def key(row: dict[str, str], folder: Path) -> tuple[str, ...]:
        file = file_identity(str(folder / row.get("path", "")))
        return file, row.get("walker_frame", ""), row.get("walker", "")

    rows, keys = {key(row, Path()): row for row in theirs}, [key(own.row, out) for own in walks]
    seen, kept = {own[0] for own in keys if own in rows}, []
    for walk, own in zip(walks, keys, strict=True):
        if row := rows.get(own):
            chosen = {column: row[column] for column in row.keys() - RENEWED if column}
            kept.append(replace(walk, row=walk.row | dict(sorted(chosen.items()))))
        elif own[0] not in seen:
            kept.append(walk)
    return kept, len(rows.keys() - set(keys))


def _relative(path: Path, folder: Path) -> str:
    """As a cell that neither a spreadsheet nor the sheet's reader changes."""
    text = os.path.relpath(path.parent.resolve() / path.name, folder.resolve())
    return text if text[0].isalnum() or text[0] == "." else f"./{text}"
