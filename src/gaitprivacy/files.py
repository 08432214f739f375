"""Writing files so that a half-written one is never taken for a result."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yields a temporary path that becomes `path` if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.part")  # a retry overwrites what a kill left
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def sha256(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def claim_folder(folder: Path, key: str) -> None:
    """Keeps what an interrupted run of this same training left, and nothing else."""
    marker = folder / f".started-{key}"
    if not marker.exists():
        for other in folder.glob(".started-*"):
            other.unlink()  # first, so that a half-emptied folder belongs to nobody
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        marker.touch()
