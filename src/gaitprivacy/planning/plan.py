"""All the jobs of a study, in an order in which they can run."""

from typing import Any

from gaitprivacy import layout
from gaitprivacy.cache import Entry, Job, code_key, settings_key
from gaitprivacy.clips import Clip
from gaitprivacy.domains import Domain
from gaitprivacy.files import sha256
from gaitprivacy.installation import PACKAGE
from gaitprivacy.planning.attack_jobs import AttackJobs
from gaitprivacy.planning.bundles import bundle_jobs
from gaitprivacy.planning.clip_jobs import ClipJobs, PerClip
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.splits import Fold
from gaitprivacy.tasks import ContactTask, PairTask, ReportTask, TabulateTask

PAIR_TABLES = ["displacement", "coverage"]
ATTACK_TABLES = [
    "verdicts",
    "doubts",
    "attacks",
    "ranks",
    "people",
    "accuracy",
    "views",
    "loss",
    "models",
    "splits",
]


def plan_jobs(study: CheckedStudy) -> list[Job]:
    clips = ClipJobs(study)
    pairs, sheets = {}, []
    for domain in clips.anonymized:
        inputs = _combined(clips.evidence(domain), study.clips)
        pairs[domain.name] = _pair(study, domain, *inputs)
        sheets.append(_contact_sheet(study, domain, *inputs))
    attacks = AttackJobs(study, clips.poses, pairs)
    tables = [
        _tabulate(
            "pairs", PAIR_TABLES, [(job, {"anonymizer": name}) for name, job in pairs.items()], {}
        ),
        _tabulate("attacks", ATTACK_TABLES, attacks.parts, study.splits),
    ]
    report = _report(study, clips, tables + (sheets if study.settings.report.frames else []))
    return bundle_jobs([*clips.jobs, *pairs.values(), *sheets, *attacks.jobs, *tables, report])


def _combined(inputs: list[PerClip], clips: list[Clip]) -> tuple[list[str], list[Job]]:
    return [own.key_for(clips) for own in inputs], [
        j for own in inputs for j in own.jobs_for(clips)
    ]


def _pair(study: CheckedStudy, domain: Domain, keys: list[str], needs: list[Job]) -> Job:
    options = study.settings.pairing == "common-run", study.settings.min_joint_confidence
    key = settings_key(code_key("gaitprivacy.pair.stage"), options, keys)
    output = Entry(f"results/pairs/{domain.name}.json", key)
    return Job(
        "pair", domain.name, PairTask(domain, study.clips, *options, output), [output], needs
    )


def _contact_sheet(study: CheckedStudy, domain: Domain, keys: list[str], needs: list[Job]) -> Job:
    key = settings_key(code_key("gaitprivacy.contact.stage"), keys)
    output = Entry(layout.contact_sheet(domain.name), key)
    return Job("contact", domain.name, ContactTask(domain, study.clips, output), [output], needs)


def _tabulate(
    name: str,
    tables: list[str],
    parts: list[tuple[Job, dict[str, Any]]],
    splits: dict[str, list[Fold]],
) -> Job:
    inputs = [(job.key, columns) for job, columns in parts]
    key = settings_key(code_key("gaitprivacy.tabulate.stage"), inputs)
    outputs = {table: Entry(layout.table(table), key) for table in tables}
    files = [(job.outputs[0].path, columns) for job, columns in parts]
    needs = list(dict.fromkeys(job for job, _ in parts))
    return Job(
        "tabulate", name, TabulateTask(files, splits, outputs), list(outputs.values()), needs
    )


def _report(study: CheckedStudy, clips: ClipJobs, inputs: list[Job]) -> Job:
    pages = [sha256(page) for page in sorted(PACKAGE.glob("report/pages/*"))]
    # It names the pose model as the first clip's file records it.
    recorded = clips.originals.name
    keys, needs = _combined([clips.poses[recorded]], study.clips[:1])
    keys += [job.key for job in inputs]
    key = settings_key(
        code_key("gaitprivacy.report.stage"), pages, study.settings, keys, len(study.clips)
    )
    output = Entry(layout.REPORT, key)
    task = ReportTask(study.settings, study.clips, layout.poses(recorded, study.clips[0]), output)
    return Job("report", "study", task, [output], inputs + needs)
