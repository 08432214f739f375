"""Runs one job. A recording that fails is set aside with the reason, and the others go on."""

import errno
import logging
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.stages.archive import checking, making, pieces, places
from gaitprivacy.stages.archive.estimate import cost
from gaitprivacy.stages.archive.steps import Job, Step
from gaitprivacy.stages.archive.store import Item, Order, load, state_of
from gaitprivacy.stages.archive.tools import Tools
from gaitprivacy.stages.runner import own_gpu

log = logging.getLogger(__name__)

CODE: dict[str, Callable[[Tools, Item, int], None]] = {
    "detect": pieces.detect,
    "cover": making.cover,
    "sample": places.sample,
    "describe": making.describe,
    "draw": making.draw,
    "join": making.join,
    "check": checking.check,
    "publish": checking.publish,
}
READS = {"cover": 2, "check": 6}  # how often a step goes through its frames, if more than once
FAILED, STARTED = "failed", ".started"


def run_job(run: Path, number: int, hardware: Hardware) -> None:
    order, job = load(run / "order"), load(run / "jobs" / str(number))
    with own_gpu() if hardware.device != "cpu" else nullcontext():
        work(order, job, hardware, run / "progress" / str(number))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    log.info("done in %.1f processor seconds, peak memory %d MB", time.process_time(), megabytes)


def work(order: Order, job: Job, hardware: Hardware, progress: Path) -> None:
    if not all(own.is_current() for own in (order.making, order.checking) if own):
        raise AuditError("A weight file or the code has changed since this run began.")
    meter = _Meter(order, progress)
    tools = Tools(order, hardware, meter.tick)
    if job.rule == "survey":
        places.survey(tools, [step.item for step in job.steps if _is_due(step)])
        return
    for step in job.steps:
        started = time.process_time()
        with meter.during(step):
            if _is_due(step):
                _attempt(tools, step)
        seconds = time.process_time() - started
        log.info("%s %a, piece %d: %.1f s", step.stage, step.item.name, step.piece, seconds)


def _is_due(step: Step) -> bool:
    """A recording whose folder is gone is in the release."""
    work = step.item.work
    return work.exists() and not (work / FAILED).exists() and not step.is_done()


def _attempt(tools: Tools, step: Step) -> None:
    item, file = step.item, step.item.file(step.stage, step.piece)
    # A job of a run that was killed may still be at work.
    with FileLock(file.with_suffix(".lock")):
        if not _is_due(step):
            return
        # It outlasts a process that dies, and tells which recording that was working on.
        (started := file.with_suffix(STARTED)).touch()
        try:
            if state_of(tools.order.folder / item.name) != item.state:
                raise AuditError("It has changed since this run began. Run it again.")
            CODE[step.stage](tools, item, step.piece)
        except Exception as error:
            log.exception("%a failed", item.name)
            why = reason(error)
            item.work.mkdir(exist_ok=True)
            (item.work / FAILED).write_text(why, "utf-8", "surrogateescape")
        finally:
            started.unlink(missing_ok=True)


def reason(error: Exception) -> str:
    """Why a recording failed. An error that is no fault of the recording's is raised again."""
    is_disk_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if is_disk_full or isinstance(error, MemoryError):
        raise error
    return str(error) if isinstance(error, AuditError) else f"{type(error).__name__}: {error}"


class _Meter:
    """Tells the run how much of this job is done, and ends the job if that run is gone."""

    def __init__(self, order: Order, file: Path) -> None:
        self.order, self.file, self.told = order, file, time.monotonic()
        self.done, self.cost, self.read, self.reads = 0.0, 0.0, 0, 1

    @contextmanager
    def during(self, step: Step) -> Iterator[None]:
        self.cost, self.read = cost(self.order, step), 0
        self.reads = READS.get(step.stage, 1) * step.frames
        yield
        self.done, self.cost = self.done + self.cost, 0
        self._tell()

    def tick(self) -> None:
        self.read += 1
        if time.monotonic() - self.told > 1:
            self._tell()

    def _tell(self) -> None:
        self.told = time.monotonic()
        try:
            self.file.write_text(str(self.done + self.cost * min(self.read / self.reads, 1)))
        except FileNotFoundError:
            sys.exit("The run that this job belongs to has ended.")
