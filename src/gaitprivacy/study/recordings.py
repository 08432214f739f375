"""Lists a study's clips, from a sheet, a pattern of paths or a tree of folders."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from gaitprivacy.core.clips import Clip, Pick
from gaitprivacy.core.errors import AuditError, raise_all
from gaitprivacy.core.source import natural_order
from gaitprivacy.study.document import normal_id
from gaitprivacy.study.patterns import PLACEHOLDER, pattern_rows, tree_rows
from gaitprivacy.study.sheet import IDS, REQUIRED, Row, sheet_rows

SAFE_ID = re.compile(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]*")
MAX_ID_BYTES = 200


def list_clips(recordings: str, kind: str = "video", empty: list[str] | None = None) -> list[Clip]:
    """The clips in order of their ids, so that the order of a sheet's rows changes no result.

    The folders of a tree that are skipped for holding nothing join `empty`.
    """
    clips: dict[str, tuple[str, Clip]] = {}
    listed, problems = [], []
    rows = list(list_rows(recordings, kind, [] if empty is None else empty))
    _require_names(rows)
    for place, cells in rows:
        try:
            listed.append((place, _clip(cells)))
        except ValueError as error:
            problems.append(f"{place}: {error}.")
    cameras = defaultdict(set)
    for _, clip in listed:
        cameras[clip.id].add(clip.camera)
    for place, clip in listed:
        if clip.camera and len(cameras[clip.id]) > 1:
            clip = replace(clip, sequence=f"{clip.sequence}@{clip.camera}")
        first_place, first = clips.setdefault(clip.id, (place, clip))
        if first != clip:
            problems.append(
                f"{place}: {clip.id} is already given by {first_place}. "
                "Give each walk a sequence of its own."
            )
    raise_all([*problems, *_look_alikes(clips.values())])
    if not clips:
        raise AuditError(f"{recordings} lists no recordings.")
    order = cache(lambda text: (natural_order(text), text))
    return sorted(
        (clip for _, clip in clips.values()),
        key=lambda clip: (order(clip.subject), order(clip.scene), order(clip.sequence)),
    )


def list_rows(recordings: str, kind: str, empty: list[str]) -> Iterator[Row]:
    if PLACEHOLDER.search(recordings):
        return pattern_rows(recordings)
    if Path(recordings).is_dir():
        return tree_rows(recordings, kind, empty)
    return sheet_rows(Path(recordings))


def _require_names(rows: list[Row]) -> None:
    if unnamed := [place for place, cells in rows if not cells.get("subject")]:
        raise AuditError(
            f"{unnamed[0]}: subject is empty. Unnamed rows: {len(unnamed)} of {len(rows)}. Name "
            "them or remove them. For a draft of `gaitprivacy walks`, do that in name-walks.html, "
            "and save its sheet over this one."
        )


def _look_alikes(clips: Iterable[tuple[str, Clip]]) -> Iterator[str]:
    """One person under two spellings would be tested as two, and mistaken for the other."""
    for column in ("subject", "scene", "label", "camera"):
        first: dict[str, str] = {}
        for name, place in {getattr(clip, column): place for place, clip in clips}.items():
            other = first.setdefault(" ".join(name.casefold().split()).lstrip("0"), name)
            if name and other and other != name:
                yield (
                    f"{place}: the {column} {name!r} looks like {other!r}. Spell them alike, or "
                    "more differently."
                )


def _clip(cells: dict[str, str]) -> Clip:
    for column in REQUIRED:
        if not cells.get(column):
            raise ValueError(f"{column} is empty; fill it in")
    subject, scene, sequence = ids = [normal_id(cells[column]) for column in IDS]
    camera = normal_id(cells.get("camera", ""))
    for column, text in [*zip(IDS, ids, strict=True), *([("camera", camera)] if camera else [])]:
        if not SAFE_ID.fullmatch(text) or len(text.encode()) > MAX_ID_BYTES:
            raise ValueError(
                f"the {column} {text!r} cannot name a file; "
                "keep it short, with no slash and no leading dot"
            )
    first, last = _frame(cells, "first_frame") or 0, _frame(cells, "last_frame")
    if last is not None and last < first:
        raise ValueError(f"last_frame {last} comes before first_frame {first}; swap them")
    view, label = normal_id(cells.get("view", "")), normal_id(cells.get("label", ""))
    walker = _pick(cells, first, last)
    path, topic = cells["path"], cells.get("topic", "")
    return Clip(subject, scene, sequence, path, first, last, view, label, walker, camera, topic)


def _frame(cells: dict[str, str], column: str) -> int | None:
    if not (text := cells.get(column)):
        return None
    # "74.0" is how tables store 74; "1.000" could also be a thousand.
    if not (match := re.fullmatch(r"([0-9]+)([.,]00?)?", text)):
        raise ValueError(f"{column} is {text!r}; give a frame number in plain digits, from 0")
    return int(match[1])


def _pick(cells: dict[str, str], first: int, last: int | None) -> Pick | None:
    frame = _frame(cells, "walker_frame")
    if not (text := cells.get("walker")) and frame is None:
        return None
    numbers = re.split(r"[\s,;]+", (text or "").strip("()[] "))
    if len(numbers) not in (2, 4) or not all(
        re.fullmatch(r"[0-9]+(\.[0-9]+)?", n) for n in numbers
    ):
        raise ValueError(f"walker is {text!r}; give the pixels 'x y', or 'left top right bottom'")
    place = tuple(map(float, numbers))
    if len(place) == 4 and (place[2] <= place[0] or place[3] <= place[1]):
        raise ValueError(f"walker is {text!r}; a box is 'left top right bottom', not a size")
    if frame is not None and not first <= frame <= (frame if last is None else last):
        raise ValueError(f"walker_frame {frame} lies outside the clip; count as in first_frame")
    return Pick(place, 0 if frame is None else frame - first)
