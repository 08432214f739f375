"""What is already computed. The whole caching mechanism is here.

A result's *key* hashes its settings, its code and the keys of its inputs; a recording's key hashes
its size and time. The key and a checksum are kept in a hidden stamp beside the result, so a job
skips the results whose stamps match. Snakemake sees one *receipt* for each job, named by the hash
of all its keys. It holds its files' sizes and times, so a job reruns if any was touched.
"""

import ast
import hashlib
import json
import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from gaitprivacy import layout
from gaitprivacy.files import atomic
from gaitprivacy.installation import PACKAGE
from gaitprivacy.video.source import frame_files


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=10).hexdigest()


def settings_key(*values: object) -> str:
    return digest(json.dumps(values, sort_keys=True, default=BaseModel.model_dump))


def recording_key(path: str) -> str:
    """Changes when a video, or any image in a folder, is replaced, even by an older file."""
    status = os.stat(path)  # noqa: PTH116  (pathlib doubles the time on large studies)
    if stat.S_ISDIR(status.st_mode):
        return digest(*map(recording_key, frame_files(path)))
    return f"{path} {status.st_size} {status.st_mtime_ns}"


@cache
def code_key(*modules: str) -> str:
    """Hashes the modules and all of this package that they import when they run."""
    files: set[Path] = set()
    waiting = list(modules)
    while waiting:
        file = PACKAGE.joinpath(*waiting.pop().split(".")[1:]).with_suffix(".py")
        if file not in files and file.is_file():
            files.add(file)
            waiting += _imports(file)
    return digest(*(file.read_text("utf-8") for file in sorted(files)))


@cache
def _imports(file: Path) -> list[str]:
    names: list[str] = []
    nodes: list[ast.AST] = [ast.parse(file.read_bytes())]
    while nodes:
        match node := nodes.pop():
            case ast.If(test=ast.Name(id="TYPE_CHECKING")) | ast.expr():
                pass
            case ast.ImportFrom(module=str(module)):
                names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
            case ast.Import():
                names += [alias.name for alias in node.names]
            case _:
                nodes += ast.iter_child_nodes(node)
    return [name for name in names if name.startswith("gaitprivacy.")]


class Entry(NamedTuple):
    """A result file, and the key that it has when it is up to date."""

    path: str
    key: str

    @property
    def stamp(self) -> Path:
        path = Path(self.path)
        return path.with_name(f".{path.name}.key")

    def files(self) -> list[str]:
        return [self.path]

    def is_fresh(self) -> bool:
        try:
            return self.stamp.read_bytes() == self._expected_stamp()
        except FileNotFoundError:
            return False

    @contextmanager
    def write(self) -> Iterator[Path]:
        """Yields a path to write to. Stopped at any moment, it leaves nothing that looks fresh."""
        self.discard()
        with atomic(self.path) as temporary:
            yield temporary
        self.stamp.write_bytes(self._expected_stamp())

    def discard(self) -> None:
        self.stamp.unlink(missing_ok=True)
        Path(self.path).unlink(missing_ok=True)

    def _expected_stamp(self) -> bytes:
        checksum = 0
        for name in self.files():
            with open(name, "rb", buffering=0) as file:  # noqa: PTH123  (quicker)
                while block := file.read(1 << 20):
                    checksum = zlib.crc32(block, checksum)
        return f"{self.key} {checksum}\n".encode()


class VideoEntry(Entry):
    """An anonymized video, with the counts beside it."""

    def files(self) -> list[str]:
        return [self.path, layout.fallbacks(self.path)]


class FolderEntry(Entry):
    """A record that stands for all that is in its folder, such as a model's checkpoints."""

    def files(self) -> list[str]:
        found = map(str, Path(self.path).parent.rglob("[!.]*.*"))
        return sorted({self.path, *(name for name in found if not name.endswith("resume.pt"))})


@dataclass(eq=False)
class Job:
    """One run of a stage command."""

    stage: str
    name: str
    task: object  # what the stage's `run` is given
    outputs: list[Entry]
    needs: list["Job"] = field(default_factory=list)
    downloads: list[str] = field(default_factory=list)
    gpu: bool = False  # whether it gains from one
    bundle: str = ""  # the name of a job that runs it together with other quick ones
    members: list["Job"] = field(default_factory=list)  # of a bundle, which has no task of its own

    @cached_property
    def key(self) -> str:
        return digest(*(part for output in self.outputs for part in output))

    @property
    def receipt(self) -> str:
        return f"{layout.RECEIPTS}/{self.stage}/{self.name}.{self.key}"

    def is_done(self) -> bool:
        try:
            return Path(self.receipt).read_bytes() == self._state()
        except FileNotFoundError:
            return False

    def sign(self) -> None:
        with atomic(self.receipt) as path:
            path.write_bytes(self._state())

    def _state(self) -> bytes:
        states = map(os.stat, (file for output in self.outputs for file in output.files()))
        return digest(*(f"{state.st_size} {state.st_mtime_ns}" for state in states)).encode()


def void_incomplete_receipts(jobs: Iterable[Job]) -> None:
    """Makes Snakemake rerun the jobs whose files were lost or changed."""
    for job in jobs:
        if not job.is_done():
            Path(job.receipt).unlink(missing_ok=True)


@contextmanager
def running(job: Job, jobs: Iterable[Job]) -> Iterator[None]:
    """Writes the job's receipt if the block succeeds.

    Receipts of other plans go first: the job may overwrite what they vouch for, and a study that
    went from A to B and back to A would otherwise keep B's results.
    """
    planned = {other.receipt for other in jobs if other.stage == job.stage and other is not job}
    for folder, _, names in os.walk(f"{layout.RECEIPTS}/{job.stage}"):
        for receipt in {f"{folder}/{name}" for name in names if name[0] != "."} - planned:
            Path(receipt).unlink(missing_ok=True)
    yield
    job.sign()
