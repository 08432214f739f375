"""Writing files so that a half-written one is never taken for a result."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yields a temporary path that becomes `path` if the block succeeds.

    Where two processes could write one path, the caller holds a lock.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.part")  # a retry overwrites what a kill left
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def legible(text: str) -> str:
    """So that it can be printed and saved. A file's name need not be valid Unicode."""
    return text.encode(errors="backslashreplace").decode()


def sha256(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_identity(path: str) -> str:
    """The same for every spelling of a path, and for every link to the file."""
    try:
        status = os.stat(path)  # noqa: PTH116  (pathlib doubles the time on large studies)
    except OSError:  # it is reported elsewhere, or yet to be made
        return os.path.realpath(path)
    return f"{status.st_dev}:{status.st_ino}"


@contextmanager
def claimed(folder: Path, key: str) -> Iterator[None]:
    """Keeps in the folder what an interrupted run of this same training left, and nothing else."""
    marker = folder / f".started-{key}"
    if not marker.exists():
        for other in folder.glob(".started-*"):
            other.unlink()  # first, so that a half-emptied folder belongs to nobody
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        marker.touch()
    yield
    marker.unlink()
    for state in folder.rglob("resume.pt"):
        state.unlink()
