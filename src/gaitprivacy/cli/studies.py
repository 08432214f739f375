"""The commands that work on a study's stages, results and models."""

import atexit
import json
import os
import sys
from pathlib import Path
from threading import Event
from typing import Annotated

import typer
from typer import Argument, Option

from gaitprivacy.cli.options import Log, Mirror
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Device, Hardware, gpu_problem

app = typer.Typer()


@app.command()
def stage(
    name: Annotated[str, Argument(help="A stage, such as poses or train; or all, in order.")],
    study: Annotated[list[Path], Option(help="The study. Later files override earlier ones.")],
    job: Annotated[str | None, Argument(help="One job of the stage, such as original/0.")] = None,
    config: Annotated[str, Option(help="Settings that override the study's, as JSON.")] = "{}",
    threads: Annotated[int, Option(min=1)] = 1,
    device: Annotated[Device | None, Option(help="Instead of the study's `device`.")] = None,
    force: Annotated[bool, Option("--force", help="Also redo what is up to date.")] = False,
    log: Log = None,
) -> None:
    """Run a stage of a study by hand, without Snakemake."""
    from gaitprivacy.core.workspace import at_work, keep_private
    from gaitprivacy.stages.runner import run_job, select_jobs, start_log
    from gaitprivacy.study.load import load_study
    from gaitprivacy.study.notices import notices
    from gaitprivacy.study.plan.plan import Plan
    from gaitprivacy.study.plan.run import claim_folder

    checked = load_study(study, json.loads(config))
    if checked.settings.private:
        keep_private()
    start_log(log)
    for notice in notices(checked):
        print(notice, file=sys.stderr)
    with at_work():
        jobs = select_jobs(Plan(checked).jobs, name, job)
        claim_folder(checked)
        for chosen in jobs:
            run_job(chosen, Hardware(threads, device or checked.settings.device), force)


@app.command(hidden=True)
def job(target: str, key: str, threads: int = 1, device: Device = "cpu", log: Log = None) -> None:
    """Run a job that the workflow has planned."""
    done = Event()
    atexit.register(_leave_if, done)  # before the libraries register theirs, so that it runs last
    from gaitprivacy.core.workspace import keep_private
    from gaitprivacy.stages.runner import run_job, start_log
    from gaitprivacy.study.plan.handover import read_job, read_overview

    if read_overview().private:
        keep_private()
    start_log(log)
    run_job(read_job(target, key), Hardware(threads, device))
    done.set()


def _leave_if(done: Event) -> None:
    """Python would take another second to take PyTorch's objects apart."""
    if done.is_set():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


@app.command()
def doctor(
    study: Annotated[Path | None, Option(help="Also check the weights that it needs.")] = None,
    device: Annotated[Device | None, Option(help="Instead of the study's `device`.")] = None,
    mirror: Mirror = None,
) -> None:
    """Check this machine: versions, weights, codecs, the GPU, and a few steps of each network."""
    from gaitprivacy.stages.doctor.checks import examine

    failed = []
    for name, passed, text in examine(study, device, mirror):
        print(f"{'ok' if passed else 'FAILED':<7}{name:<12}{text}", flush=True)
        failed += [] if passed else [name]
    if failed:
        raise AuditError(f"These checks failed: {', '.join(failed)}.")


@app.command(hidden=True)
def try_gpu() -> None:
    """Print why PyTorch cannot use the GPU, or nothing."""
    print(gpu_problem())


@app.command()
def forget(
    subject: Annotated[str | None, Argument(help="As in the sheet.")] = None,
    everyone: Annotated[bool, Option("--all", help="Everyone, instead of one subject.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", "-n", help="List it, and delete nothing.")
    ] = False,
) -> None:
    """Delete all that was derived from a participant in this folder, but not their recordings."""
    from gaitprivacy.cli.forget import foreign_results, forget_subject

    if everyone == (subject is not None):
        raise AuditError("Name one subject, or give --all.")
    for path in forget_subject(subject, dry_run):
        print("Would delete" if dry_run else "Deleted", path)
    for path in foreign_results():
        print(f"Left {path}, which gaitprivacy did not write. Check whose data it holds.")
    advice = "" if everyone else f" Take {subject} out of the sheet and the splits."
    print(f"The recordings, and whatever you exported or anonymized, are yours to delete.{advice}")


@app.command()
def export(study: Path, folder: Path) -> None:
    """Write a finished study's poses and silhouettes as FastPoseGait and OpenGait read them."""
    from gaitprivacy.cli.export import export_study

    export_study(study, folder)


@app.command()
def download(
    weights: Annotated[Path, Argument(help="Such as resources/weights/yolo11m-pose.pt.")],
    mirror: Mirror = None,
    log: Log = None,
) -> None:
    """Download published weights."""
    from gaitprivacy.stages.runner import start_log
    from gaitprivacy.study.weights.download import fetch_weights

    start_log(log)
    fetch_weights(weights, mirror)


@app.command(hidden=True)
def train_prior(output: Path, log: Log = None) -> None:
    """Train GaitProtector's compact prior on simulated walkers."""
    from gaitprivacy.anonymizers.gaitprotector.compact_prior import train_prior
    from gaitprivacy.stages.runner import start_log

    start_log(log)
    train_prior(output, None, Hardware())


@app.command(hidden=True)
def train_example_model(output: Path, log: Log = None) -> None:
    """Train the example's pose model on simulated walkers."""
    from gaitprivacy.simulate.example_model import train
    from gaitprivacy.stages.runner import start_log

    start_log(log)
    train(output)
