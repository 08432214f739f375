"""Finds the walks in every recording of a folder, and goes on past those that cannot be read."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware, has_gpu
from gaitprivacy.core.source import Source
from gaitprivacy.core.workspace import keep_private
from gaitprivacy.stages.standalone import fetch_models, reserved
from gaitprivacy.stages.walks import FOUND_WALKS, SHEET
from gaitprivacy.stages.walks.draft import Draft, write_draft
from gaitprivacy.stages.walks.finding import Finder
from gaitprivacy.stages.walks.glance import glance, official_weights
from gaitprivacy.study.document import Document
from gaitprivacy.study.folders import list_recordings, named_cameras
from gaitprivacy.study.load import check_weights, parse_study
from gaitprivacy.study.model import StudySettings

BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"


@dataclass
class Recordings:
    """A folder's recordings by their paths in it, and why some of them cannot be used."""

    sources: dict[str, Source]
    failed: dict[str, str]
    others: list[str]  # files that are no recordings

    @classmethod
    def of(cls, folder: Path, out: Path, settings: StudySettings) -> "Recordings":
        """`out` is the study's folder. It may lie among the recordings, and its videos are none."""
        if not folder.is_dir():
            raise AuditError(f"{folder} is no folder. Name the folder that holds the recordings.")
        found, others, failed = list_recordings(folder)
        results = (out / layout.RESULTS).resolve()
        names = [own for own in found if not (folder / own).resolve().is_relative_to(results)]
        if not names:
            raise AuditError(
                " ".join([*failed.values(), f"{folder} holds no video, bag or frames."])
            )
        reading = {key: getattr(settings, key) for key in ("camera", "folder_fps", "topic")}
        return cls({own: Source(str(folder / own), **reading) for own in names}, failed, others)

    @contextmanager
    def trying(self, name: str) -> Iterator[None]:
        try:
            yield
        except AuditError as error:
            self.failed[name] = str(error)
        except (FileNotFoundError, PermissionError) as error:
            self.failed[name] = f"{self.sources[name].path} cannot be opened: {error.strerror}."

    def require_some(self, usable: int) -> None:
        if not usable:
            raise AuditError("\n".join(["No recording can be read.", *self.failed.values()]))


def find_walks(
    folder: Path,
    out: Path,
    study: Path | None = None,
    cameras: str | None = None,
    topic: str | None = None,
    mirror: str | None = None,
) -> tuple[Draft, Recordings]:
    """Writes the draft sheet and the page into `out`."""
    settings = _settings(study, topic)
    recordings = Recordings.of(folder, out, settings)
    named = named_cameras(list(recordings.sources), cameras)
    if settings.private:
        keep_private()
    with reserved(out / SHEET):
        fetch_models([settings.pose], mirror)
        hardware = Hardware(len(os.sched_getaffinity(0)), settings.device)
        finder = Finder(settings.pose, study is None, hardware, out / FOUND_WALKS)
        finder.keep_only(recordings.sources.values())
        _search(recordings, finder)
        done = {
            name: own for name, own in recordings.sources.items() if name not in recordings.failed
        }
        recordings.require_some(len(done))
        found = {name: finder.found(source) for name, source in done.items()}
        return write_draft(folder, out, found, named, settings.topic), recordings


def _settings(study: Path | None, topic: str | None) -> StudySettings:
    document = Document([study] if study else [], {"topic": topic} if topic else {})
    document.data.pop("anonymizers", None)  # their programs and weights need not be here
    if not study:
        document.data["pose"] = {"weights": official_weights("pose", has_gpu())}
    settings = parse_study(document, StudySettings)
    check_weights(settings, document, simulated=False)
    return settings


def _search(recordings: Recordings, finder: Finder) -> None:
    """Progress goes by the recordings' sizes, which are known without opening them."""
    due = {}
    for name, source in recordings.sources.items():
        with recordings.trying(name):
            if not finder.entry(source).is_fresh():
                due[name] = _size(Path(source.path))
    # In a log, where a bar cannot be redrawn, there is a line for each recording.
    with tqdm(total=sum(due.values()), desc="finding walks", bar_format=BAR, disable=None) as bar:
        for number, (name, size) in enumerate(due.items(), 1):
            source, start = recordings.sources[name], bar.n
            if bar.disable:
                print(f"Recording {number} of {len(due)}: {name}", file=sys.stderr, flush=True)
            with recordings.trying(name):
                seen = glance(source)
            if name not in recordings.failed:
                finder.detector(seen)  # a fault of the model is not the recording's
                with recordings.trying(name):
                    finder.find(source, seen, size, bar.update)
            bar.update(start + size - bar.n)


def _size(path: Path) -> int:
    files = path.iterdir() if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files)
