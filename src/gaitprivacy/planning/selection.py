"""Finds the jobs that a user's targets stand for."""

import os
from collections.abc import Iterable

from gaitprivacy.cache import Job


def receipts_for(targets: Iterable[str], jobs: list[Job]) -> frozenset[str]:
    """Replaces each stage name and result file with the receipts of its jobs."""
    receipts = set()
    for target in targets:
        path = os.path.relpath(target)
        makers = [
            job.receipt
            for job in jobs
            if job.stage == target or any(output.path == path for output in job.outputs)
        ]
        receipts.update(makers or [target])
    return frozenset(receipts)


def downstream(start: list[Job], jobs: list[Job]) -> list[Job]:
    """The jobs in `start`, and all that depend on them. `jobs` are in an order that can run."""
    found = set(start)
    for job in jobs if start else ():
        if not found.isdisjoint(job.needs):
            found.add(job)
    return [job for job in jobs if job in found]
