"""The `gaitprivacy` command. Commands import what they need, so that help appears at once."""

import json
import logging
import os
import shutil
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from gaitprivacy import api
from gaitprivacy.core.errors import AuditError, explained
from gaitprivacy.core.hardware import Device, Hardware
from gaitprivacy.core.launcher import require_room, snakemake_command
from gaitprivacy.core.version import VERSION

if TYPE_CHECKING:
    from gaitprivacy.stages.verify.evidence import Verification

MAX_FINDINGS, MAX_TIMES = 10, 4  # that are printed; the page has them all

app = typer.Typer(
    help="Tells whether people in anonymized video can still be recognized by their walk.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Log = Annotated[Path | None, Option(help="Log to this file instead of the terminal.")]

Mirror = Annotated[
    str | None, Option(envvar="GAITPRIVACY_MIRROR", help="An address that serves weights by name.")
]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"gaitprivacy {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Declares the options that come before a command."""


@app.command()
def init(folder: Path) -> None:
    """Write a commented study to start from, and an empty sheet."""
    from gaitprivacy.core.installation import TEMPLATES

    if (folder / "study.yaml").exists():
        raise AuditError(f"{folder / 'study.yaml'} already exists. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("study.yaml", "walks.csv"):
        if not (folder / name).exists():
            shutil.copyfile(TEMPLATES / name, folder / name)
    print(f"In {folder}, fill in walks.csv and study.yaml. Then: gaitprivacy run study.yaml")


@app.command(context_settings={"ignore_unknown_options": True})
def run(
    arguments: Annotated[list[str] | None, Argument(metavar="[STUDY] [SNAKEMAKE OPTIONS]")] = None,
) -> None:
    """Run a study or a preset in the current folder; without one, the example."""
    require_room(Path())
    # As `api.run`, but in place of this process, so that signals reach Snakemake itself.
    os.execv(sys.executable, snakemake_command(arguments or []))


@app.command()
def anonymize(
    source: Annotated[Path, Argument(metavar="IN", help="A video, or a folder of frames.")],
    target: Annotated[Path, Argument(metavar="OUT", help="An .mp4, .mov or .mkv file.")],
    method: Annotated[str, Option(help="A method, or one of the study's anonymizers.")],
    study: Annotated[Path | None, Option(help="Gives the models and their settings.")] = None,
    force: Annotated[bool, Option("--force", help="Replace OUT if it exists.")] = False,
    check: Annotated[bool, Option(help="Check OUT as verify does, into OUT.evidence.")] = True,
    mirror: Mirror = None,
) -> None:
    """Anonymize everyone in one video. The exit status is 3 if a frame is exposed or unjudged."""
    try:
        done = api.anonymize(
            source, target, method, study=study, force=force, mirror=mirror, check=check
        )
    except api.ExposureError as error:
        done = error.result
    print(f"{target}: {done['frames']} frames.")
    for reason, spans in done.doubts.items():
        print(f"In doubt ({reason}): {', '.join(_first(spans, MAX_TIMES))}")
    if done.verification is None:
        print("It is not checked. Run `gaitprivacy verify` before you hand it on.")
    else:
        _conclude(done.verification)


@app.command()
def verify(
    original: Annotated[Path, Argument(help="A video, or a folder of videos or of frames.")],
    delivered: Annotated[Path, Argument(help="The same, anonymized.")],
    out: Annotated[Path, Option(metavar="DIR", help="For exposure.csv and review.html.")],
    study: Annotated[Path | None, Option(help="Gives the detectors and their settings.")] = None,
    covers: Annotated[Literal["body", "face"], Option(help="What must not show.")] = "body",
    mirror: Mirror = None,
) -> None:
    """Look for people left visible. The exit status is 3 if a frame is exposed or unjudged."""
    _conclude(api.verify(original, delivered, out, study=study, covers=covers, mirror=mirror))


def _conclude(found: "Verification") -> None:
    for line in _first(found.findings, MAX_FINDINGS):
        print(line)
    frames = sum(row["frames"] for row in found.videos)
    print(f"Frames: {frames}. Exposed: {found.exposed_frames}. Unjudged: {found.unjudged_frames}.")
    print(f"Look at {found.review}, and keep it private.")
    if not found.passed:
        raise typer.Exit(3)


def _first(items: Sequence[object], most: int) -> list[str]:
    rest = len(items) - most
    return [*map(str, items[:most]), *([f"and {rest} more"] if rest > 0 else [])]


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
    from gaitprivacy.core.workspace import keep_private
    from gaitprivacy.stages.runner import run_job, start_log
    from gaitprivacy.study.plan.handover import read_job, read_overview

    if read_overview().private:
        keep_private()
    start_log(log)
    run_job(read_job(target, key), Hardware(threads, device))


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


@app.command()
def kth(
    folder: Annotated[Path, Argument(help="Files already here are used.")] = Path("resources/kth"),
) -> None:
    """Download the KTH walking videos (non-commercial use only) and write their sheet."""
    from gaitprivacy.cli.datasets.kth import prepare_kth

    print(prepare_kth(folder))


@app.command()
def casia_c(
    source: Annotated[Path, Argument(help="The unpacked silhouettes.")],
    folder: Annotated[Path, Argument(help="For the sheet.")] = Path("resources/casia-c"),
) -> None:
    """Write the sheet of your copy of CASIA-C."""
    from gaitprivacy.cli.datasets.casia_c import prepare_casia_c

    print(prepare_casia_c(source, folder))


@app.command()
def scoliosis1k(
    source: Annotated[Path, Argument(help="The tree of pickles.")],
    folder: Annotated[Path, Argument(help="For the sheet.")] = Path("resources/scoliosis1k"),
) -> None:
    """Write the sheet of your copy of Scoliosis1K."""
    from gaitprivacy.cli.datasets.scoliosis1k import prepare_scoliosis1k

    print(prepare_scoliosis1k(source, folder))


@app.command()
def gist(
    source: Annotated[Path, Argument(help="The unpacked Kinect skeletons.")],
    folder: Annotated[Path, Argument(help="For the results.")] = Path("resources/gist"),
) -> None:
    """Turn your copy of the GIST pathological gaits into poses and silhouettes, with sheets."""
    from gaitprivacy.cli.datasets.gist import convert_gist

    convert_gist(source, folder)
    print(f"The sheets are in {folder}.")


@app.command()
def kinect(
    source: Annotated[Path, Argument(help="Your copy of github.com/Vortander/KinectGait.")],
    folder: Annotated[Path, Argument(help="For the results.")] = Path("resources/kinect"),
) -> None:
    """Turn your copy of KinectGait into poses of walks from door to door, with their sheet."""
    from gaitprivacy.cli.datasets.kinect import convert_kinect

    print(f"The sheet is {convert_kinect(source, folder)}.")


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


def main() -> None:
    log = logging.getLogger("gaitprivacy")
    # So that a cancelled job ends its children and deletes its scratch files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="gaitprivacy")
    except Exception as error:
        expected = explained(error)
        if any(isinstance(handler, logging.FileHandler) for handler in log.handlers):
            log.error("%s", expected or error, exc_info=not expected)
        if not expected:
            raise
        sys.exit(f"error: {expected}")
