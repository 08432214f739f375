"""Streams one video through the detectors and a method, and checks what comes out."""

import os
from functools import partial
from pathlib import Path

from tqdm import tqdm

from gaitprivacy.anonymizers.base import Setup, apply
from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.core.workspace import user_cache
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import CONTAINERS, write_video
from gaitprivacy.stages.expose.cast import Spool
from gaitprivacy.stages.standalone import fetch_models, is_simulated, reserved, source_of
from gaitprivacy.stages.verify.evidence import Evidence, Verification
from gaitprivacy.stages.verify.spans import Span, spans
from gaitprivacy.stages.verify.videos import Checker
from gaitprivacy.study.document import Document
from gaitprivacy.study.load import check_weights, load_study, parse_study
from gaitprivacy.study.model import StudySettings
from gaitprivacy.study.plan.domain_jobs import in_either_environment
from gaitprivacy.study.seeds import expand_seeds
from gaitprivacy.study.settings.anonymizers import Anonymizer
from gaitprivacy.study.settings.base import Component
from gaitprivacy.study.sweeps import expand_sweeps
from gaitprivacy.vision.detectors import sightings, with_harder_search
from gaitprivacy.vision.people import Sightings
from gaitprivacy.vision.views import Looker


class Anonymized(dict[str, int]):
    """The counts of frames: all, and those that were covered in doubt."""

    doubts: dict[str, list[Span]]  # where the anonymizer itself was unsure, by reason
    verification: Verification | None = None  # None if the check was skipped


def anonymize_video(
    source: Path,
    target: Path,
    name: str,
    study: Path | None,
    force: bool,
    mirror: str | None,
    check: bool,
    topic: str = "",
) -> Anonymized:
    _check_paths(source, target)
    with reserved(target):
        _refuse_existing(target, force)
        return _anonymize(source, target, name, study, force, mirror, check, topic)


def _refuse_existing(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise AuditError(f"{path} exists already. Name another file, or add --force.")


def _anonymize(
    source: Path,
    target: Path,
    name: str,
    study: Path | None,
    force: bool,
    mirror: str | None,
    check: bool,
    topic: str,
) -> Anonymized:
    settings, method, fitted = choose(name, study, [source], topic)
    description = Path(layout.description(str(target)))
    if method.is_redrawn:
        _refuse_existing(description, force)
    video = Video(source_of(source, settings))
    hardware = Hardware(len(os.sched_getaffinity(0)), settings.device)
    fetch_models(makers(settings, method), mirror)
    evidence = Evidence(target.with_name(target.name + layout.EVIDENCE))
    checker, dismissed = None, {}
    if check:  # whatever keeps it from running is told before the work, and not after it
        fetch_models([settings.pose, *settings.searchers], mirror)
        checker, dismissed = Checker(settings, method.judged_region, hardware), evidence.dismissed()
        evidence.make_folder()
    seen = Spool()

    def noted() -> Sightings:
        """The check takes what the plain detectors saw, and nothing that the method adds."""
        for image, people in sightings(video, settings, hardware):
            if check:
                seen.append(people)
            yield image, people

    found = partial(with_harder_search, noted(), video, settings, hardware)
    setup, looker = Setup(hardware, fitted, camera=video.camera), None
    if settings.is_scanned:
        looker = Looker(settings.pose, settings.segmentation, hardware, user_cache())
    footage = Footage.of(video, method, found, setup, looker=looker)
    release = apply(method, "video", footage)
    times = release.times if method.is_redrawn else video.times
    bar = tqdm(release, "anonymizing", len(times), unit="frame", disable=None)
    with bar, atomic(target) as path:
        write_video(path, bar, times, CONTAINERS[target.suffix.lower()])
        evidence.clear()  # it is that of the video which is now replaced
        if method.is_redrawn:
            evidence.make_folder()
            release.save(description, evidence.scenes)
    done = Anonymized(+footage.counts, frames=len(video))
    done.doubts = {why: spans(own, video.times) for why, own in footage.doubts.items() if own}
    if checker:
        known = seen if len(seen) == len(video) else None
        output = Source(str(target), is_recut=method.is_redrawn)
        checked = checker.own_output(target.name, video, output, known, method.is_in_place)
        done.verification = evidence.write(
            target, checker.region, [checked], dismissed, done.doubts
        )
    return done


def _check_paths(source: Path, target: Path) -> None:
    if not source.exists():
        raise AuditError(f"{source} does not exist.")
    if target.exists() and target.samefile(source):
        raise AuditError(f"{target} is the input, which is never overwritten. Name another file.")
    if target.suffix.lower() not in CONTAINERS or target.is_dir():
        raise AuditError(f"{target} must be a file that ends in {', '.join(CONTAINERS)}.")


def makers(settings: StudySettings, method: Anonymizer) -> tuple[Component, ...]:
    """The method, and the detectors that it needs."""
    return (method, settings.pose, settings.segmentation) if method.needs_people else (method,)


def choose(
    name: str, study: Path | None, sources: list[Path], topic: str
) -> tuple[StudySettings, Anonymizer, Path]:
    """`name` is one of the study's anonymizers, or a method. Also returns what it has learned."""
    document = Document([study] if study else [], {"topic": topic} if topic else {})
    expand_sweeps(document)
    expand_seeds(document)
    listed = document.data.get("anonymizers") or {}
    same = [
        own for own in listed if isinstance(listed[own], dict) and listed[own].get("method") == name
    ]
    if name not in listed and len(same) > 1:
        raise AuditError(f"{study} has several settings for {name}. Name one: {', '.join(same)}.")
    name = same[0] if same and name not in listed else name
    document.data["anonymizers"] = {name: listed.get(name, {"method": name})}
    settings = parse_study(document, StudySettings)
    check_weights(settings, document, bool(settings.simulate) and all(map(is_simulated, sources)))
    method = settings.anonymizers[name]
    if method.delivery():
        raise AuditError("`precomputed` names videos that exist already. Choose another method.")
    if (imitation := method.imitation()) and imitation.gallery_seed is not None:
        raise AuditError("`targets: gallery` would frame a real person. Use `targets: simulated`.")
    if not method.fitting():
        return settings, method, Path()
    if not study or name not in listed:
        raise AuditError(
            f"{name} first learns from a study's people. List it under that study's "
            "`anonymizers`, run `gaitprivacy run STUDY all_fit`, and add --study STUDY."
        )
    for jobs in in_either_environment(load_study([study])):
        if jobs.fits[(folder := Path(jobs.fitted(name))).name].is_fresh():
            return settings, method, folder
    raise AuditError(f"{name} has not learned yet. Run `gaitprivacy run {study} all_fit` here.")
