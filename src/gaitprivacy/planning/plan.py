"""All the jobs of a study, in an order in which they can run."""

from typing import Any

from gaitprivacy import layout
from gaitprivacy.cache import Entry, Job, code_key, settings_key
from gaitprivacy.clips import ORIGINAL
from gaitprivacy.files import sha256
from gaitprivacy.installation import PACKAGE
from gaitprivacy.planning.attack_jobs import AttackJobs
from gaitprivacy.planning.clip_jobs import ClipJobs, PerClip
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.splits import SplitClips
from gaitprivacy.tasks import PairTask, ReportTask, TabulateTask


def plan_jobs(study: CheckedStudy) -> list[Job]:
    clips = ClipJobs(study)
    attacks = AttackJobs(study, clips.poses)
    pairs = {name: _pair(study, name, clips.poses) for name in study.settings.anonymizers}
    pair_parts = [(job, {"anonymizer": name}) for name, job in pairs.items()]
    tables = [
        _tabulate("pairs", ["displacement", "coverage"], pair_parts, {}),
        _tabulate("attacks", ["accuracy", "loss", "models", "splits"], attacks.parts, study.splits),
    ]
    return [*clips.jobs, *pairs.values(), *attacks.jobs, *tables, _report(study, tables, clips)]


def _pair(study: CheckedStudy, anonymizer: str, poses: dict[str, PerClip]) -> Job:
    options = study.settings.pairing == "common-run", study.settings.min_joint_confidence
    sides = poses[ORIGINAL], poses[anonymizer]
    inputs = [side.key_for(study.clips) for side in sides]
    key = settings_key(code_key("gaitprivacy.pair.stage"), options, inputs)
    output = Entry(f"results/pairs/{anonymizer}.json", key)
    needs = [job for side in sides for job in side.jobs_for(study.clips)]
    return Job(
        "pair", anonymizer, PairTask(anonymizer, study.clips, *options, output), [output], needs
    )


def _tabulate(
    name: str,
    tables: list[str],
    parts: list[tuple[Job, dict[str, Any]]],
    splits: dict[str, SplitClips],
) -> Job:
    inputs = [(job.key, columns) for job, columns in parts]
    key = settings_key(code_key("gaitprivacy.tabulate.stage"), inputs)
    outputs = {table: Entry(layout.table(table), key) for table in tables}
    files = [(job.outputs[0].path, columns) for job, columns in parts]
    needs = list(dict.fromkeys(job for job, _ in parts))
    return Job(
        "tabulate", name, TabulateTask(files, splits, outputs), list(outputs.values()), needs
    )


def _report(study: CheckedStudy, tables: list[Job], clips: ClipJobs) -> Job:
    code = code_key("gaitprivacy.report.stage"), sha256(PACKAGE / "report/report.html.jinja")
    originals = clips.poses[ORIGINAL]
    inputs = [job.key for job in tables], originals.key_for(study.clips)
    output = Entry(layout.REPORT, settings_key(code, study.settings, inputs))
    needs = tables + originals.jobs_for(study.clips)
    return Job("report", "study", ReportTask(study.settings, study.clips, output), [output], needs)
