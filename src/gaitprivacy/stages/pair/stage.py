"""Pairs one anonymizer's frames with the originals, for displacement, coverage and utility."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from gaitprivacy.anonymizers.retarget.survey import site_name, survey
from gaitprivacy.core import layout
from gaitprivacy.core.clips import ORIGINAL, Clip
from gaitprivacy.core.progress import progress
from gaitprivacy.core.tables import Row, write_rows
from gaitprivacy.data.formats.exposure import Exposure, read_exposure
from gaitprivacy.data.formats.masks import read_masks
from gaitprivacy.data.formats.poses import Poses, read_poses
from gaitprivacy.data.formats.silhouettes import read_silhouettes
from gaitprivacy.data.pairing import Found, Pairs, exposure_of, pair_frames
from gaitprivacy.stages.pair.coverage import Coverage
from gaitprivacy.stages.pair.displacement import Shifts, measure, summarize
from gaitprivacy.stages.pair.presence import Detections, Presence
from gaitprivacy.stages.pair.resemblance import UNCHANGED_IOU, Resemblance
from gaitprivacy.stages.pair.utility import Tracking, follow, summarize_tracking

if TYPE_CHECKING:
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import PairTask

Side = TypeVar("Side", bound=Found)
MAX_ACTED = 500  # clips whose actions are compared
UNCHANGED_JOINTS = 1e-3  # body heights


def run(task: PairTask, hardware: Hardware) -> None:
    pairing = _Pairing(task)
    clips = progress(task.clips, f"pairs of {task.domain.name}", "clip")
    tables = {"coverage": [pairing.add(clip) for clip in clips]}
    if pairing.shifts:
        tables["displacement"] = summarize(pairing.shifts)
    if pairing.tracking:
        found = sum(
            r["paired_frames"] + r["dropped_outside_common_run"] for r in tables["coverage"]
        )
        tables["utility"] = summarize_tracking(pairing.tracking, found) + pairing.presence.rows()
        tables["utility"] += pairing.resemblance.rows()
        tables["differences"] = pairing.resemblance.difference_map()
    with task.output.write() as path:
        write_rows(path, tables)


class _Pairing:
    def __init__(self, task: PairTask) -> None:
        self.task, self.name = task, task.domain.name
        self.shifts: list[Shifts] = []
        self.tracking: list[Tracking] = []
        self.resemblance, self.presence = Resemblance(), Presence()
        is_posed = task.input != "silhouettes" and not task.domain.is_recorded
        self.sites = survey(task.clips, task.camera) if is_posed else {}
        self.acted = set(task.clips[:: -(-len(task.clips) // MAX_ACTED)])

    def add(self, clip: Clip) -> Row:
        coverage = Coverage(clip, self.task.common_run)
        if self.task.silhouettes:
            self._add_silhouettes(clip, coverage)
        if self.task.input != "silhouettes":
            self._add_poses(clip, coverage)
        if self.task.input == "video" and not self.task.domain.is_recorded:
            coverage.add_exposure(read_exposure(layout.exposure(self.name, clip)))
            if self.task.domain.pattern is None:
                counts = Path(layout.fallbacks(layout.video(self.name, clip)))
                coverage.row |= json.loads(counts.read_bytes())
        return coverage.finished()

    def _add_poses(self, clip: Clip, coverage: Coverage) -> None:
        if sides := self._pair(lambda name: read_poses(layout.poses(name, clip)), coverage):
            self.shifts.append(measure(*sides, self.task.min_confidence))
            unchanged = np.nan_to_num(self.shifts[-1].relative).max(1) < UNCHANGED_JOINTS
            self._add_pairs(*sides, unchanged, coverage)
            self._add_presence(clip, *sides[:2])

    def _add_presence(self, clip: Clip, original: Poses, anonymized: Poses) -> None:
        """In a video, people are found by the segmentation, which no attack on poses uses."""
        floor = self.sites[site_name(clip.camera, original.video)].floor
        if self.task.input == "video":
            paths = (layout.masks(clip, name) for name in (ORIGINAL, self.name))
            ours, theirs = (Detections.of_masks(read_masks(path)) for path in paths)
        else:
            ours, theirs = map(Detections.of_poses, (original, anonymized))
        self.presence.add_people((original, anonymized), ours, theirs, floor)
        if clip in self.acted:
            self.presence.add_actions(original, anonymized, floor)

    def _add_silhouettes(self, clip: Clip, coverage: Coverage) -> None:
        sides = self._pair(lambda name: read_silhouettes(layout.silhouettes(name, clip)), coverage)
        if sides:
            unchanged = self.resemblance.add(*sides) >= UNCHANGED_IOU
            if self.task.input == "silhouettes":
                self._add_pairs(*sides, unchanged, coverage)

    def _pair(
        self, read: Callable[[str], Side], coverage: Coverage
    ) -> tuple[Side, Side, Pairs] | None:
        """Counts both sides, and returns them with their pairs. None if there is no original."""
        anonymized = read(self.name)
        if self.task.domain.is_recorded:
            coverage.add_side("anonymized", anonymized)
            return None
        original = read(ORIGINAL)
        pairs = pair_frames(original, anonymized, self.task.common_run)
        coverage.add_sides(original, anonymized, pairs)
        return original, anonymized, pairs

    def _add_pairs(
        self, original: Found, anonymized: Found, pairs: Pairs, same: np.ndarray, coverage: Coverage
    ) -> None:
        """For what the input is made of; in a video, for the poses."""
        coverage.add_pairs(original, pairs)
        self.tracking.append(follow(original, anonymized, pairs))
        if self.task.input != "video":
            exposed = np.zeros(len(anonymized.video.times), bool)
            exposed[anonymized.frame[pairs.anonymized[same]]] = True
            unknown = Exposure([], unmeasured=pairs.problem)
            coverage.add_exposure(
                unknown if pairs.problem else exposure_of(exposed, anonymized.video.times)
            )
