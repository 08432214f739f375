"""The jobs that make each domain, and find its poses, masks, silhouettes and exposed frames."""

from dataclasses import replace
from functools import partial
from typing import Literal

from gaitprivacy import layout, tasks
from gaitprivacy.anonymize.base import Anonymizer, Lesson
from gaitprivacy.anonymize.command import Command
from gaitprivacy.anonymize.precomputed import Precomputed
from gaitprivacy.anonymize.reshape import Reshape
from gaitprivacy.cache import Entry, FolderEntry, Job, VideoEntry, code_key, digest, settings_key
from gaitprivacy.clips import DELIVERED, ORIGINAL, Clip, Input
from gaitprivacy.domains import Domain
from gaitprivacy.planning.clip_jobs import ClipJobs, PerClip, Step
from gaitprivacy.planning.files import model_key, refuse_missing, supplied
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.methods import fitting_clips, gallery_targets
from gaitprivacy.yolo.settings import Yolo

Kind = Input | Literal["masks", "exposure"]


class DomainJobs(ClipJobs):
    def __init__(self, study: CheckedStudy) -> None:
        super().__init__(study.clips, study.settings.clips_per_job)
        self.settings, self.folds = study.settings, study.folds
        self.input = self.settings.input
        self.fits: dict[str, Job] = {}
        self.targets: dict[str, dict[str, Clip]] = {}  # by anonymizer, and then by clip id
        self._made: dict[tuple[Kind, str], PerClip] = {}

        name = ORIGINAL if self.settings.originals else DELIVERED
        self.originals = Domain(name, self.settings.camera, self.settings.folder_fps)
        self.domains = {name: self.originals}
        for name, method in self.settings.anonymizers.items():
            self.domains[name] = Domain(name)
            if isinstance(method, Precomputed):
                camera = self.settings.camera if method.undistort else None
                self.domains[name] = Domain(name, camera, self.settings.folder_fps, method.path)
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
            if not isinstance(method, Precomputed):
                self._made[self.input, name] = self._anonymize(name, method)

    def get(self, kind: Kind, name: str) -> PerClip:
        """What is taken from a video is planned only when something asks for it."""
        if (kind, name) not in self._made:
            plan = {
                "poses": self._poses,
                "masks": self._masks,
                "silhouettes": self._silhouettes,
                "exposure": self._exposure,
            }
            self._made[kind, name] = self.add(plan[kind](self.domains[name]))
        return self._made[kind, name]

    def evidence(self, domain: Domain) -> list[PerClip]:
        """All that is known clip by clip about an anonymized domain."""
        names = dict.fromkeys([self.originals.name, domain.name])
        known = [self.get(kind, name) for kind in self.settings.modalities for name in names]
        if self.input == "video" and not domain.is_recorded:
            known.append(self.get("exposure", domain.name))
        return known

    def _supply(self, domains: list[Domain]) -> None:
        """All files are checked in one job, which comes before anything is made from them."""
        if not domains:
            return
        missing: dict[str, str] = {}
        files = [(domain, supplied(domain, self.clips, missing)) for domain in domains]
        code = code_key("gaitprivacy.check.stage")
        key = digest(code, self.input, *(key for _, keys in files for key in keys.values()))
        task = tasks.CheckTask(
            self.input, self.originals, self.clips, files, Entry(layout.CHECKED, key)
        )
        refuse_missing(task, missing)
        self.jobs.append(check := Job("check", "files", task, [task.output]))
        for domain, keys in files:
            made = PerClip(keys, {clip.subject: check for clip in self.clips})
            if self.input != "video":
                inputs = [made] if domain.is_recorded else [made, self.get(self.input, ORIGINAL)]
                path = partial(layout.BY_INPUT[self.input], domain.name)
                ingest = partial(tasks.IngestTask, self.input, domain)
                made = self.add(Step("ingest", domain.name, path, ingest, inputs, self.input))
            self._made[self.input, domain.name] = made

    def _simulate(self) -> PerClip:
        cohort = self.settings.simulate
        assert cohort is not None
        # Who else is in the cohort changes no clip.
        walks = cohort.model_dump(exclude={"people", "scenes", "headings"})
        ids = PerClip({clip.id: clip.id for clip in self.clips}, {})
        key, task = settings_key(walks, self.settings.camera), partial(tasks.SimulateTask, cohort)
        return self.add(Step("simulate", ORIGINAL, lambda clip: clip.path, task, [ids], key))

    def _poses(self, domain: Domain) -> Step:
        name, model = domain.name, self.settings.pose
        inputs = [self.get("video", name)]
        inputs += [] if domain.is_recorded else [self.get("poses", ORIGINAL)]
        task = partial(tasks.PosesTask, model, domain)
        return _with_model(Step("poses", name, partial(layout.poses, name), task, inputs), model)

    def _masks(self, domain: Domain) -> Step:
        name, method = domain.name, self.settings.segmentation
        path, task = partial(layout.masks, domain=name), partial(tasks.DetectTask, method, domain)
        inputs = [self.get("video", name)]
        if domain.is_cut_by_time or not isinstance(method, Yolo):
            inputs.append(self.get("poses", name))
        step = Step("detect", name, path, task, inputs, settings_key(method))
        return _with_model(step, method) if isinstance(method, Yolo) else step

    def _silhouettes(self, domain: Domain) -> Step:
        name, task = domain.name, partial(tasks.OutlineTask, domain)
        inputs = [self.get("poses", name), self.get("masks", name)]
        return Step("outline", name, partial(layout.silhouettes, name), task, inputs)

    def _exposure(self, domain: Domain) -> Step:
        name, region = domain.name, self.settings.anonymizers[domain.name].covers
        # A method that covers nothing leaves the whole body exposed.
        region = "body" if region == "none" else region
        task = partial(tasks.ExposeTask, domain, self.originals, region)
        inputs = [self.get("poses", name), self.get("masks", ORIGINAL)]
        return Step("expose", name, partial(layout.exposure, name), task, inputs, region)

    def _anonymize(self, name: str, method: Anonymizer | Command) -> PerClip:
        is_blind = isinstance(method, Command) or method.covers == "none"
        inputs = [self.get(self.input, ORIGINAL)] if is_blind else self._originals(self.input)
        keys, needs, folder = [method.key(), code_key(type(method).__module__)], [], ""
        if lesson := method.lesson():
            needs.append(fit := self._fit(lesson))
            folder = self.fitted(name)
            keys.append(fit.key)
        targets = self.targets[name] = {}
        if isinstance(method, Reshape) and method.targets == "gallery":
            targets |= gallery_targets(self.clips, self.folds, method.seed)
            found = self.get("silhouettes", ORIGINAL)
            inputs.append(PerClip({id: found.keys[t.id] for id, t in targets.items()}, {}))
            needs += found.jobs_for(list(targets.values()))
        known = [
            *targets.values(),
            *(fitting_clips(lesson, self.clips, self.folds) if lesson else ()),
        ]
        teachers = {clip.subject for clip in known}
        task = partial(
            tasks.AnonymizeTask, name, method, self.input, self.originals, folder, targets, teachers
        )
        path, downloads = partial(layout.BY_INPUT[self.input], name), tuple(method.downloads())
        entry = VideoEntry if self.input == "video" else Entry
        extras = settings_key(keys), tuple(needs), downloads, method.gpu, entry
        return self.add(Step("anonymize", name, path, task, inputs, *extras))

    def fitted(self, anonymizer: str) -> str:
        """The folder of its lesson, which others with an equal lesson share."""
        lesson = self.settings.anonymizers[anonymizer].lesson()
        return layout.fitted(self._fit(lesson).name) if lesson else ""

    def _fit(self, lesson: Lesson) -> Job:
        name = f"{lesson.name}-{settings_key(lesson)[:8]}"
        if name not in self.fits:
            clips, inputs = (
                fitting_clips(lesson, self.clips, self.folds),
                self._originals(lesson.sees),
            )
            code = code_key("gaitprivacy.fit.stage", type(lesson).__module__)
            labels = [clip.label for clip in clips if lesson.labelled]
            key = settings_key(code, lesson.key(), labels, [own.key_for(clips) for own in inputs])
            output = FolderEntry(f"{layout.fitted(name)}/fitted.json", key)
            needs = [job for own in inputs for job in own.jobs_for(clips)]
            task = tasks.FitTask(lesson, self.originals, clips, output)
            self.fits[name] = Job("fit", name, task, [output], needs, gpu=lesson.gpu)
            self.jobs.append(self.fits[name])
        return self.fits[name]

    def _originals(self, kind: Input) -> list[PerClip]:
        """With a video comes what says where its people are."""
        kinds: tuple[Kind, ...] = ("video", "poses", "masks") if kind == "video" else (kind,)
        return [self.get(each, ORIGINAL) for each in kinds]


def _with_model(step: Step, model: Yolo) -> Step:
    downloads = (str(model.file),) if model.is_official else ()
    return replace(step, settings=model_key(model), downloads=downloads, gpu=True)
