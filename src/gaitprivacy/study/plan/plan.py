"""All the jobs of a study, in an order in which they can run."""

from collections import defaultdict
from typing import Any

from gaitprivacy.core import layout
from gaitprivacy.core.cache import Entry, ReportEntry
from gaitprivacy.core.clips import ORIGINAL, Clip
from gaitprivacy.core.domains import Domain
from gaitprivacy.core.files import sha256
from gaitprivacy.core.installation import PACKAGE
from gaitprivacy.core.keys import settings_key
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.plan.attack_jobs import AttackJobs
from gaitprivacy.study.plan.clip_jobs import PerClip
from gaitprivacy.study.plan.domain_jobs import DomainJobs
from gaitprivacy.study.plan.figures import figure_names
from gaitprivacy.study.plan.jobs import Job
from gaitprivacy.study.plan.tasks import (
    ClassifyTask,
    ContactTask,
    InferTask,
    PairTask,
    ReportTask,
    TabulateTask,
)
from gaitprivacy.study.splits import Fold

Parts = list[tuple[Job, dict[str, Any]]]  # jobs that write rows, and the columns to add to them
TABLES = {
    "pairs": ["displacement", "coverage", "differences"],
    "attacks": [
        *("verdicts", "doubts", "attacks", "ranks", "people", "accuracy", "views", "loss"),
        *("models", "splits", "impersonation", "rank_shifts", "embedding_map", "pooling"),
    ],
    "utility": ["utility", "attributes"],
    "doses": ["doses", "thresholds", "comparison", "contrasts"],
}
LATEX = {"doses": layout.latex_table("comparison")}  # by group of tables


class Plan:
    def __init__(self, study: CheckedStudy) -> None:
        self.study, self.figures = study, figure_names(study)
        self.domains = made = DomainJobs(study)
        self.pairs, self.sheets = {}, {}
        for domain in made.domains.values():
            if domain.name != ORIGINAL:
                inputs = _combined(made.evidence(domain), made.clips_of(domain.name))
                self.pairs[domain.name] = self._pair(domain, *inputs)
                self.sheets[domain.name] = self._contact_sheet(domain, *inputs)
        attacks, sheets = AttackJobs(study, made, self.pairs), list(self.sheets.values())
        labelled = {
            split: self._classify(split, folds)
            for split, folds in study.splits.items()
            if study.settings.anonymizers and all(fold.has_labels for fold in folds)
        }
        paired: Parts = [(job, {"anonymizer": name}) for name, job in self.pairs.items()]
        useful = paired + [(job, {"split": split}) for split, job in labelled.items()]
        judged = [part for part in attacks.parts if part[0].stage == "judge"]
        parts = {"pairs": paired, "attacks": attacks.parts}
        inferred = [self._infer()] if study.attributes else []
        parts["utility"] = useful + [(job, {}) for job in inferred]
        parts["doses"] = useful + judged
        tables = [self._tabulate(name, own) for name, own in parts.items()]
        report = self._report(tables + (sheets if study.settings.report.frames else []))
        measured = [*self.pairs.values(), *sheets, *labelled.values(), *inferred, *attacks.jobs]
        if study.settings.input == "poses":
            _bundle_seeds([*made.jobs, *self.pairs.values(), *sheets], study.repeats)
        self.jobs = _bundled([*made.jobs, *measured, *tables, report])

    def _pair(self, domain: Domain, keys: list[str], needs: list[Job]) -> Job:
        recipe = self.domains.recipe("pair")
        settings, clips = self.study.settings, self.domains.clips_of(domain.name)
        data = settings.input, "silhouettes" in settings.modalities
        options = settings.pairing == "common-run", settings.min_joint_confidence
        cameras = [settings.camera, *(clip.camera for clip in clips)]
        key = settings_key(recipe.key, data, options, cameras, keys)
        output = Entry(f"{layout.PAIRS}/{domain.name}.json", key)
        task = PairTask(*data, domain, clips, *options, settings.camera, output)
        return Job("pair", domain.name, task, [output], needs, recipe=recipe)

    def _contact_sheet(self, domain: Domain, keys: list[str], needs: list[Job]) -> Job:
        recipe = self.domains.recipe("contact")
        key = settings_key(recipe.key, keys)
        output = Entry(layout.contact_sheet(domain.name), key)
        clips = self.domains.clips_of(domain.name)
        task = ContactTask(self.study.settings.input, domain, clips, output)
        return Job("contact", domain.name, task, [output], needs, recipe=recipe)

    def _classify(self, split: str, folds: list[Fold]) -> Job:
        classifier, names = self.study.settings.classifier, list(self.study.settings.anonymizers)
        sees = self.study.settings.classifier_sees
        recipe = self.domains.recipe("classify", classifier)
        originals = self.domains.get(sees, ORIGINAL)
        models = [
            settings_key(recipe.key, originals.key_for(f.train), [c.label for c in f.train])
            for f in folds
        ]
        tested = [clip for fold in folds for clip in fold.labelled_tests()]
        keys, needs = _combined(
            [self.domains.get(sees, name) for name in (ORIGINAL, *names)], tested
        )
        needs += [job for fold in folds for job in originals.jobs_for(fold.train)]
        key = settings_key(models, names, keys, [clip.label for clip in tested])
        output = Entry(f"{layout.CLASSIFIERS}/{split}.json", key)
        task = ClassifyTask(classifier, sees, folds, models, names, output)
        return Job("classify", split, task, [output], needs, gpu=classifier.gpu, recipe=recipe)

    def _infer(self) -> Job:
        study, recipe = self.study, self.domains.recipe("infer")
        names = [name for name in self.domains.domains if name not in study.repeats]
        kinds = study.settings.modalities
        inputs = [self.domains.get(kind, name) for kind in kinds for name in names]
        keys, needs = _combined(inputs, study.clips)
        key = settings_key(recipe.key, study.attributes, names, keys)
        output = Entry(layout.ATTRIBUTES, key)
        task = InferTask(study.attributes, study.clips, kinds, names, output)
        return Job("infer", "attributes", task, [output], needs, recipe=recipe)

    def _tabulate(self, name: str, parts: Parts) -> Job:
        recipe = self.domains.recipe("tabulate")
        splits = self.study.splits if name == "attacks" else {}
        sweeps, repeats = (self.study.sweeps, self.study.repeats) if name == "doses" else ({}, {})
        inputs = [(job.key, columns) for job, columns in parts]
        key = settings_key(recipe.key, inputs, sweeps, repeats)
        outputs = {table: Entry(layout.table(table), key) for table in TABLES[name]}
        files = [(job.outputs[0].path, columns) for job, columns in parts]
        latex = Entry(LATEX[name], key) if name in LATEX else None
        task = TabulateTask(files, splits, sweeps, repeats, outputs, latex)
        written = [*outputs.values(), *([latex] if latex else [])]
        needs = list(dict.fromkeys(job for job, _ in parts))
        return Job("tabulate", name, task, written, needs, declared=True, recipe=recipe)

    def _report(self, inputs: list[Job]) -> Job:
        recipe = self.domains.recipe("report")
        pages = [sha256(page) for page in sorted(PACKAGE.glob("stages/report/pages/*"))]
        # It names the pose model as the first clip's file records it.
        recorded, has_poses = self.domains.originals.name, "poses" in self.study.settings.modalities
        keys, needs = _combined(
            [self.domains.get("poses", recorded)] if has_poses else [], self.study.clips[:1]
        )
        keys += [job.key for job in inputs]
        study, families = self.study, (self.study.sweeps, self.study.repeats)
        key = settings_key(recipe.key, pages, study.settings, families, keys, len(study.clips))
        output = ReportEntry(layout.REPORT, key)
        sample = layout.poses(recorded, self.study.clips[0]) if has_poses else ""
        task = ReportTask(study.settings, study.clips, *families, sample, self.figures, output)
        return Job("report", "study", task, [output], inputs + needs, declared=True, recipe=recipe)


def _combined(inputs: list[PerClip], clips: list[Clip]) -> tuple[list[str], list[Job]]:
    jobs = [job for own in inputs for job in own.jobs_for(clips)]
    return [own.key_for(clips) for own in inputs], jobs


def _bundle_seeds(jobs: list[Job], repeats: dict[str, str]) -> None:
    """On poses, most of a method's work is to understand the originals, which its seeds share."""
    firsts = repeats | {name: name for name in repeats.values()}
    for job in jobs:
        domain, slash, batch = job.name.partition("/")
        if job.stage in ("anonymize", "pair", "contact") and not (job.gpu or job.downloads):
            job.bundle = firsts[domain] + slash + batch if domain in firsts else ""


def _bundled(jobs: list[Job]) -> list[Job]:
    """Joins jobs that take seconds, so that they share one process and one place in a queue."""
    groups: dict[tuple[str, str], list[Job]] = defaultdict(list)
    for job in jobs:
        if job.bundle:
            groups[job.stage, job.bundle].append(job)
    holder: dict[Job, Job] = {}
    for (stage, name), members in groups.items():
        outputs = [output for member in members for output in member.outputs]
        needs = [need for member in members for need in member.needs]
        bundle = Job(stage, name, None, outputs, needs, members=members)
        for member in members:
            bundle.recordings |= member.recordings
            holder[member] = bundle

    # A bundle stands where its last member stood, after all that any of them needs.
    planned = list(dict.fromkeys(holder.get(job, job) for job in reversed(jobs)))[::-1]
    for job in planned:
        job.needs = list(dict.fromkeys(holder.get(need, need) for need in job.needs))
    return planned
