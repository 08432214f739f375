"""Jobs whose results are cached clip by clip, and which work on batches of clips."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby

from gaitprivacy.core.cache import Entry
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.domains import Domain
from gaitprivacy.core.keys import digest
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.plan.jobs import Job
from gaitprivacy.study.plan.recipes import Recipe
from gaitprivacy.study.settings.base import Component

SLOW_BATCH = 30  # clips, so that even a small study keeps all cores busy


@dataclass(frozen=True)
class PerClip:
    """One file for each clip of the study: their keys by clip id, and the jobs by subject."""

    keys: dict[str, str]
    jobs: dict[str, Job]
    step: "Step | None" = None  # that makes them
    check: Callable[[list[Clip]], Job] | None = None  # tries some of them, if a user supplied them

    def jobs_for(self, clips: list[Clip]) -> list[Job]:
        subjects = dict.fromkeys(clip.subject for clip in clips)
        return list(dict.fromkeys(self.jobs[name] for name in subjects if name in self.jobs))

    def key_for(self, clips: list[Clip]) -> str:
        return digest(*(part for clip in clips for part in (clip.id, self.keys[clip.id])))


@dataclass(frozen=True)
class Step:
    """What one stage does to one domain."""

    stage: str
    domain: str
    path: Callable[[Clip], str]
    task: Callable[[list[tuple[Clip, Entry]]], object]
    inputs: list[PerClip]
    components: tuple[Component, ...] = ()
    settings: str = ""  # the key of all else
    needs: tuple[Job, ...] = ()  # beyond the inputs of a batch's own clips
    entry: type[Entry] = Entry
    variant: str = ""  # starts its jobs' names, where a stage has several steps for a domain
    is_slow: bool = False  # it takes seconds for each clip, on one core


class ClipJobs:
    def __init__(self, study: CheckedStudy) -> None:
        self.clips, self._batch_size = study.clips, study.settings.clips_per_job
        self.subsets: dict[str, list[Clip]] = {}  # of the domains that not every clip is made in
        self.recipe = cache(partial(Recipe.of, pins=study.pins))
        self.jobs: list[Job] = []
        self.made: list[PerClip] = []
        self.states: dict[Domain, dict[str, str]] = {}  # of supplied files, by clip id
        self._partial: dict[tuple[str, str], Job] = {}

    def clips_of(self, domain: str) -> list[Clip]:
        """Those that a whole study makes. Any other can still be asked for."""
        return self.subsets.get(domain, self.clips)

    def add(self, step: Step) -> PerClip:
        common = digest(self.recipe(step.stage, *step.components).key, step.settings)
        columns = [item.keys for item in step.inputs]
        keys = {clip.id: digest(common, *[own[clip.id] for own in columns]) for clip in self.clips}
        self.made.append(made := PerClip(keys, {}, step))
        size = min(self._batch_size, SLOW_BATCH) if step.is_slow else self._batch_size
        for number, batch in enumerate(_batches(self.clips_of(step.domain), size)):
            needs = [job for item in step.inputs for job in item.jobs_for(batch)]
            self.jobs.append(job := self._job(made, batch, str(number), needs))
            made.jobs.update(dict.fromkeys((clip.subject for clip in batch), job))
        return made

    def only(self, made: PerClip, clips: list[Clip], name: str, declared: bool = False) -> Job:
        """A job for these clips alone, after others of its like. It shares the batches' cache."""
        step = made.step
        assert step is not None
        if (place := (step.stage, f"{step.variant}{step.domain}/{name}")) not in self._partial:
            needs = [self.only(item, clips, name, declared) for item in step.inputs if item.step]
            job = replace(self._job(made, clips, name, needs), declared=declared)
            checks = [item.check(clips) for item in step.inputs if item.check]
            self._partial[place] = replace(job, members=[*checks, job]) if checks else job
        return self._partial[place]

    def _job(self, made: PerClip, clips: list[Clip], name: str, needs: list[Job]) -> Job:
        step = made.step
        assert step is not None
        outputs = [step.entry(step.path(clip), made.keys[clip.id]) for clip in clips]
        return Job(
            step.stage,
            f"{step.variant}{step.domain}/{name}",
            step.task(list(zip(clips, outputs, strict=True))),
            outputs,
            [*needs, *step.needs],
            downloads=[file for own in step.components for file in own.downloads()],
            gpu=any(own.gpu for own in step.components),
            recipe=self.recipe(step.stage, *step.components),
            recordings={
                domain.path(clip): states[clip.id]
                for domain, states in self.states.items()
                if domain.is_recorded or domain.name == step.domain
                for clip in clips
            },
        )


def _batches(clips: list[Clip], size: int) -> list[list[Clip]]:
    """Whole subjects, packed into batches of at most `size` clips where they fit."""
    batches: list[list[Clip]] = [[]]
    for _, group in groupby(clips, lambda clip: clip.subject):
        own = list(group)
        if batches[-1] and len(batches[-1]) + len(own) > size:
            batches.append([])
        batches[-1] += own
    return batches
