"""Anonymizes every recording in a folder: plans the work, runs it, and says what came of it."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.source import IMAGE_SUFFIXES, is_bag
from gaitprivacy.data.video.writer import CONTAINERS
from gaitprivacy.stages.archive.estimate import estimate, notices
from gaitprivacy.stages.archive.outcome import MANIFEST, Archived, conclude
from gaitprivacy.stages.archive.planning import Plan, Planner, order_of
from gaitprivacy.stages.archive.running import run_items
from gaitprivacy.stages.archive.steps import jobs_for
from gaitprivacy.stages.archive.worker import FAILED
from gaitprivacy.stages.one_video import choose, makers
from gaitprivacy.stages.standalone import fetch_models, reserved
from gaitprivacy.stages.verify.evidence import Evidence
from gaitprivacy.study.folders import Listing, list_recordings, named_cameras
from gaitprivacy.vision.chunks import CONTEXT, FRAMES

JOB_FRAMES = 10 * FRAMES
MIN_JOB_FRAMES = 2 * CONTEXT  # so that a piece's context lies within its neighbours


def anonymize_folder(
    folder: Path,
    out: Path,
    name: str,
    study: Path | None,
    force: bool,
    mirror: str | None,
    check: bool,
    topic: str,
    cameras: str | None,
    job_frames: int | None,
    options: Sequence[str],
    dry_run: bool,
) -> Archived:
    job_frames = JOB_FRAMES if job_frames is None else job_frames
    if job_frames < MIN_JOB_FRAMES:
        raise AuditError(f"--job-frames must be at least {MIN_JOB_FRAMES}.")
    folder, out = folder.resolve(), Path(os.path.abspath(out))  # noqa: PTH100  (a link stays one)
    listing = _listing(folder, out)
    named = named_cameras(listing.recordings, cameras)
    sources = [folder / own for own in listing.recordings]
    settings, method, fitted = choose(name, study, sources, topic)
    checkers = [settings.pose, *settings.searchers] if check else []
    if not dry_run:
        fetch_models([*makers(settings, method), *checkers], mirror)
    order = order_of(folder, out, settings, method, fitted, check)
    if dry_run:
        plan = Planner(order, job_frames, force, is_dry=True).plan(listing, named)
        due = dict.fromkeys(item.name for item in plan.items)
        skipped = [own for own in plan.keys if own not in due and own not in plan.failed]
        expected = estimate(order, jobs_for(order, plan.items, _batch_frames(plan, job_frames)))
        notes = list(notices(order, expected, _cores()))
        return Archived(list(due), skipped, plan.failed, listing.others, notes, estimate=expected)

    with reserved(out):
        evidence = Evidence(order.evidence)
        evidence.make_folder()
        evidence.dismissed()  # a fault in that file is told before the work
        out.mkdir(exist_ok=True)
        evidence.clear()
        (order.evidence / MANIFEST).unlink(missing_ok=True)
        plan = Planner(order, job_frames, force, is_dry=False).plan(listing, named)
        batch_frames = _batch_frames(plan, job_frames)
        expected = estimate(order, jobs_for(order, plan.items, batch_frames))
        for notice in notices(order, expected, _cores()):
            print(notice, file=sys.stderr)
        run_items(order, plan.items, batch_frames, list(options))
        for item in plan.items:
            if (failed := item.work / FAILED).exists():
                plan.failed[item.name] = failed.read_text("utf-8", "surrogateescape")
            elif item.work.exists():
                plan.failed[item.name] = "Snakemake ended without running its jobs."
        return conclude(order, plan)


def _cores() -> int:
    return len(os.sched_getaffinity(0))


def _batch_frames(plan: Plan, job_frames: int) -> int:
    """Short recordings are spread over the cores, but no job is mostly its start."""
    share = 1.1 * sum(item.frames for item in plan.items) / _cores()
    return min(max(round(share), FRAMES), job_frames)


def _listing(folder: Path, out: Path) -> Listing:
    real, evidence = out.resolve(), Path(f"{out}{layout.EVIDENCE}")
    if out.is_file() or out.name.endswith(layout.EVIDENCE):
        raise AuditError(f"{out} must be a folder for the videos, and not one of evidence.")
    if folder.is_relative_to(real) or folder.is_relative_to(evidence.resolve()):
        raise AuditError(f"{out} would hold the recordings too. Name another folder.")
    # A release is known by its evidence, and is then not taken for recordings.
    if real.is_relative_to(folder) and not evidence.is_dir() and any(real.glob("*")):
        raise AuditError(f"{out} is among the recordings. Name a new or an empty folder.")
    listing = list_recordings(folder)
    if listing.recordings == ["."]:
        raise AuditError(
            f"{folder} is one recording, so {out} must be a file that ends in "
            f"{', '.join(CONTAINERS)}."
        )
    if not listing.recordings:
        problem = next(iter(listing.unreadable.values()), "")
        others = f" It has other files, such as {listing.others[0]}." if listing.others else ""
        raise AuditError(problem or f"{folder} holds no video, bag or folder of frames.{others}")
    return listing


def is_archive(source: Path, target: Path) -> bool:
    """If one video is asked for, a folder is one recording: a bag, or its frames."""
    is_one = target.suffix.lower() in CONTAINERS and not target.is_dir()
    if is_one and source.is_dir() and not is_bag(source):
        is_frames = any(own.suffix.lower() in IMAGE_SUFFIXES for own in source.iterdir())
        if not is_frames and (found := list_recordings(source).recordings):
            raise AuditError(
                f"{source} holds recordings, such as {found[0]}, so {target} must be a folder."
            )
    return source.is_dir() and not is_one
