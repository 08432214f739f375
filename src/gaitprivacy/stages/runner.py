"""Runs a job in this process, with a log."""

import logging
import os
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from statistics import fmean

from filelock import FileLock, Timeout

from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.hardware import Hardware, visible_gpus
from gaitprivacy.core.keys import digest, recording_key
from gaitprivacy.core.memo import remembering
from gaitprivacy.core.workspace import at_work
from gaitprivacy.study.plan.jobs import Job
from gaitprivacy.study.plan.memory import size_note, stores
from gaitprivacy.study.plan.recipes import stage_module

log = logging.getLogger("gaitprivacy")


def select_jobs(jobs: list[Job], stage: str, name: str | None) -> list[Job]:
    """The jobs of a stage, or of `all` stages; with `name`, one of them."""
    chosen = [job for job in jobs if stage in (job.stage, "all") and name in (job.name, None)]
    if not chosen:
        known = [job.name for job in jobs if job.stage == stage] or [job.stage for job in jobs]
        raise AuditError(
            f"This study has no such job. Choose from: {', '.join(dict.fromkeys(known))}."
        )
    return chosen


def run_job(job: Job, hardware: Hardware, force: bool = False) -> None:
    started = time.monotonic()
    # A job of a run that was killed may still be at work.
    with at_work(), FileLock(f"{layout.LOCKS}/{digest(job.target)}.lock"):
        _require_as_planned(job)
        for output in job.outputs if force else ():
            output.discard()
        if job.is_fresh():
            log.info("%s %s: everything is up to date", job.stage, job.name)
        else:
            _require_inputs(job)
            run_parts(job, hardware)
        _note_size(job)
        job.sign()
    seconds, usage = time.monotonic() - started, resource.getrusage(resource.RUSAGE_SELF)
    megabytes = usage.ru_maxrss / 1000
    log.info("%s %s: done in %.1f s, peak memory %d MB", job.stage, job.name, seconds, megabytes)


def run_parts(job: Job, hardware: Hardware) -> None:
    with remembering() if job.members else nullcontext():
        for part in job.parts:
            if not (part.outputs and part.is_fresh()):
                with own_gpu() if part.gpu and hardware.device != "cpu" else nullcontext():
                    import_module(stage_module(part.stage)).run(part.task, hardware)


def _note_size(job: Job) -> None:
    if stores(job, "poses", "silhouettes"):
        from pyarrow.parquet import read_metadata

        rows = fmean(read_metadata(output.path).num_rows for output in job.outputs)
        with atomic(size_note(job)) as path:
            path.write_text(str(rows))


def _require_as_planned(job: Job) -> None:
    """Or the results would be stored under the keys of other code, weights or recordings."""
    recipes = {id(part.recipe): part.recipe for part in job.parts if part.recipe}
    recordings = (Path(p).exists() and recording_key(p) == was for p, was in job.recordings.items())
    if not (all(recordings) and all(recipe.is_current() for recipe in recipes.values())):
        raise AuditError(
            "A recording, a weight file or the code has changed since this run began. Run it "
            "again; what is finished and unchanged is kept."
        )


def _require_inputs(job: Job) -> None:
    """Another job's result is left to that job, which asks for the memory and the GPU for it."""
    for need in job.needs:
        if bad := next((output for output in need.outputs if not output.is_fresh()), None):
            Path(need.target).unlink(missing_ok=True)
            raise AuditError(
                f"{bad.path} is missing, outdated or damaged. First run the job "
                f"`{need.stage} {need.name}`, as the study's next run will."
            )


@contextmanager
def own_gpu() -> Iterator[None]:
    """Keeps one of several cards for this process. Snakemake counts cards but assigns none.

    Call it before PyTorch first uses CUDA.
    """
    cards = visible_gpus()
    while len(cards) > 1:
        for card in cards:
            name = f"gaitprivacy-{os.getuid()}-gpu-{card.replace('/', '-')}.lock"
            try:
                lock = FileLock(Path(tempfile.gettempdir(), name)).acquire(blocking=False)
            except Timeout:
                continue
            with lock:
                os.environ["CUDA_VISIBLE_DEVICES"] = card
                yield
                return
        time.sleep(1)
    yield


def start_log(file: Path | None) -> None:
    """Logs to the file, which leaves the terminal to progress bars, or else to the terminal."""
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
    handler = logging.FileHandler(file, encoding="utf-8") if file else logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    logging.raiseExceptions = False  # a full disk is explained where it stops the job
