"""One run of a study: which of its jobs are due, and what happens before the first one starts.

Until `start`, nothing is written and no host is asked, so a dry run changes nothing.
"""

import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cache, cached_property
from pathlib import Path

from gaitprivacy.core import layout
from gaitprivacy.core.cache import VideoEntry
from gaitprivacy.core.errors import raise_all
from gaitprivacy.core.lineage import record_shared_footage
from gaitprivacy.core.workspace import alone, at_work, keep_private
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.plan import handover
from gaitprivacy.study.plan.estimate import Footage, footage_of
from gaitprivacy.study.plan.jobs import Job
from gaitprivacy.study.plan.memory import data_megabytes
from gaitprivacy.study.plan.pictures import picture_megabytes
from gaitprivacy.study.plan.plan import Plan
from gaitprivacy.study.plan.selection import Selection
from gaitprivacy.study.weights.download import damaged, set_aside_damaged, unreachable

ON_PICTURES = "poses", "detect", "scan", "anonymize", "search", "expose", "look"  # stages


class Run:
    def __init__(self, study: CheckedStudy, is_asked_again: Callable[[Job], bool]) -> None:
        """`is_asked_again` tells the jobs that the user forces."""
        self.study, self.plan = study, Plan(study)
        self.selection = Selection(self.plan)
        self.is_forced: Callable[[Job], bool] = cache(
            lambda job: is_asked_again(job) or any(map(self.is_forced, job.needs))
        )
        self._is_done, self._is_damaged = cache(Job.is_done), cache(_is_damaged)
        self._damaged_downloads = cache(damaged)
        self._due: dict[str, Job] = {}  # by target
        self._held = ExitStack()
        settings = study.settings
        trains = bool(settings.splits) and any(own.gpu for own in settings.recognizers.values())
        self.overview = handover.Overview(
            settings.device, settings.private, trains, self.plan.figures
        )

    @cached_property
    def footage(self) -> Footage:
        return footage_of(self.study)

    def megabytes(self, job: Job) -> int:
        """What a job needs for the size of its data."""
        if job.stage in ON_PICTURES and self.study.settings.input == "video" and self.is_due(job):
            return picture_megabytes(self.footage.width, self.footage.height)
        return data_megabytes(job)

    def is_due(self, job: Job) -> bool:
        return job.target in self._due or self.is_forced(job) or not self._is_done(job)

    def unfinished(self) -> list[Job]:
        """Unlike what is due, this is known before Snakemake says which jobs are forced."""
        return [job for job in self.plan.jobs if not self._is_done(job)]

    def to_remake(self, job: Job) -> list[str]:
        """The files that must be made again for a job that is due, though they may exist: its own,
        and any that it reads and that are damaged."""
        if job.target in self._due:
            return []
        self._due[job.target] = job
        files = [job.target, *self._damaged_downloads(tuple(job.downloads))]
        for need in job.needs:
            if not self.is_due(need) and self._is_damaged(need):
                files += self.to_remake(need)
        return files

    def start(self, targets: Iterable[str]) -> None:
        """`targets` are those of the jobs that will run. The folder is held until `end`."""
        jobs = [self.selection.job(target) for target in targets]
        if self.study.settings.private:
            keep_private()
        # In place of Snakemake's lock, which outlives a run that was killed.
        self._held.enter_context(
            alone("run", "Another run is at work in this folder. Wait for it.")
        )
        self._held.enter_context(at_work())
        # A run that fails must not leave the last study's tables and report looking current.
        outdated = [job for job in self.plan.jobs if job.declared and not self._is_done(job)]
        for job in (*outdated, *filter(self.is_forced, jobs)):
            for output in job.outputs:
                output.discard()
        set_aside_damaged(file for job in jobs for file in job.downloads)
        # An anonymizer's weights are needed late, and their hosts come and go.
        late = [file for job in jobs if job.stage == "anonymize" for file in job.downloads]
        raise_all(unreachable(late, os.environ.get("GAITPRIVACY_MIRROR")))
        claim_folder(self.study)
        shutil.rmtree(layout.JOBS, ignore_errors=True)
        handover.write_overview(self.overview, self._plug_ins())
        for job in jobs:
            handover.write_job(job)

    def end(self) -> None:
        shutil.rmtree(layout.JOBS, ignore_errors=True)
        self._held.close()

    def _plug_ins(self) -> set[str]:
        recipes = (part.recipe for job in self.plan.jobs for part in job.parts if part.recipe)
        modules = (
            name for recipe in recipes for own in recipe.components for name in own.modules()
        )
        return {name.partition(".")[0] for name in modules} - {"gaitprivacy"}


def claim_folder(study: CheckedStudy) -> None:
    """Records what has to be known of the results before any of them is made."""
    record_shared_footage(study.clips)
    if not study.settings.simulate:
        Path(layout.OWN_STUDY).parent.mkdir(parents=True, exist_ok=True)
        Path(layout.OWN_STUDY).touch()


def _is_damaged(job: Job) -> bool:
    """Videos are too large to read while planning. The job that uses one checks it."""
    return not all(isinstance(output, VideoEntry) or output.is_fresh() for output in job.outputs)
