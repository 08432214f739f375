"""Checks a recording's video, piece by piece, and only then puts it into the release."""

import gzip
import json
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.source import Source
from gaitprivacy.data.formats.exposure import Finding
from gaitprivacy.stages.archive.making import STAGED
from gaitprivacy.stages.archive.pieces import detected
from gaitprivacy.stages.archive.store import (
    Item,
    Order,
    Record,
    key_of,
    load,
    read_record,
    record_file,
    save,
    write_record,
)
from gaitprivacy.stages.archive.tools import Tools, recall_timeline
from gaitprivacy.stages.expose.cast import Spool
from gaitprivacy.stages.expose.checker import NOBODY
from gaitprivacy.stages.verify.evidence import Checked, worst_first
from gaitprivacy.stages.verify.review import MAX_ILLUSTRATED, Entry
from gaitprivacy.stages.verify.spans import Span
from gaitprivacy.stages.verify.videos import Checker

FINDINGS = ".findings.gz"


def check(tools: Tools, item: Item, piece: int) -> None:
    order, frames, record = tools.order, item.pieces[piece], _record(tools.order, item)
    path = order.out / item.output if item.is_made else item.work / STAGED[0]
    output = Source(str(path), is_recut=order.method.is_redrawn)
    if len(item.pieces) > 1:
        output = replace(output, first_frame=frames[0], last_frame=frames[-1])
        recall_timeline(output.path, item.file("joined-timeline"))
    is_detected = item.file("detect", piece).exists()
    seen = Spool(plain for plain, _ in detected(item, piece)) if is_detected else None
    checked = _checker(tools).own_output(
        item.output,
        tools.video(item, frames),
        output,
        seen,
        order.method.is_in_place,
        record.has_people,
    )
    entries = [own._replace(finding=_later(own.finding, frames.start)) for own in checked.entries]
    save(item.file("check", piece), entries)


def publish(tools: Tools, item: Item, _: int) -> None:
    """Stopped at any moment, it leaves no file in the release that no record accounts for."""
    order, record = tools.order, _record(tools.order, item)
    if not item.is_made:
        earlier = read_record(order, item.name)
        for name, seal in earlier.files.items() if earlier else ():
            if name in record.files or seal.fits(order.out / name):
                (order.out / name).unlink(missing_ok=True)
        record_file(order, item.name).unlink(missing_ok=True)
    if order.checking:
        entries = list[Entry]()
        for piece in range(len(item.pieces)):
            entries = worst_first(entries + load(item.file("check", piece)))
            entries[MAX_ILLUSTRATED:] = [e._replace(pictures=()) for e in entries[MAX_ILLUSTRATED:]]
        _write_findings(record_file(order, item.name, FINDINGS), _merged(entries))
        record = replace(record, check=order.checking.key)
    write_record(order, record)
    for name, staged in zip(() if item.is_made else record.files, STAGED, strict=False):
        with atomic(order.out / name) as path:
            shutil.copy2(item.work / staged, path)  # the release may be another file system
    shutil.rmtree(item.work)


def read_findings(order: Order, record: Record) -> Checked:
    with gzip.open(record_file(order, record.name, FINDINGS)) as file:
        entries = [
            Entry(record.output, Finding(**own), span and Span(*span), tuple(map(tuple, pictures)))
            for own, span, pictures in json.load(file)
        ]
    return Checked(record.output, record.frames, entries)


def _write_findings(target: Path, entries: list[Entry]) -> None:
    rows = [(vars(own.finding), own.span, own.pictures) for own in entries]
    with atomic(target) as path, gzip.open(path, "wt") as file:
        json.dump(rows, file)


def _record(order: Order, item: Item) -> Record:
    record = read_record(order, item.name) if item.is_made else load(item.file("join"))
    if record is None:
        raise AuditError("Its record was deleted during the run. Run it again.")
    return record


@lru_cache(maxsize=1)
def _checker(tools: Tools) -> Checker:
    checker = Checker(tools.order.settings, tools.order.method.judged_region, tools.hardware)
    checker.open, checker.finders = tools.open, tools.finders
    return checker


def _later(finding: Finding, first: int) -> Finding:
    """With the frames of the whole video."""
    if not first:
        return finding
    return replace(
        finding,
        id=_id(finding.id, first),
        frames=[first + own for own in finding.frames],
        originals=[first + own for own in finding.originals],
    )


def _merged(entries: list[Entry]) -> list[Entry]:
    """An empty recording takes one dismissal, however many pieces it has."""
    empty = [own for own in entries if own.finding.reason == NOBODY]
    empty.sort(key=lambda own: own.finding.frames[0])
    spans = [own.span for own in empty if own.span]
    if len(empty) < 2:
        return entries

    def joined(name: str) -> Iterator[Any]:
        return (value for own in empty for value in getattr(own.finding, name))

    lists = {name: list(joined(name)) for name in ("frames", "originals", "boxes")}
    finding = Finding(_id(*(own.finding.id for own in empty)), False, NOBODY, **lists)
    whole = empty[0]._replace(finding=finding, span=Span(spans[0].start, spans[-1].end))
    return [whole, *(own for own in entries if own.finding.reason != NOBODY)]


def _id(*parts: object) -> str:
    return "f" + key_of(*parts)[:11]
