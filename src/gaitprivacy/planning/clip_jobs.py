"""The jobs whose results are cached clip by clip: simulate, poses, detect, anonymize, expose."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import Literal

from gaitprivacy import layout
from gaitprivacy.anonymize.base import Anonymizer
from gaitprivacy.anonymize.precomputed import Precomputed
from gaitprivacy.cache import Entry, Job, code_key, digest, recording_key, settings_key
from gaitprivacy.clips import DELIVERED, ORIGINAL, Clip
from gaitprivacy.domains import Domain
from gaitprivacy.errors import AuditError, raise_all
from gaitprivacy.files import sha256
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.tasks import AnonymizeTask, DetectTask, ExposeTask, PosesTask, SimulateTask
from gaitprivacy.yolo.settings import Yolo


@dataclass(frozen=True)
class PerClip:
    """One file for each clip of the study: their keys by clip id, and the jobs by subject."""

    keys: dict[str, str]
    jobs: dict[str, Job]

    def jobs_for(self, clips: list[Clip]) -> list[Job]:
        subjects = dict.fromkeys(clip.subject for clip in clips)
        return list(dict.fromkeys(self.jobs[name] for name in subjects)) if self.jobs else []

    def key_for(self, clips: list[Clip]) -> str:
        return digest(*(part for clip in clips for part in (clip.id, self.keys[clip.id])))


class ClipJobs:
    def __init__(self, study: CheckedStudy) -> None:
        self.settings, self.clips = study.settings, study.clips
        self.batches = _batches(study.clips, study.settings.clips_per_job)
        self.jobs: list[Job] = []
        self.poses: dict[str, PerClip] = {}
        self._missing: dict[str, str] = {}
        self.exposure: dict[str, PerClip] = {}

        name = ORIGINAL if self.settings.originals else DELIVERED
        self.originals = Domain(name, self.settings.camera, self.settings.folder_fps)
        self.anonymized = [] if self.settings.originals else [self.originals]
        self.recordings = (
            self._simulate() if self.settings.simulate else self._files(self.originals)
        )
        self._extract(self.originals, [self.recordings])
        for name, method in self.settings.anonymizers.items():
            self._add_anonymizer(name, method)
        raise_all(list(self._missing.values()))

    def evidence(self, domain: Domain) -> list[PerClip]:
        """All that is known clip by clip about an anonymized domain."""
        if domain.is_recorded:
            return [self.poses[domain.name]]
        return [self.poses[ORIGINAL], self.poses[domain.name], self.exposure[domain.name]]

    def _add_anonymizer(self, name: str, method: Anonymizer | Precomputed) -> None:
        if isinstance(method, Precomputed):
            camera = self.settings.camera if method.undistort else None
            domain = Domain(name, camera, self.settings.folder_fps, method.path)
            _require_own_videos(domain, self.clips)
            videos = self._files(domain)
        else:
            domain, videos = Domain(name), self._anonymize(name, method)
        self.anonymized.append(domain)
        self._extract(domain, [videos, self.poses[ORIGINAL]])

        # A method that covers nothing leaves the whole body exposed.
        region: Literal["face", "body"] = "face" if method.covers == "face" else "body"
        path, task = (
            partial(layout.exposure, name),
            partial(ExposeTask, domain, self.originals, region),
        )
        self.exposure[name] = self._add(
            "expose", name, region, [self.poses[name], self._masks], path, task
        )

    def _files(self, domain: Domain) -> PerClip:
        keys = {}
        reading = settings_key(domain.camera, domain.folder_fps, domain.is_cut_by_time)
        for clip in self.clips:
            path = domain.path(clip)
            try:
                file = recording_key(path)
            except OSError as error:
                where = "`recordings`" if domain.is_recorded else f"anonymizers.{domain.name}"
                file = self._missing[path] = (
                    f"{path} (clip {clip.id}): {error.strerror}. "
                    f"Supply it, or correct the path in {where}."
                )
            except AuditError as error:
                file = self._missing[path] = str(error)
            keys[clip.id] = digest(reading, file, f"{clip.first_frame} {clip.last_frame}")
        return PerClip(keys, {})

    def _simulate(self) -> PerClip:
        cohort = self.settings.simulate
        assert cohort is not None
        # Who else is in the cohort changes no clip.
        walks = cohort.model_dump(exclude={"people", "scenes", "headings"})
        ids = PerClip({clip.id: clip.id for clip in self.clips}, {})
        key = settings_key(walks, self.settings.camera)
        task = partial(SimulateTask, cohort)
        return self._add("simulate", ORIGINAL, key, [ids], lambda clip: clip.path, task)

    def _extract(self, domain: Domain, inputs: list[PerClip]) -> None:
        model = self.settings.pose
        path, task = partial(layout.poses, domain.name), partial(PosesTask, model, domain)
        self.poses[domain.name] = self._add("poses", domain.name, "", inputs, path, task, model)

    @cached_property
    def _masks(self) -> PerClip:
        method = self.settings.segmentation
        task = partial(DetectTask, method, self.originals)
        if isinstance(method, Yolo):
            return self._add("detect", ORIGINAL, "", [self.recordings], layout.masks, task, method)
        inputs = [self.recordings, self.poses[ORIGINAL]]
        return self._add("detect", ORIGINAL, settings_key(method), inputs, layout.masks, task)

    def _anonymize(self, name: str, method: Anonymizer) -> PerClip:
        people = [self.poses[ORIGINAL], self._masks] if method.covers != "none" else []
        key = settings_key(method, code_key(type(method).__module__))
        path, task = (
            partial(layout.video, name),
            partial(AnonymizeTask, name, method, self.originals),
        )
        return self._add("anonymize", name, key, [self.recordings, *people], path, task)

    def _add(
        self,
        stage: str,
        domain: str,
        settings: str,
        inputs: list[PerClip],
        path: Callable[[Clip], str],
        task: Callable[[list[tuple[Clip, Entry]]], object],
        model: Yolo | None = None,
    ) -> PerClip:
        common = digest(code_key(f"gaitprivacy.{stage}.stage"), settings, _model_key(model))
        columns = [item.keys for item in inputs]
        made = PerClip(
            {c.id: digest(common, *[keys[c.id] for keys in columns]) for c in self.clips}, {}
        )
        downloads = [str(model.file)] if model and model.is_official else []
        for number, batch in enumerate(self.batches):
            outputs = [Entry(path(clip), made.keys[clip.id]) for clip in batch]
            needs = [job for item in inputs for job in item.jobs_for(batch)]
            work = task(list(zip(batch, outputs, strict=True)))
            job = Job(stage, f"{domain}/{number}", work, outputs, needs, downloads, gpu=bool(model))
            self.jobs.append(job)
            made.jobs.update(dict.fromkeys((clip.subject for clip in batch), job))
        return made


def _require_own_videos(domain: Domain, clips: list[Clip]) -> None:
    """One video standing for several people would make them look alike, and so look safe."""
    owners: dict[str, Clip] = {}
    for clip in clips:
        other = owners.setdefault(domain.path(clip), clip)
        if other is not clip and not (domain.is_cut_by_time and other.path == clip.path):
            raise AuditError(
                f"anonymizers.{domain.name}.path gives {domain.path(clip)} for both {other.id} and "
                f"{clip.id}. Add {{subject}}, {{scene}} or {{sequence}} to it; or, for whole "
                "recordings, {stem}."
            )


def _model_key(model: Yolo | None) -> str:
    if model is None:
        return ""
    weights = model.weights if model.is_official else sha256(model.file)
    return settings_key(model.model_dump(exclude={"weights"}), weights)


def _batches(clips: list[Clip], size: int) -> list[list[Clip]]:
    """Whole subjects, packed into batches of at most `size` clips where they fit."""
    batches: list[list[Clip]] = [[]]
    for _, group in groupby(clips, lambda clip: clip.subject):
        own = list(group)
        if batches[-1] and len(batches[-1]) + len(own) > size:
            batches.append([])
        batches[-1] += own
    return batches
