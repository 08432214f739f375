"""The private folder that a check leaves: its table, its page, and the user's dismissals."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gaitprivacy.core.files import atomic
from gaitprivacy.core.tables import Row, write_table
from gaitprivacy.core.workspace import require_writable
from gaitprivacy.data.formats.exposure import flagged_frames
from gaitprivacy.stages.expose.patches import Region
from gaitprivacy.stages.verify.review import Entry, Span, review_page, severity
from gaitprivacy.study.dismissals import read_dismissals

COLUMNS = ["video", "frames", "exposed_frames", "unjudged_frames", "dismissed_frames"]


class Checked(NamedTuple):
    name: str
    frames: int
    entries: list[Entry]


@dataclass(frozen=True)
class Verification:
    videos: list[Row]  # the rows of the table
    table: Path
    review: Path
    findings: list[Entry]  # those that are not dismissed, worst first

    @property
    def exposed_frames(self) -> int:
        return sum(row["exposed_frames"] for row in self.videos)

    @property
    def unjudged_frames(self) -> int:
        return sum(row["unjudged_frames"] for row in self.videos)

    @property
    def passed(self) -> bool:
        return not self.exposed_frames and not self.unjudged_frames

    def __bool__(self) -> bool:
        """So that `if verify(...)` is no all-clear by accident."""
        return self.passed


class Evidence:
    def __init__(self, folder: Path) -> None:
        self.folder, self.dismissals = folder, folder / "dismissed.csv"
        self.table, self.review = folder / "exposure.csv", folder / "review.html"
        self.scenes = folder / "scenes"  # that a redrawn release was drawn on

    def make_folder(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        require_writable(self.folder)

    def dismissed(self) -> dict[str, str]:
        """The reason for each finding that the user has dismissed."""
        return read_dismissals(self.dismissals) if self.dismissals.exists() else {}

    def clear(self) -> None:
        """A check that fails or is skipped must not leave an earlier all-clear."""
        for path in (self.table, self.review):
            path.unlink(missing_ok=True)

    def write(
        self,
        delivered: Path,
        region: Region,
        videos: list[Checked],
        dismissed: dict[str, str],
        doubts: dict[str, list[Span]],
    ) -> Verification:
        rows = []
        for name, frames, own in videos:
            counts = map(len, flagged_frames([entry.finding for entry in own], dismissed))
            rows.append(dict(zip(COLUMNS, (name, frames, *counts), strict=True)))
        entries = [entry for video in videos for entry in video.entries]
        entries.sort(key=lambda entry: severity(entry.finding), reverse=True)
        findings = [entry for entry in entries if entry.finding.id not in dismissed]
        text = review_page(
            delivered=delivered,
            region=region,
            rows=rows,
            open=findings,
            closed=[entry for entry in entries if entry.finding.id in dismissed],
            dismissed=dismissed,
            dismissals=self.dismissals,
            doubts=doubts,
        )
        with _private(self.review) as page, _private(self.table) as table:
            page.write_text(text, "utf-8", "replace")
            write_table(table, COLUMNS, rows)
        return Verification(rows, self.table, self.review, findings)


@contextmanager
def _private(target: Path) -> Iterator[Path]:
    with atomic(target) as path:
        path.unlink(missing_ok=True)
        path.touch(0o600)
        yield path
