"""What was asked for, and what the evidence folder holds of each recording.

Unfinished work lies in a folder of the recording's own, which is named after all that decides it.
Once the video is in the release, that folder is deleted, and a record takes its place.
"""

import gzip
import hashlib
import json
import os
import pickle
import shutil
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic, sha256
from gaitprivacy.core.keys import digest
from gaitprivacy.core.source import clip_files
from gaitprivacy.study.model import StudySettings
from gaitprivacy.study.plan.recipes import Recipe
from gaitprivacy.study.settings.anonymizers import Anonymizer


@dataclass(frozen=True)
class Order:
    folder: Path  # absolute, like `out`
    out: Path
    settings: StudySettings
    method: Anonymizer
    fitted: Path
    making: Recipe
    checking: Recipe | None  # None if the check is skipped
    key: str  # of all that decides a video, but for its recording
    made_with: dict[str, Any]  # the same, for people to read

    @property
    def evidence(self) -> Path:
        return self.out.with_name(self.out.name + layout.EVIDENCE)

    @property
    def work(self) -> Path:
        return self.evidence / "work"

    @property
    def records(self) -> Path:
        return self.evidence / "records"

    @property
    def scenes(self) -> Path:
        return self.evidence / "scenes"

    def outputs(self, video: str) -> list[str]:
        return [video, *[layout.description(video)] * self.method.is_redrawn]


@dataclass(frozen=True)
class Item:
    """A recording on which there is work to do."""

    name: str  # from the folder
    output: str  # from the release
    camera: str  # as the user names it, or ""
    state: str  # as `state_of` gives it
    key: str  # of all that decides its video, but for the recording's `state`
    size: tuple[int, int]
    pieces: list[range]  # its frames, as jobs get them
    work: Path
    is_made: bool = False  # whether its video is in the release, and only has to be checked

    @property
    def frames(self) -> int:
        return self.pieces[-1].stop

    def file(self, stage: str, piece: int = 0) -> Path:
        """What that step leaves when it is done."""
        return self.work / f"{stage}-{piece}"


class Sealed(NamedTuple):
    """A file of the release, as it was written."""

    size: int
    modified: int
    sha256: str

    @classmethod
    def of(cls, path: Path) -> "Sealed":
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns, sha256(path))

    def fits(self, path: Path) -> bool:
        """It is read only if its time has changed, as by copying."""
        if not path.is_file() or (status := path.stat()).st_size != self.size:
            return False
        return status.st_mtime_ns == self.modified or sha256(path) == self.sha256


@dataclass
class Record:
    """Of a recording whose video was put into the release."""

    name: str
    output: str
    folder: str
    state: str
    key: str  # empty once it is to be made anew
    made_with: dict[str, Any]
    checksum: str  # of the recording
    files: dict[str, Sealed]
    frames: int  # of the video
    has_people: bool
    counts: dict[str, int]
    doubts: dict[str, list[tuple[float, float]]]
    cameras: list[str] = field(default_factory=list)
    scenes: list[str] = field(default_factory=list)
    check: str = ""  # the key of the check that it has had

    def is_of(self, item: Item) -> bool:
        return (self.key, self.state) == (item.key, item.state)

    def is_intact(self, out: Path) -> bool:
        return all(seal.fits(out / name) for name, seal in self.files.items())


def record_file(order: Order, name: str, ending: str = ".json") -> Path:
    return order.records / (key_of(name) + ending)


def write_record(order: Order, record: Record) -> None:
    with atomic(record_file(order, record.name)) as path:
        path.write_text(json.dumps(asdict(record)))


def read_record(order: Order, name: str) -> Record | None:
    return _record(record_file(order, name))


def read_records(order: Order) -> dict[str, Record]:
    return {own.name: own for own in map(_record, order.records.glob("[!.]*.json")) if own}


def _record(path: Path) -> Record | None:
    """A damaged one is none, so nothing vouches for its video."""
    try:
        stored = json.loads(path.read_bytes())
        files = {name: Sealed(*own) for name, own in stored["files"].items()}
        return Record(**stored | {"files": files})
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return None


def files_of(recording: Path) -> list[Path]:
    if recording.is_dir():
        return list(map(Path, clip_files(str(recording))))
    if not recording.is_file():
        raise AuditError("It is a broken link, or no regular file.")
    return [recording]


def checksum(recording: Path) -> str:
    """A folder's is that of its files' checksums, each on a line, in natural order."""
    if not recording.is_dir():
        return sha256(recording)
    lines = "".join(f"{sha256(file)}\n" for file in files_of(recording))
    return hashlib.sha256(lines.encode()).hexdigest()


def state_of(recording: Path) -> str:
    """Changes when a file is replaced, even by an older one, and not when the folder is moved."""
    return key_of(*((own.st_size, own.st_mtime_ns) for own in map(os.stat, files_of(recording))))


def key_of(*values: object) -> str:
    """JSON also holds the names that are no valid Unicode."""
    return digest(json.dumps(values))


def save(path: Path, value: object) -> None:
    save_each(path, [value])


def save_each(path: Path, values: Iterable[object]) -> None:
    with atomic(path) as part, gzip.open(part, "wb", compresslevel=1) as file:
        for value in values:
            pickle.dump(value, file)


def load(path: Path) -> Any:
    [value] = load_each(path)
    return value


def load_each(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path) as file:
            file.peek(1)[0]
            while file.peek(1):
                yield pickle.load(file)
    except (gzip.BadGzipFile, zlib.error, EOFError, IndexError, pickle.UnpicklingError) as error:
        shutil.rmtree(path.parent)
        raise AuditError(f"{path} is damaged, and the work is discarded. Run it again.") from error
