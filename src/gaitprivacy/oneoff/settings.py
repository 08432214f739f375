"""The method and the models for one video, from a study or from the defaults."""

import filecmp
from pathlib import Path

from gaitprivacy.anonymize.base import Anonymizer
from gaitprivacy.anonymize.command import Command
from gaitprivacy.anonymize.precomputed import Precomputed
from gaitprivacy.anonymize.reshape import Reshape
from gaitprivacy.errors import AuditError
from gaitprivacy.planning.domain_jobs import DomainJobs
from gaitprivacy.study.document import Document
from gaitprivacy.study.load import check_weights, load_study, parse_study
from gaitprivacy.study.model import StudySettings
from gaitprivacy.study.sweeps import expand_sweeps


def choose(
    name: str, study: Path | None, source: Path
) -> tuple[StudySettings, Anonymizer | Command, Path]:
    """`name` is one of the study's anonymizers, or a method. Also returns what it has learned."""
    document = Document([study] if study else [])
    expand_sweeps(document)
    listed = document.data.get("anonymizers") or {}
    same = [
        own for own in listed if isinstance(listed[own], dict) and listed[own].get("method") == name
    ]
    if name not in listed and len(same) > 1:
        raise AuditError(f"{study} has several settings for {name}. Name one: {', '.join(same)}.")
    name = same[0] if same and name not in listed else name
    document.data["anonymizers"] = {name: listed.get(name, {"method": name})}
    settings = parse_study(document, StudySettings)
    check_weights(settings, document, settings.simulate is not None and _is_simulated(source))
    method = settings.anonymizers[name]
    if isinstance(method, Precomputed):
        raise AuditError("`precomputed` names videos that exist already. Choose another method.")
    if isinstance(method, Reshape) and method.targets == "gallery":
        raise AuditError("`targets: gallery` would frame a real person. Use `targets: simulated`.")
    if not method.lesson():
        return settings, method, Path()
    if not study or name not in listed:
        raise AuditError(
            f"{name} first learns from a study's people. List it under that study's "
            "`anonymizers`, run `gaitprivacy run STUDY all_fit`, and add --study STUDY."
        )
    jobs = DomainJobs(load_study([study]))
    folder = Path(jobs.fitted(name))
    if not jobs.fits[folder.name].outputs[0].is_fresh():
        raise AuditError(f"{name} has not learned yet. Run `gaitprivacy run {study} all_fit` here.")
    return settings, method, folder


def _is_simulated(source: Path) -> bool:
    """A simulated study's models would miss the people in any other video."""
    simulated = Path("results/recordings").rglob("*.mp4")
    return source.is_file() and any(filecmp.cmp(source, own, shallow=False) for own in simulated)
