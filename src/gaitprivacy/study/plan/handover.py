"""How a run hands each job its task, so that no job plans the study again.

A job's file holds two pickles: a short ticket, which is all that a cluster node's Snakefile reads,
and then the job. The two sides may have different Pythons and environments.
"""

import pickle
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any, NamedTuple

from gaitprivacy.core import layout
from gaitprivacy.core.code_keys import PARSED, location
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.keys import digest
from gaitprivacy.study.plan.jobs import Job

NOT_STARTED = (
    "This job belongs to no run that is under way. Run the study again. A Snakefile that has an "
    "`onstart` of its own, or uses this workflow as a module, must call `start_run()` there."
)


class Ticket(NamedTuple):
    stage: str
    name: str
    key: str
    gpu: bool


class Overview(NamedTuple):
    """What the rules need to know of a study."""

    device: str
    private: bool
    trains_networks: bool
    figures: list[str]


def write_overview(overview: Overview, plug_ins: set[str]) -> None:
    """`plug_ins` are top-level packages and modules, which jobs load from where they are here."""
    files = {name: file for name in plug_ins if (file := location(name))}
    folders = {name: str(file.parents[file.stem == "__init__"]) for name, file in files.items()}
    _write("study", overview, (folders, PARSED))


def read_overview() -> Overview:
    return _read("study", 1)[0]


def write_job(job: Job) -> None:
    _write(job.target, Ticket(job.stage, job.name, job.key, job.gpu), job.alone())


def read_ticket(target: str) -> Ticket:
    return _read(target, 1)[0]


def read_job(target: str, key: str) -> Job:
    folders, parsed = _read("study", 2)[1]
    PARSED.update(parsed)
    # Their parents on the path would bring along all beside them, in place of a conda job's own.
    for name, folder in folders.items():
        if name not in sys.modules and (spec := PathFinder.find_spec(name, [folder])):
            sys.modules[name] = module_from_spec(spec)
            if spec.loader:
                spec.loader.exec_module(sys.modules[name])
    ticket, job = _read(target, 2)
    if ticket.key != key:
        raise AuditError(NOT_STARTED)
    return job


def _write(target: str, *values: object) -> None:
    with atomic(f"{layout.JOBS}/{digest(target)}") as path, path.open("wb") as file:
        for value in values:
            pickle.dump(value, file)


def _read(target: str, count: int) -> list[Any]:
    try:
        with Path(layout.JOBS, digest(target)).open("rb") as file:
            return [pickle.load(file) for _ in range(count)]
    except FileNotFoundError:
        raise AuditError(NOT_STARTED) from None
