"""What the commands that run without the workflow do in its place."""

import filecmp
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.source import Source
from gaitprivacy.core.workspace import require_writable
from gaitprivacy.study.model import StudySettings
from gaitprivacy.study.settings.base import Component
from gaitprivacy.study.weights.download import fetch_weights, set_aside_damaged


@contextmanager
def reserved(target: Path) -> Iterator[None]:
    """Keeps other runs from writing `target`, however they spell it."""
    real = target.resolve()
    path = real.with_name(f".{real.name}.lock")
    require_writable(real.parent)
    try:
        lock = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise AuditError(
            f"Another run is writing {target}. Wait, or choose another name."
        ) from None
    with lock:
        try:
            yield
        finally:
            path.unlink(missing_ok=True)  # while it is held; filelock never keeps a deleted file


def fetch_models(components: Iterable[Component], mirror: str | None) -> None:
    files = [file for component in components for file in component.downloads()]
    set_aside_damaged(files)
    for file in map(Path, files):
        if not file.exists():
            fetch_weights(file, mirror)


def source_of(recording: Path, settings: StudySettings) -> Source:
    camera, fps = settings.camera, settings.folder_fps
    return Source(str(recording), camera=camera, folder_fps=fps, topic=settings.topic)


def is_simulated(source: Path) -> bool:
    """A simulated study's models would miss the people in any other video."""
    simulated = Path("results/recordings").rglob("*.mp4")
    return source.is_file() and any(filecmp.cmp(source, own, shallow=False) for own in simulated)
