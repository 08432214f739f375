"""Roughly how much time and disk the work on a folder takes, by the figures for a study."""

import shutil
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from gaitprivacy.stages.archive.steps import Job, Step
from gaitprivacy.stages.archive.store import Order
from gaitprivacy.study.plan import estimate as study
from gaitprivacy.study.settings.detectors import Yolo

# The stages of a study that do the same work on a frame.
LIKE = {
    "detect": ("poses", "detect", "scan"),
    "cover": ("anonymize",),
    "draw": ("anonymize",),
    "check": ("poses", "detect", "search", "expose"),
}
OTHER_STEP = 0.1  # seconds


class Estimate(NamedTuple):
    frames: int
    seconds: float  # of processors, all together
    release: int  # bytes by which it grows
    scratch: int  # bytes beside those, while the longest recording is joined


def cost(order: Order, step: Step) -> float:
    """In processor seconds."""
    footage, settings = study.Footage(*step.item.size, step.frames), order.settings
    models = [own for own in (settings.pose, settings.segmentation) if isinstance(own, Yolo)]
    # What paints runs no detector here, where the empty scene is searched once for a camera.
    network = fmean([footage.seconds_of(own) for own in models] or [0]) * (
        step.stage in ("detect", "check")
    )
    rates = (study.FRAME[stage] for stage in LIKE.get(step.stage, ()))
    frame = sum(n * network + by_size * footage.megapixels + rest for n, by_size, rest in rates)
    return frame * step.frames or OTHER_STEP


def estimate(order: Order, jobs: list[Job]) -> Estimate:
    steps = [step for job in jobs for step in job.steps]
    items = [step.item for step in steps if step.stage == "publish"]
    fixed, by_size = study.VIDEO_BYTES
    sizes = [
        round(own.frames * (fixed + by_size * own.size[0] * own.size[1] / 1e6))
        for own in items
        if not own.is_made
    ]
    starts = sum(study.NETWORK_START if job.has_network(order) else study.START for job in jobs)
    seconds = starts + sum(cost(order, step) for step in steps)
    return Estimate(sum(own.frames for own in items), seconds, sum(sizes), max(sizes, default=0))


def notices(order: Order, expected: Estimate, cores: int) -> Iterator[str]:
    if not expected.frames:
        return
    needed = expected.release + expected.scratch
    said = (
        f"The {expected.frames:,} frames that are due take roughly "
        f"{study.duration(expected.seconds / cores)} on this machine's cores, without a GPU, and "
        f"{study.amount(needed)} of disk."
    )
    is_timed = order.method.method in study.TIMED
    yield said if is_timed else f"{said} That time leaves out the method {order.method.method}."
    place = next(own for own in (order.out, *order.out.parents) if own.exists())
    if (free := shutil.disk_usage(place).free) < study.SPARE * needed:
        yield f"The disk may be too small: only {study.amount(free)} are free."
