"""Decides which recordings need work: those that are new, changed, or made with other settings."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from importlib import metadata
from itertools import pairwise
from pathlib import Path

import numpy as np
from tqdm import tqdm

from gaitprivacy.core.code_keys import DISTRIBUTIONS, code_of
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import file_identity, sha256
from gaitprivacy.core.keys import settings_key
from gaitprivacy.core.source import is_bag
from gaitprivacy.core.version import VERSION
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.timeline import read_timeline
from gaitprivacy.stages.archive import places
from gaitprivacy.stages.archive.checking import FINDINGS
from gaitprivacy.stages.archive.store import (
    Item,
    Order,
    Record,
    checksum,
    key_of,
    load,
    read_records,
    record_file,
    save,
    state_of,
    write_record,
)
from gaitprivacy.stages.archive.worker import FAILED, STARTED, reason
from gaitprivacy.stages.one_video import makers
from gaitprivacy.stages.standalone import source_of
from gaitprivacy.study.folders import Listing, output_names
from gaitprivacy.study.model import StudySettings
from gaitprivacy.study.plan.recipes import Recipe, stage_module
from gaitprivacy.study.settings.anonymizers import Anonymizer

MAKING, CHECKING = "archive.making", "archive.checking"


@dataclass
class Plan:
    listing: Listing
    items: list[Item] = field(default_factory=list)
    # The key and the state that each recording's record must have.
    keys: dict[str, tuple[str, str]] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)  # why, by recording


def order_of(
    folder: Path, out: Path, settings: StudySettings, method: Anonymizer, fitted: Path, check: bool
) -> Order:
    used = makers(settings, method)
    making = Recipe.of(MAKING, *used, pins={})
    checking = Recipe.of(CHECKING, settings.pose, *settings.searchers, pins={}) if check else None
    learned = sorted(filter(Path.is_file, fitted.rglob("*"))) if method.fitting() else []
    reading = settings.model_dump(mode="json", include={"camera", "folder_fps", "topic"})
    key = settings_key(making.key, reading, list(map(sha256, learned)))

    named = zip(("anonymizer", "pose", "segmentation"), used, strict=False)
    weights = (file for own in used for file in own.watched_files() if file.is_file())
    imports = code_of(stage_module(MAKING), *(m for own in used for m in own.modules())).imports
    libraries = {DISTRIBUTIONS.get(name, name) for name in imports}
    made_with = {
        "settings": {name: own.model_dump(mode="json") for name, own in named} | reading,
        "weights": {str(file): sha256(file) for file in weights},
        "code": code_of(stage_module(MAKING)).key,
        "versions": {"gaitprivacy": VERSION, **_versions(sorted(libraries))},
    }
    made_with = json.loads(json.dumps(made_with))  # as a record returns it
    return Order(folder, out, settings, method, fitted, making, checking, key, made_with)


def _versions(libraries: Iterable[str]) -> dict[str, str]:
    found = (own for name in libraries for own in metadata.distributions(name=name))
    return {own.name: own.version for own in found}


class Planner:
    """In a dry run it writes nothing."""

    def __init__(self, order: Order, job_frames: int, force: bool, is_dry: bool) -> None:
        self.order, self.job_frames, self.force, self.is_dry = order, job_frames, force, is_dry
        self.records = read_records(order)

    def plan(self, listing: Listing, cameras: dict[str, str]) -> Plan:
        order, plan = self.order, Plan(listing, failed=dict(listing.unreadable))
        outputs = output_names(order.folder, listing.recordings)
        sources = {file_identity(str(order.folder / name)) for name in listing.recordings}
        present = set(listing.recordings)
        owners = {file: own for own in self.records.values() for file in own.files}
        if self.force and not self.is_dry:
            shutil.rmtree(order.work, ignore_errors=True)
            (order.evidence / places.FILE).unlink(missing_ok=True)
        for name in tqdm(listing.recordings, "reading", unit="file", leave=False, disable=None):
            try:
                if name not in outputs:
                    raise AuditError("Another recording's video has the same name. Rename one.")
                state = state_of(order.folder / name)
                self._recognize(name, state)
                for file in order.outputs(outputs[name]):
                    owner = owners.get(file)
                    is_ours = owner is not None and owner.name in present and self._is_from(owner)
                    self._require_free(order.out / file, is_ours, sources)
                camera = cameras.get(name, "") if order.method.is_redrawn else ""
                key = key_of(order.key, outputs[name], camera)
                plan.keys[name] = key, state
                blank = Item(name, outputs[name], camera, state, key, (0, 0), [], Path())
                if item := self._item(blank):
                    plan.items.append(item)
            except Exception as error:
                plan.failed[name] = reason(error)
        if not self.is_dry:
            for folder in set(order.work.glob("*")) - {item.work for item in plan.items}:
                shutil.rmtree(folder, ignore_errors=True)
        return plan

    def _recognize(self, name: str, state: str) -> None:
        """A recording that was only moved, copied or touched is still the one of its record."""
        record, folder = self.records.get(name), self.order.folder
        if not record or (record.folder, record.state) == (str(folder), state):
            return
        if record.state == state or record.checksum == checksum(folder / name):
            record.folder, record.state = str(folder), state
            if not self.is_dry:
                write_record(self.order, record)

    def _is_from(self, record: Record) -> bool:
        """Another folder may hold other recordings of the same names, or be this one, moved."""
        folder = self.order.folder
        return record.folder == str(folder) or record.state == state_of(folder / record.name)

    def _require_free(self, target: Path, is_ours: bool, sources: set[str]) -> None:
        if not target.exists():
            return
        if file_identity(str(target)) in sources:
            raise AuditError(f"{target} is a recording, and those are never overwritten.")
        if not (is_ours or self.force):
            raise AuditError(
                f"{target} exists already, and was not made from this recording. Move it away, "
                "or add --force."
            )

    def _item(self, item: Item) -> Item | None:
        """With its pieces and its folder. None if it is done."""
        order, record = self.order, self.records.get(item.name)
        if record and self.force and not self.is_dry:
            record.key = ""  # so that a run which resumes this one makes it anew too
            write_record(order, record)
        made = record if record and not self.force and record.is_of(item) else None
        made = made if made and made.is_intact(order.out) else None
        if made and (not order.checking or self._is_checked(made)):
            return None
        work = order.work / key_of(item.name, item.key, item.state, self.job_frames, bool(made))
        if self.force and self.is_dry:
            work = work.with_suffix(".anew")  # as empty as it would be
        if (work / "item").exists():
            item = replace(load(work / "item"), work=work)
        else:
            video = Video(source_of(path := order.folder / item.name, order.settings))
            is_recut = made is not None and made.frames != len(video)
            count = 1 if is_recut else -(-len(video) // self.job_frames)
            ends = np.linspace(0, len(video), count + 1).round().astype(int).tolist()
            pieces = [range(*own) for own in pairwise(ends)]
            item = replace(item, size=video.info.size, pieces=pieces, work=work, is_made=bool(made))
            if not self.is_dry:
                if count > 1 and path.is_file() and not is_bag(path):
                    save(item.file("timeline"), read_timeline(str(path)))
                save(work / "item", item)
        if not self.is_dry:
            self._forget_attempts(item)
        return item

    def _is_checked(self, record: Record) -> bool:
        checking = self.order.checking
        has_findings = record_file(self.order, record.name, FINDINGS).exists()
        return checking is not None and record.check == checking.key and has_findings

    def _forget_attempts(self, item: Item) -> None:
        """What failed is tried again, and what another check found does not count."""
        stale = [item.work / FAILED, *item.work.glob(f"*{STARTED}")]
        checking = self.order.checking
        if checking and not (marker := item.work / f"for-{checking.key}").exists():
            stale += [*item.work.glob("check-*"), *item.work.glob("for-*")]
        for file in stale:
            file.unlink(missing_ok=True)
        if checking:
            marker.touch()
