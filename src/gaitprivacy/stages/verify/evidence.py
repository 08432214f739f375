"""The private folder that a check leaves: its table, its page, and the user's dismissals."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gaitprivacy.core.files import atomic, legible
from gaitprivacy.core.tables import Row, write_table
from gaitprivacy.core.workspace import require_writable
from gaitprivacy.data.formats.exposure import flagged_frames
from gaitprivacy.stages.expose.patches import Region
from gaitprivacy.stages.verify.review import Entry, review_page, severity
from gaitprivacy.stages.verify.spans import Span
from gaitprivacy.study.dismissals import read_dismissals

COLUMNS = ["video", "frames", "exposed_frames", "unjudged_frames", "dismissed_frames"]
MAX_FINDINGS = 1000  # open ones that are shown; an archive's would fit neither a page nor memory


class Checked(NamedTuple):
    name: str
    frames: int
    entries: list[Entry]


@dataclass(frozen=True)
class Verification:
    videos: list[Row]  # the rows of the table
    table: Path
    review: Path
    findings: list[Entry]  # those that are not dismissed, worst first, up to MAX_FINDINGS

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
        videos: Iterable[Checked],
        dismissed: dict[str, str],
        doubts: dict[str, list[Span]],
    ) -> Verification:
        rows, findings, closed, count = [], list[Entry](), [], 0
        for name, frames, own in videos:
            counts = map(len, flagged_frames([entry.finding for entry in own], dismissed))
            rows.append(dict(zip(COLUMNS, (legible(name), frames, *counts), strict=True)))
            closed += [
                entry._replace(pictures=()) for entry in own if entry.finding.id in dismissed
            ]
            still_open = [entry for entry in own if entry.finding.id not in dismissed]
            findings, count = findings + still_open, count + len(still_open)
            if len(findings) > 2 * MAX_FINDINGS:
                findings = worst_first(findings)[:MAX_FINDINGS]
        findings = worst_first(findings)[:MAX_FINDINGS]
        text = review_page(
            delivered=delivered,
            region=region,
            rows=rows,
            open=findings,
            more=count - len(findings),
            closed=worst_first(closed),
            dismissed=dismissed,
            dismissals=self.dismissals,
            doubts=doubts,
        )
        with private(self.review) as page, private(self.table) as table:
            page.write_text(text, "utf-8", "replace")
            write_table(table, COLUMNS, rows)
        return Verification(rows, self.table, self.review, findings)


def worst_first(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: severity(entry.finding), reverse=True)


@contextmanager
def private(target: Path) -> Iterator[Path]:
    with atomic(target) as path:
        path.unlink(missing_ok=True)
        path.touch(0o600)
        yield path
