"""What a Python program may use of gaitprivacy. docs/api.md has examples.

Functions import what they need, so that the commands, which call them, start at once. A fault that
the caller can fix raises `AuditError`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.launcher import find_study, run_workflow
from gaitprivacy.core.tables import COLUMNS

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from gaitprivacy.data.formats.poses import Poses
    from gaitprivacy.stages.archive.outcome import Archived
    from gaitprivacy.stages.judge.matrices import Judgement
    from gaitprivacy.stages.one_video import Anonymized
    from gaitprivacy.stages.verify.evidence import Verification
    from gaitprivacy.study.load import CheckedStudy

__all__ = [
    "AuditError",
    "ExposureError",
    "IncompleteError",
    "Results",
    "anonymize",
    "load_study",
    "read_poses",
    "run",
    "verdict",
    "verify",
]

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Results:
    """What lies in `results/` after a run. The paths are absolute."""

    folder: Path
    tables: dict[str, Path]  # CSV files by name, such as "verdicts"
    report: Path | None  # None if the run stopped short of it, as it was told to
    summary_html: Path | None  # likewise
    summary_pdf: Path | None


class ExposureError(AuditError):
    """A video was written, and is kept, but the check found exposed or unjudged frames in it."""

    result: Anonymized | Archived


class IncompleteError(AuditError):
    """Some of a folder's recordings have no video. The others are done."""

    result: Archived


def load_study(
    study: AnyPath, *more: AnyPath, overrides: Mapping[str, Any] | None = None
) -> CheckedStudy:
    """Reads and checks a study or a preset. Later files override earlier ones."""
    from gaitprivacy.study import load

    return load.load_study([find_study(os.fspath(name)) for name in (study, *more)], overrides)


def run(study: AnyPath | None = None, *options: str, folder: AnyPath = ".") -> Results:
    """Runs a study or a preset in `folder`, in a child process; without one, the example.

    `options` are Snakemake's, targets included.
    """
    chosen = [] if study is None else [str(find_study(os.fspath(study)).absolute())]
    here = Path(folder).absolute()
    here.mkdir(parents=True, exist_ok=True)
    run_workflow([*chosen, *options], here)
    tables = {name: here / layout.table(name) for name in COLUMNS}
    pages = [here / own for own in (layout.REPORT, layout.SUMMARY_HTML, layout.SUMMARY_PDF)]
    made = {name: path for name, path in tables.items() if path.exists()}
    return Results(pages[0].parent, made, *(own if own.exists() else None for own in pages))


def anonymize(
    source: AnyPath,
    target: AnyPath,
    method: str,
    *,
    study: AnyPath | None = None,
    force: bool = False,
    mirror: str | None = None,
    check: bool = True,
    topic: str = "",
    cameras: str | None = None,
    job_frames: int | None = None,
    options: Sequence[str] = (),
    dry_run: bool = False,
) -> Anonymized | Archived:
    """Anonymizes everyone in one video, or in each recording of a folder.

    The `check` is that of `verify`. It writes `<target>.evidence/`, and raises `ExposureError`
    unless all passes. The arguments from `cameras` on are for a folder; `options` are Snakemake's.
    """
    from gaitprivacy.stages.archive.folder import anonymize_folder, is_archive
    from gaitprivacy.stages.one_video import anonymize_video

    paths = Path(source), Path(target)
    asked = *paths, method, _optional(study), force, _mirror(mirror), check, topic
    done: Anonymized | Archived
    if is_archive(*paths):
        done = anonymize_folder(*asked, cameras, job_frames, options, dry_run)
    elif paths[0].exists() and (cameras or job_frames or options or dry_run):
        given = options[0] if options else "--cameras, --job-frames or --dry-run"
        raise AuditError(f"{source} is one recording, which takes no {given}.")
    else:
        done = anonymize_video(*asked)
    error: ExposureError | IncompleteError
    if (found := done.verification) is not None and not found.passed:
        error = ExposureError(
            f"{target} has {found.exposed_frames} exposed and {found.unjudged_frames} unjudged "
            f"frames. Look at {found.review} before you hand it on."
        )
    elif not isinstance(done, dict) and done.failed:
        error = IncompleteError("\n".join(f"{name}: {why}" for name, why in done.failed.items()))
    else:
        return done
    error.result = done
    raise error


def verify(
    original: AnyPath,
    delivered: AnyPath,
    out: AnyPath,
    *,
    study: AnyPath | None = None,
    covers: Literal["body", "face"] = "body",
    mirror: str | None = None,
    topic: str = "",
) -> Verification:
    """Looks for people who still show in a video, or in a folder of them.

    It writes `exposure.csv` and `review.html` into `out`. Findings raise nothing: see `passed`.
    """
    from gaitprivacy.stages.verify.videos import verify_videos

    paths = Path(original), Path(delivered), Path(out)
    return verify_videos(*paths, _optional(study), covers, _mirror(mirror), topic)


def read_poses(path: AnyPath, *, fps: float = 30) -> Poses:
    """Reads a pose file of any kind that a study takes. `fps` is for those that state no times."""
    from gaitprivacy.core.source import Source
    from gaitprivacy.data.foreign.poses import load_poses

    if not Path(path).exists():
        raise AuditError(f"{path} does not exist.")
    return load_poses(Source(os.fspath(path), folder_fps=fps))


def verdict(
    distances: ArrayLike | Mapping[str, ArrayLike],
    probes: Iterable[object],
    gallery: Iterable[object],
    *,
    scenes: Iterable[object] | None = None,
    control: ArrayLike | Mapping[str, ArrayLike] | None = None,
    margin: float = 0.1,
) -> Judgement:
    """Applies the audit's rule to [probes, gallery] distances, or to several attacks' by name.

    `probes` and `gallery` name the person of each row and column, and `scenes` the occasion on
    which each probe was recorded. `control` holds the distances between the same walks before
    they were anonymized. Without `scenes` and `control`, nothing is cleared.
    """
    from gaitprivacy.stages.judge.matrices import judge_matrices

    return judge_matrices(distances, probes, gallery, scenes, control, margin)


def _optional(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)


def _mirror(given: str | None) -> str | None:
    return given or os.environ.get("GAITPRIVACY_MIRROR")
