"""Finds the jobs that a user's targets stand for."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from gaitprivacy.core import layout
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.schema import suggest
from gaitprivacy.study.plan.clip_jobs import PerClip
from gaitprivacy.study.plan.domain_jobs import Kind
from gaitprivacy.study.plan.jobs import Job
from gaitprivacy.study.plan.plan import Plan

FROM_VIDEO: dict[str, Kind] = {
    layout.POSES: "poses",
    layout.MASKS: "masks",
    layout.SILHOUETTES: "silhouettes",
}


class Selection:
    """Jobs for one subject or one clip are planned only when they are asked for."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.domains = plan, plan.domains
        self._steps = list(self.domains.made)  # of the whole study
        self._jobs = {job.target: job for job in plan.jobs}

    def named_targets(self) -> dict[str, Callable[[], list[Job]]]:
        stages = dict.fromkeys(job.stage for job in self.plan.jobs)
        targets: dict[str, Callable[[], list[Job]]]
        targets = {f"all_{stage}": partial(self._of_stage, stage) for stage in stages}
        for name in self.plan.study.settings.anonymizers:
            targets[f"anonymizer_{name}"] = partial(self._of_anonymizer, name)
        for name in self._subjects:
            targets[f"subject_{name}"] = partial(self._of_subject, name)
        return targets

    def job(self, target: str) -> Job:
        """The job that makes a receipt, the first of some tables, the report or a clip's file."""
        if target not in self._jobs:
            self._remember(self._of_clip(target))
        return self._jobs[target]

    def _of_stage(self, stage: str) -> list[Job]:
        return [job for job in self.plan.jobs if job.stage == stage]

    def _of_anonymizer(self, name: str) -> list[Job]:
        own = {self.plan.pairs[name], self.plan.sheets[name]}
        return [job for job in self.plan.jobs if own.intersection(job.parts)]

    def _of_subject(self, name: str) -> list[Job]:
        clips = self._subjects[name]
        jobs = [self.domains.only(made, clips, f"subject-{name}") for made in self._steps]
        return list(map(self._remember, jobs))

    def _of_clip(self, target: str) -> Job:
        *place, subject, scene, sequence = Path(target).with_suffix("").parts
        if not (clip := self._clips.get(name := f"{subject}/{scene}/{sequence}")):
            raise AuditError(f"The study has no clip {name}. {suggest(name, self._clips)}")
        if not (made := self._maker(target, clip, "/".join(place[:2]), place[-1])):
            raise AuditError(
                f"The study does not make {target}. Its input is {self.domains.input}, its domains "
                f"are {', '.join(self.domains.domains)}, and what it is given is not copied."
            )
        return self.domains.only(made, [clip], name, declared=True)

    def _maker(self, target: str, clip: Clip, folder: str, domain: str) -> PerClip | None:
        known = self.domains.input == "video" and domain in self.domains.domains
        if known and folder in FROM_VIDEO:  # even if no recognizer sees them
            self.domains.get(FROM_VIDEO[folder], domain)
        return next((m for m in self.domains.made if m.step and m.step.path(clip) == target), None)

    def _remember(self, job: Job) -> Job:
        if job.target not in self._jobs:
            self._jobs[job.target] = job
            for need in job.needs:
                self._remember(need)
        return job

    @cached_property
    def _clips(self) -> dict[str, Clip]:
        return {clip.id: clip for clip in self.plan.study.clips}

    @cached_property
    def _subjects(self) -> dict[str, list[Clip]]:
        clips = defaultdict(list)
        for clip in self.plan.study.clips:
            clips[clip.subject].append(clip)
        return clips
