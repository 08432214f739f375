"""Pairs one anonymizer's frames with the originals, for the displacement and coverage tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gaitprivacy import layout
from gaitprivacy.clips import ORIGINAL
from gaitprivacy.formats.exposure import read_exposure
from gaitprivacy.formats.poses import read_poses
from gaitprivacy.pair.coverage import count_alone, count_frames
from gaitprivacy.pair.displacement import measure, summarize
from gaitprivacy.pairing import pair_frames
from gaitprivacy.progress import progress
from gaitprivacy.tables import write_rows

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import PairTask


def run(task: PairTask, hardware: Hardware) -> None:
    name, shifts, coverage = task.domain.name, [], []
    for clip in progress(task.clips, f"pairs of {name}", "clip"):
        ids = {"subject": clip.subject, "scene": clip.scene, "sequence": clip.sequence}
        anonymized = read_poses(layout.poses(name, clip))
        if task.domain.is_recorded:
            coverage.append(ids | count_alone(anonymized))
            continue
        original = read_poses(layout.poses(ORIGINAL, clip))
        pairs = pair_frames(original, anonymized, task.common_run)
        shifts.append(measure(original, anonymized, pairs, task.min_confidence))
        exposure = read_exposure(layout.exposure(name, clip))
        coverage.append(ids | count_frames(original, anonymized, pairs, exposure, task.common_run))
    with task.output.write() as path:
        write_rows(
            path, {"displacement": summarize(shifts) if shifts else [], "coverage": coverage}
        )
