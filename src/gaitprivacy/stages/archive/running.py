"""Hands the jobs to Snakemake, and shows how far they are."""

import json
import shutil
import signal
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp

from tqdm import tqdm

from gaitprivacy.core import installation
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import why_the_cpu
from gaitprivacy.core.launcher import end_with_parent, require_room, snakemake_command
from gaitprivacy.core.progress import LOG_EVERY_SECONDS
from gaitprivacy.stages.archive.estimate import cost
from gaitprivacy.stages.archive.steps import STAGES, Job, jobs_for
from gaitprivacy.stages.archive.store import Item, Order, save
from gaitprivacy.stages.archive.worker import FAILED, STARTED
from gaitprivacy.study.plan.pictures import picture_megabytes

SNAKEFILE = installation.ROOT / "workflow/archive.smk"
BAR = "anonymizing: {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"
LINE = BAR.replace("|{bar}|", ",")
FIRST_SECONDS = 30  # of work
DIED = "Its job died, perhaps for want of memory or time. See {}."


def run_items(order: Order, items: list[Item], batch_frames: int, options: list[str]) -> None:
    """Afterwards, each is in the release, or has the reason why not in its folder."""
    shutil.rmtree(order.evidence / "logs", ignore_errors=True)
    while items := [own for own in items if own.work.exists() and not (own.work / FAILED).exists()]:
        jobs = jobs_for(order, items, batch_frames)
        if _run_jobs(order, jobs, options):
            return
        # A process that dies takes its batch along, and holds up the survey of all the others.
        fatal = [item for item in items if any(item.work.glob(f"*{STARTED}"))]
        if not fatal:
            raise AuditError(_last_words(order.evidence / "logs"))
        for item in fatal:
            (item.work / FAILED).write_text(DIED.format(order.evidence / "logs"))


def _run_jobs(order: Order, jobs: list[Job], options: list[str]) -> bool:
    runs, logs = order.evidence / "runs", order.evidence / "logs"
    shutil.rmtree(runs, ignore_errors=True)  # which ends the jobs of a run that was killed
    for folder in (runs, logs):
        folder.mkdir(exist_ok=True)
    run = Path(mkdtemp(dir=runs))
    _hand_over(order, jobs, run)
    require_room(run)
    own = ["--keep-going", "--nolock", "--directory", str(run)]
    total = sum(cost(order, step) for job in jobs for step in job.steps)
    with (
        (logs / "snakemake.log").open("a") as log,
        subprocess.Popen(
            snakemake_command([*own, *_from_anywhere(options)], SNAKEFILE),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            preexec_fn=end_with_parent,
        ) as child,
    ):
        try:
            _watch(child, run / "progress", total, logs / "snakemake.log")
        except BaseException:
            shutil.rmtree(run / "progress", ignore_errors=True)  # jobs stop when they miss it
            child.send_signal(signal.SIGINT)
            child.wait()
            raise
    shutil.rmtree(runs, ignore_errors=True)
    return child.returncode == 0


def _hand_over(order: Order, jobs: list[Job], run: Path) -> None:
    """The workflow reads `jobs.json`, and each job its own file."""
    (run / "progress").mkdir()
    (run / "logs").symlink_to(order.evidence / "logs")
    save(run / "order", order)
    for number, job in enumerate(jobs):
        save(run / "jobs" / str(number), job)
    listed = [
        {
            "rule": job.rule,
            "needs": job.needs,
            "network": job.has_network(order),
            "picture_megabytes": max(picture_megabytes(*own.item.size) for own in job.steps),
        }
        for job in jobs
    ]
    plan: dict[str, object] = {
        "run": str(run),
        "origin": str(Path.cwd()),
        "device": order.settings.device,
    }
    plan |= {"rules": ["batch", *STAGES], "jobs": listed}
    (run / "jobs.json").write_text(json.dumps(plan))


def _from_anywhere(options: list[str]) -> list[str]:
    """Snakemake works in another directory, from where it reads the profile again."""
    return [
        str(Path(own).absolute()) if before == "--profile" and Path(own).exists() else own
        for before, own in pairwise(["", *options])
    ]


def _watch(child: subprocess.Popen[bytes], progress: Path, total: float, log: Path) -> None:
    """A bar on a terminal, and elsewhere a line now and then."""
    done: dict[Path, float] = {}
    started = told = time.monotonic()
    bar = tqdm(total=total, bar_format=BAR, smoothing=0, disable=None)
    with bar:
        while child.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                child.wait(1 + len(done) / 1000)
            files = list(progress.iterdir())
            if files and not done:  # the one thing in the log that the user must know now
                for line in log.read_text(errors="replace").splitlines():
                    if line.startswith(why_the_cpu("")):
                        bar.write(line, sys.stderr)
            for file in files:
                with suppress(ValueError):  # it is being written
                    done[file] = float(file.read_text())
            amount, now = min(sum(done.values()), total), time.monotonic()
            # The first frames are mostly the start of a job, and would promise weeks.
            amount = amount if amount > min(FIRST_SECONDS, total / 20) else 0
            bar.update(amount - bar.n)
            if bar.disable and now - told > LOG_EVERY_SECONDS:
                told = now
                line = tqdm.format_meter(amount, total, now - started, bar_format=LINE)
                print(line, file=sys.stderr)


def _last_words(logs: Path) -> str:
    """Those of a job that failed, or else Snakemake's."""
    lines = {
        file: deque(file.read_text(errors="replace").splitlines(), 20)
        for file in sorted(logs.glob("*.log"))
    }
    errors = {own[-1] for own in lines.values() if own and own[-1].startswith("error: ")}
    said = "\n".join(sorted(errors) or lines[logs / "snakemake.log"])
    return f"The run failed, and what is finished is kept. From {logs}:\n{said}"
