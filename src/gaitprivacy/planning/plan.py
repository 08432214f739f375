"""All the jobs of a study, in an order in which they can run."""

from typing import Any

from gaitprivacy import layout
from gaitprivacy.cache import Entry, Job, code_key, settings_key
from gaitprivacy.clips import ORIGINAL, Clip
from gaitprivacy.domains import Domain
from gaitprivacy.files import sha256
from gaitprivacy.installation import PACKAGE
from gaitprivacy.planning.attack_jobs import AttackJobs
from gaitprivacy.planning.bundles import bundle_jobs
from gaitprivacy.planning.clip_jobs import PerClip
from gaitprivacy.planning.domain_jobs import DomainJobs
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.splits import Fold
from gaitprivacy.tasks import ClassifyTask, ContactTask, PairTask, ReportTask, TabulateTask

Parts = list[tuple[Job, dict[str, Any]]]  # jobs that write rows, and the columns to add to them
TABLES = {
    "pairs": "displacement coverage differences",
    "attacks": "verdicts doubts attacks ranks people accuracy views loss models splits"
    " impersonation rank_shifts embedding_map",
    "utility": "utility",
    "doses": "doses thresholds",
}


def plan_jobs(study: CheckedStudy) -> list[Job]:
    made = DomainJobs(study)
    pairs, sheets = {}, []
    for domain in made.domains.values():
        if domain.name != ORIGINAL:
            inputs = _combined(made.evidence(domain), study.clips)
            pairs[domain.name] = _pair(study, domain, *inputs)
            sheets.append(_contact_sheet(study, domain, *inputs))
    attacks = AttackJobs(study, made, pairs)
    labelled = {
        split: _classify(study, made, split, folds)
        for split, folds in study.splits.items()
        if study.settings.anonymizers and all(fold.has_labels for fold in folds)
    }
    paired: Parts = [(job, {"anonymizer": name}) for name, job in pairs.items()]
    useful = paired + [(job, {"split": split}) for split, job in labelled.items()]
    judged = [part for part in attacks.parts if part[0].stage == "judge"]
    parts = {"pairs": paired, "attacks": attacks.parts, "utility": useful, "doses": useful + judged}
    tables = [_tabulate(study, name, own) for name, own in parts.items()]
    report = _report(study, made, tables + (sheets if study.settings.report.frames else []))
    measured = [*pairs.values(), *sheets, *labelled.values(), *attacks.jobs]
    return bundle_jobs([*made.jobs, *measured, *tables, report])


def _combined(inputs: list[PerClip], clips: list[Clip]) -> tuple[list[str], list[Job]]:
    jobs = [job for own in inputs for job in own.jobs_for(clips)]
    return [own.key_for(clips) for own in inputs], jobs


def _pair(study: CheckedStudy, domain: Domain, keys: list[str], needs: list[Job]) -> Job:
    settings = study.settings
    data = settings.input, "silhouettes" in settings.modalities
    options = settings.pairing == "common-run", settings.min_joint_confidence
    key = settings_key(code_key("gaitprivacy.pair.stage"), data, options, keys)
    output = Entry(f"results/pairs/{domain.name}.json", key)
    task = PairTask(*data, domain, study.clips, *options, output)
    return Job("pair", domain.name, task, [output], needs)


def _contact_sheet(study: CheckedStudy, domain: Domain, keys: list[str], needs: list[Job]) -> Job:
    key = settings_key(code_key("gaitprivacy.contact.stage"), keys)
    output = Entry(layout.contact_sheet(domain.name), key)
    task = ContactTask(study.settings.input, domain, study.clips, output)
    return Job("contact", domain.name, task, [output], needs)


def _classify(study: CheckedStudy, made: DomainJobs, split: str, folds: list[Fold]) -> Job:
    classifier, names = study.settings.classifier, list(study.settings.anonymizers)
    sees = study.settings.classifier_sees
    code = code_key("gaitprivacy.classify.stage", type(classifier).__module__)
    originals = made.get(sees, ORIGINAL)
    models = [
        settings_key(code, classifier.key(), originals.key_for(f.train), [c.label for c in f.train])
        for f in folds
    ]
    tested = [clip for fold in folds for clip in fold.labelled_tests()]
    keys, needs = _combined([made.get(sees, name) for name in (ORIGINAL, *names)], tested)
    needs += [job for fold in folds for job in originals.jobs_for(fold.train)]
    key = settings_key(models, names, keys, [clip.label for clip in tested])
    output = Entry(f"results/classifiers/{split}.json", key)
    task = ClassifyTask(classifier, sees, folds, models, names, output)
    return Job("classify", split, task, [output], needs, gpu=classifier.gpu)


def _tabulate(study: CheckedStudy, name: str, parts: Parts) -> Job:
    splits, sweeps = (
        study.splits if name == "attacks" else {},
        study.sweeps if name == "doses" else {},
    )
    inputs = [(job.key, columns) for job, columns in parts]
    key = settings_key(code_key("gaitprivacy.tabulate.stage"), inputs, sweeps)
    outputs = {table: Entry(layout.table(table), key) for table in TABLES[name].split()}
    files = [(job.outputs[0].path, columns) for job, columns in parts]
    task = TabulateTask(files, splits, sweeps, outputs)
    needs = list(dict.fromkeys(job for job, _ in parts))
    return Job("tabulate", name, task, list(outputs.values()), needs)


def _report(study: CheckedStudy, made: DomainJobs, inputs: list[Job]) -> Job:
    pages = [sha256(page) for page in sorted(PACKAGE.glob("report/pages/*"))]
    # It names the pose model as the first clip's file records it.
    recorded, has_poses = made.originals.name, "poses" in study.settings.modalities
    keys, needs = _combined([made.get("poses", recorded)] if has_poses else [], study.clips[:1])
    keys += [job.key for job in inputs]
    key = settings_key(
        code_key("gaitprivacy.report.stage"), pages, study.settings, keys, len(study.clips)
    )
    output = Entry(layout.REPORT, key)
    sample = layout.poses(recorded, study.clips[0]) if has_poses else ""
    task = ReportTask(study.settings, study.clips, sample, output)
    return Job("report", "study", task, [output], inputs + needs)
