"""The jobs that make each domain, and find its poses, masks, silhouettes and exposed frames."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from gaitprivacy.core import layout
from gaitprivacy.core.cache import DrawnEntry, Entry, FolderEntry, VideoEntry
from gaitprivacy.core.clips import DELIVERED, ORIGINAL, Clip, Input
from gaitprivacy.core.domains import Domain
from gaitprivacy.core.keys import digest, settings_key
from gaitprivacy.study.dismissals import read_dismissals
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.methods import attacked_clips, fitting_clips, gallery_targets
from gaitprivacy.study.plan import tasks
from gaitprivacy.study.plan.clip_jobs import ClipJobs, PerClip, Step
from gaitprivacy.study.plan.files import reading_keys, refuse_missing, supplied
from gaitprivacy.study.plan.jobs import Job
from gaitprivacy.study.plan.recipes import conda_pins
from gaitprivacy.study.settings.anonymizers import Anonymizer, Fitting
from gaitprivacy.study.settings.appearance import Features

Kind = Input | Literal["masks", "scanned", "sought", "exposure"] | Features


class DomainJobs(ClipJobs):
    def __init__(self, study: CheckedStudy) -> None:
        super().__init__(study)
        self.settings, self.folds = study.settings, study.folds
        self.input = self.settings.input
        self.fits: dict[str, Job] = {}
        self.targets: dict[str, dict[str, Clip]] = {}  # by anonymizer, and then by clip id
        self._made: dict[tuple[Kind, str], PerClip] = {}

        name = ORIGINAL if self.settings.originals else DELIVERED
        self.originals = Domain(name, self.settings.camera, self.settings.folder_fps)
        self.domains = {name: self.originals}
        for name, method in self.settings.anonymizers.items():
            self.domains[name] = Domain(name, is_recut=method.is_redrawn)
            if delivery := method.delivery():
                self.domains[name] = replace(
                    self.originals,
                    name=name,
                    pattern=delivery.pattern,
                    undistort=delivery.undistort,
                )
            if method.imitation():  # it takes seconds for each clip
                self.subsets[name] = attacked_clips(self.settings, self.clips, self.folds)
        if self.settings.simulate:
            self._made["video", self.originals.name] = self._simulate()
        self._supply(
            [
                d
                for d in self.domains.values()
                if d.pattern or (d.is_recorded and not self.settings.simulate)
            ]
        )
        for name, method in self.settings.anonymizers.items():
            if not method.delivery():
                self._made[self.input, name] = self._anonymize(name, method)

    def get(self, kind: Kind, name: str) -> PerClip:
        """What is taken from a video is planned only when something asks for it."""
        if (kind, name) not in self._made:
            plan = {
                "poses": self._poses,
                "masks": self._masks,
                "silhouettes": self._silhouettes,
                "scanned": self._scanned,
                "sought": self._sought,
                "exposure": self._exposure,
            }
            step = partial(self._looks, kind) if isinstance(kind, Features) else plan[kind]
            self._made[kind, name] = self.add(step(self.domains[name]))
        return self._made[kind, name]

    def evidence(self, domain: Domain) -> list[PerClip]:
        """All that is known clip by clip about an anonymized domain."""
        names = dict.fromkeys([self.originals.name, domain.name])
        known = [self.get(kind, name) for kind in self.settings.modalities for name in names]
        if self.input == "video" and not domain.is_recorded:
            known.append(self.get("exposure", domain.name))
            known += [self.get("masks", name) for name in names]
        return known

    def _supply(self, domains: list[Domain]) -> None:
        """All files are checked in one job, which comes before anything is made from them."""
        if not domains:
            return
        missing: dict[str, str] = {}
        self.states = {domain: supplied(domain, self.clips, missing) for domain in domains}
        files = [(d, reading_keys(d, self.clips, states)) for d, states in self.states.items()]
        recipe = self.recipe("check")
        key = digest(recipe.key, self.input, *(key for _, keys in files for key in keys.values()))
        output = Entry(layout.CHECKED, key)
        task = tasks.CheckTask(self.input, self.originals, self.clips, files, output)
        refuse_missing(task, missing)
        self.jobs.append(check := Job("check", "files", task, [output], recipe=recipe))
        for domain, keys in files:
            jobs = {clip.subject: check for clip in self.clips}
            made = PerClip(keys, jobs, check=partial(self._check_only, domain, keys))
            if self.input != "video":
                inputs = [made] if domain.is_recorded else [made, self.get(self.input, ORIGINAL)]
                path = partial(layout.BY_INPUT[self.input], domain.name)
                ingest = partial(tasks.IngestTask, self.input, domain)
                made = self.add(Step("ingest", domain.name, path, ingest, inputs, (), self.input))
            self._made[self.input, domain.name] = made

    def _check_only(self, domain: Domain, keys: dict[str, str], clips: list[Clip]) -> Job:
        files = [(domain, {clip.id: keys[clip.id] for clip in clips})]
        task = tasks.CheckTask(self.input, self.originals, clips, files, None)
        return Job("check", domain.name, task, [])

    def _simulate(self) -> PerClip:
        cohort = self.settings.simulate
        assert cohort is not None
        # Who else is in the cohort changes no clip.
        walks = cohort.model_dump(exclude={"people", "scenes", "headings"})
        ids = PerClip({clip.id: clip.id for clip in self.clips}, {})
        key, task = settings_key(walks, self.settings.camera), partial(tasks.SimulateTask, cohort)
        return self.add(Step("simulate", ORIGINAL, lambda clip: clip.path, task, [ids], (), key))

    def _poses(self, domain: Domain) -> Step:
        name, model = domain.name, self.settings.pose
        inputs = [self.get("video", name)]
        inputs += [] if domain.is_recorded else [self.get("poses", ORIGINAL)]
        task = partial(tasks.PosesTask, model, domain)
        return Step("poses", name, partial(layout.poses, name), task, inputs, (model,))

    def _masks(self, domain: Domain) -> Step:
        name, method = domain.name, self.settings.segmentation
        path, task = partial(layout.masks, domain=name), partial(tasks.DetectTask, method, domain)
        inputs = [self.get("video", name)]
        if domain.is_cut_by_time or method.needs_poses:
            inputs.append(self.get("poses", name))
        return Step("detect", name, path, task, inputs, (method,))

    def _silhouettes(self, domain: Domain) -> Step:
        name, task = domain.name, partial(tasks.OutlineTask, domain)
        inputs = [self.get("poses", name), self.get("masks", name)]
        return Step("outline", name, partial(layout.silhouettes, name), task, inputs)

    def _looks(self, features: Features, domain: Domain) -> Step:
        name, task = domain.name, partial(tasks.LookTask, features, domain)
        path = partial(layout.looks, features.name, name)
        inputs = [self.get("video", name), self.get("poses", name)]
        return Step("look", name, path, task, inputs, (features,), variant=f"{features.name}/")

    def _scanned(self, domain: Domain) -> Step:
        models = self.settings.pose, self.settings.segmentation
        task, inputs = partial(tasks.ScanTask, *models, domain), self._originals("video")
        return Step("scan", domain.name, layout.scanned, task, inputs, models)

    def _sought(self, domain: Domain) -> Step:
        pose, models = self.settings.pose, self.settings.searchers
        task, inputs = partial(tasks.SearchTask, pose, models, domain), self._originals("video")
        return Step("search", domain.name, layout.sought, task, inputs, (pose, *models))

    def _exposure(self, domain: Domain) -> Step:
        name, method = domain.name, self.settings.anonymizers[domain.name]
        region, is_in_place = method.judged_region, method.is_in_place
        file = self.settings.dismissed
        dismissed = frozenset(read_dismissals(Path(file).expanduser()) if file else ())
        task = partial(tasks.ExposeTask, domain, self.originals, region, is_in_place, dismissed)
        inputs = [
            self.get("poses", name),
            self.get("masks", ORIGINAL),
            self.get("sought", ORIGINAL),
        ]
        key = settings_key(region, is_in_place, sorted(dismissed))
        return Step("expose", name, partial(layout.exposure, name), task, inputs, (), key)

    def _anonymize(self, name: str, method: Anonymizer) -> PerClip:
        inputs = (
            self._originals(self.input) if method.needs_people else [self.get(self.input, ORIGINAL)]
        )
        scanners = None
        if self.input == "video" and method.needs_people and self.settings.is_scanned:
            scanners = self.settings.pose, self.settings.segmentation
            inputs.append(self.get("scanned", ORIGINAL))
        needs, known = [], []
        if fitting := method.fitting():
            needs.append(self._fit(fitting))
            known += fitting_clips(fitting, self.clips, self.folds)
        surveyed = ""
        if survey := method.survey():
            needs.append(self._fit(survey, self.clips))
            known, surveyed = self.clips, layout.fitted(needs[-1].name)
        fit_key = digest(*(job.key for job in needs))
        targets = self.targets[name] = {}
        if (imitation := method.imitation()) and imitation.gallery_seed is not None:
            targets |= gallery_targets(self.clips, self.folds, imitation.gallery_seed)
            found = self.get("silhouettes", ORIGINAL)
            inputs.append(PerClip({id: found.keys[t.id] for id, t in targets.items()}, {}))
            needs += found.jobs_for(list(targets.values()))
        people = {clip.subject for clip in (*known, *targets.values())}
        folders = self.fitted(name), surveyed
        facts = name, method, self.input, self.originals, *folders, targets, people, scanners
        path, task = (
            partial(layout.BY_INPUT[self.input], name),
            partial(tasks.AnonymizeTask, *facts),
        )
        entry = Entry if self.input != "video" else DrawnEntry if method.is_redrawn else VideoEntry
        step = Step("anonymize", name, path, task, inputs, (method,), fit_key, tuple(needs), entry)
        return self.add(replace(step, is_slow=imitation is not None))

    def fitted(self, anonymizer: str) -> str:
        """The folder of its fitting, which others with an equal fitting share."""
        fitting = self.settings.anonymizers[anonymizer].fitting()
        return layout.fitted(self._fit(fitting).name) if fitting else ""

    def _fit(self, fitting: Fitting, clips: list[Clip] | None = None) -> Job:
        name = f"{fitting.name}-{settings_key(fitting)[:8]}"
        if name not in self.fits:
            clips = clips or fitting_clips(fitting, self.clips, self.folds)
            inputs = self._originals(fitting.sees)
            recipe = self.recipe("fit", fitting)
            labels = [clip.label for clip in clips if fitting.labelled or fitting.reads_labels]
            cameras = [self.settings.camera, *(clip.camera for clip in clips)]
            keys = [own.key_for(clips) for own in inputs]
            key = settings_key(recipe.key, labels, cameras, keys)
            output = FolderEntry(f"{layout.fitted(name)}/fitted.json", key)
            needs = [job for own in inputs for job in own.jobs_for(clips)]
            task = tasks.FitTask(fitting, self.originals, clips, output)
            self.fits[name] = Job(
                "fit", name, task, [output], needs, gpu=fitting.gpu, recipe=recipe
            )
            self.jobs.append(self.fits[name])
        return self.fits[name]

    def _originals(self, kind: Input) -> list[PerClip]:
        """With a video comes what says where its people are."""
        kinds: tuple[Kind, ...] = ("video", "poses", "masks") if kind == "video" else (kind,)
        return [self.get(each, ORIGINAL) for each in kinds]


def in_either_environment(study: CheckedStudy) -> Iterator[DomainJobs]:
    """For commands that use results, which were made here or else under `--use-conda`."""
    return (DomainJobs(replace(study, pins=pins)) for pins in ({}, conda_pins()))
