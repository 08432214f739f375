"""What is already computed.

A result's *key* hashes its settings, its code, its libraries and the keys of its inputs; a
recording's key hashes its size and time. The key and a checksum are kept in a hidden stamp beside
the result, so a job skips the results whose stamps match.
"""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gaitprivacy.core import layout
from gaitprivacy.core.files import atomic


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


class DrawnEntry(VideoEntry):
    """A video that was drawn, with the description and the empty scene that it was drawn from."""

    def files(self) -> list[str]:
        scenes = sorted(map(str, Path(layout.scenes(self.path)).glob("*.jpg")))
        return [*super().files(), layout.description(self.path), *scenes]


class FolderEntry(Entry):
    """A record that stands for all that is in its folder, such as a model's checkpoints."""

    def files(self) -> list[str]:
        found = map(str, Path(self.path).parent.rglob("[!.]*.*"))
        return sorted({self.path, *(name for name in found if not name.endswith("resume.pt"))})


class ReportEntry(Entry):
    """The report, with its summary and its figures."""

    def files(self) -> list[str]:
        figures = sorted(map(str, filter(Path.is_file, Path(layout.FIGURES).rglob("*"))))
        return [self.path, layout.SUMMARY_HTML, layout.SUMMARY_PDF, *figures]

    def discard(self) -> None:
        super().discard()
        for summary in (layout.SUMMARY_HTML, layout.SUMMARY_PDF):
            Path(summary).unlink(missing_ok=True)
        shutil.rmtree(layout.FIGURES, ignore_errors=True)
