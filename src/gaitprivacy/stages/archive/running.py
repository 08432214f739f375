"""Hands the jobs to Snakemake, and shows how far they are."""

import json
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from tqdm import tqdm

from gaitprivacy.core import installation
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import visible_gpus
from gaitprivacy.core.launcher import end_with_parent, require_room, snakemake_command
from gaitprivacy.core.progress import LOG_EVERY_SECONDS
from gaitprivacy.stages.archive.estimate import cost
from gaitprivacy.stages.archive.steps import STAGES, Job, due_steps, pack
from gaitprivacy.stages.archive.store import Item, Order, save
from gaitprivacy.stages.archive.worker import FAILED, STARTED

SNAKEFILE = installation.ROOT / "workflow/archive.smk"
BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"
DIED = "Its job died, perhaps for want of memory or time. See {}."


def run_items(order: Order, items: list[Item], batch_frames: int, options: list[str]) -> None:
    """Afterwards, each is in the release, or has the reason why not in its folder."""
    shutil.rmtree(order.evidence / "logs", ignore_errors=True)
    while items := [own for own in items if own.work.exists() and not (own.work / FAILED).exists()]:
        jobs = pack(order, [due_steps(order, item) for item in items], batch_frames)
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
    total = sum(cost(step) for job in jobs for step in job.steps)
    with (
        (logs / "snakemake.log").open("a") as log,
        subprocess.Popen(
            snakemake_command([*own, *options], SNAKEFILE),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            preexec_fn=partial(end_with_parent, signal.SIGINT),
        ) as child,
    ):
        try:
            _watch(child, run / "progress", total)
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
    settings, method, listed = order.settings, order.method, []
    detects = {"detect", "survey", "check"} if settings.pose.gpu else set()
    for number, job in enumerate(jobs):
        save(run / "jobs" / str(number), job)
        stages = {step.stage for step in job.steps}
        has_network = bool(stages & detects) or (method.gpu and "cover" in stages)
        listed.append({"rule": job.rule, "needs": job.needs, "network": has_network})
    launch = sys.executable, installation.ROOT / "workflow/launch.py", installation.PACKAGE
    # The study's paths and plug-ins are found from where the command was given.
    command = f"cd {shlex.quote(str(Path.cwd()))} && "
    command += shlex.join([*map(str, launch), "archive-job", str(run)])
    plan = {
        "command": command,
        "device": settings.device,
        "jobs": listed,
        "rules": ["batch", *STAGES],
    }
    (run / "jobs.json").write_text(json.dumps(plan | {"gpus": len(visible_gpus())}))


def _watch(child: subprocess.Popen[bytes], progress: Path, total: float) -> None:
    """A bar on a terminal, and elsewhere a line now and then."""
    done: dict[Path, float] = {}
    started = told = time.monotonic()
    bar = tqdm(total=total, desc="anonymizing", bar_format=BAR, smoothing=0, disable=None)
    with bar:
        while child.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                child.wait(1 + len(done) / 1000)
            for file in progress.iterdir():
                with suppress(ValueError):  # it is being written
                    done[file] = float(file.read_text())
            amount, now = min(sum(done.values()), total), time.monotonic()
            bar.update(amount - bar.n)
            if bar.disable and now - told > LOG_EVERY_SECONDS:
                line = BAR.replace("|{bar}|", ",")
                told = now
                print(
                    tqdm.format_meter(
                        amount, total, now - started, None, "anonymizing", bar_format=line
                    ),
                    file=sys.stderr,
                )


def _last_words(logs: Path) -> str:
    """Those of a job that failed, or else Snakemake's."""
    lines = {
        file: deque(file.read_text(errors="replace").splitlines(), 20)
        for file in sorted(logs.glob("*.log"))
    }
    errors = {own[-1] for own in lines.values() if own and own[-1].startswith("error: ")}
    said = "\n".join(sorted(errors) or lines[logs / "snakemake.log"])
    return f"The run failed, and what is finished is kept. From {logs}:\n{said}"
