"""Runs the workflow as a user does, on a cohort small enough for tests."""

import csv
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

from gaitprivacy.core import layout
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.installation import SNAKEFILE
from gaitprivacy.stages.runner import run_job
from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan.plan import Plan
from gaitprivacy.study.plan.run import claim_folder
from helpers.builders import save_study, split

TINY_NETWORK = {
    "model": "gpgait++",
    "widths": [8, 8, 8, 8],
    "embedding": 8,
    "batch_walks": 2,
    "frames": 6,
    "iterations": 6,
    "checkpoint_every": 3,
}


def tiny_study(**changes):
    return {
        "simulate": {"people": 4, "scenes": ["nm-01", "nm-02"], "headings": [72, 90], "frames": 12},
        "pose": {"weights": "example", "imgsz": 320},
        "segmentation": {"method": "background"},
        "anonymizers": {"blur": {"method": "blur"}},
        "recognizers": {"linear": {"model": "linear"}},
        "splits": {"open": split(["01", "02"], ["03", "04"], ["nm-01"], ["nm-02"])},
    } | changes


ENGINES = tempfile.TemporaryDirectory(prefix="gaitprivacy-engines-")


@contextmanager
def shared_engines(folder):
    """Converting a detector takes longer than most of these studies, so each process does it once.

    The product still checks what it finds there, and converts again what is damaged or outdated.
    """
    own = Path(folder, layout.ENGINES)
    if not own.exists() and any(Path(ENGINES.name).iterdir()):
        shutil.copytree(ENGINES.name, own)
    yield
    for weights in own.glob("*"):
        if not (kept := Path(ENGINES.name, weights.name)).exists():
            shutil.copytree(weights, kept)


def snakemake(folder, *options, check=True, cores="2", **popen):
    """Runs `folder`/study.yaml, and returns all that was printed."""
    command = [sys.executable, "-m", "snakemake", "--configfile", Path(folder, "study.yaml")]
    command += ["--snakefile", SNAKEFILE, "--directory", folder]
    command += [*(["--cores", cores] if cores else []), *options]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **popen
    )
    assert (done.returncode == 0) == check, done.stdout
    return done.stdout


@contextmanager
def empty_figures():
    """The report's figures are made but not rendered, which takes most of a small study's time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("matplotlib.layout_engine.ConstrainedLayoutEngine.execute", lambda *_: None)
        patch.setattr("matplotlib.figure.Figure.savefig", lambda _, path, **__: path.touch())
        yield


def run_study(study, until="report", renders=False):
    """Runs it in this process and in the working directory, which is quicker than Snakemake."""
    checked = load_study([save_study(study)])
    jobs = Plan(checked).jobs
    claim_folder(checked)
    last = max(index for index, job in enumerate(jobs) if job.stage == until)
    figures = empty_figures() if until == "report" and not renders else nullcontext()
    with figures, shared_engines("."):
        for job in jobs[: last + 1]:
            run_job(job, Hardware())


def table(folder, name, **where):
    with Path(folder, f"results/tables/{name}.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if where.items() <= row.items()]


def gaitprivacy(*arguments, check=True):
    command = [sys.executable, "-m", "gaitprivacy", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode == 0) == check, done.stderr
    return done.stdout + done.stderr
