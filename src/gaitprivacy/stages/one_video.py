"""Streams one video through the detectors and a method, in memory that does not grow."""

import filecmp
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from tqdm import tqdm

from gaitprivacy.anonymizers.base import Setup, apply
from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.core.workspace import require_writable
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import CONTAINERS, write_video
from gaitprivacy.study.document import Document
from gaitprivacy.study.load import check_weights, load_study, parse_study
from gaitprivacy.study.model import StudySettings
from gaitprivacy.study.plan.domain_jobs import in_either_environment
from gaitprivacy.study.seeds import expand_seeds
from gaitprivacy.study.settings.anonymizers import Anonymizer
from gaitprivacy.study.settings.base import Component
from gaitprivacy.study.sweeps import expand_sweeps
from gaitprivacy.study.weights.download import fetch_weights, set_aside_damaged
from gaitprivacy.vision.detectors import sightings, with_harder_search


def anonymize_video(
    source: Path, target: Path, name: str, study: Path | None, force: bool, mirror: str | None
) -> Counter[str]:
    """Returns the counts of frames: all, and those that were covered in doubt."""
    _check_paths(source, target)
    with reserved(target):
        if target.exists() and not force:
            raise AuditError(f"{target} exists already. Name another file, or add --force.")
        return _anonymize(source, target, name, study, mirror)


@contextmanager
def reserved(target: Path) -> Iterator[None]:
    """Keeps other runs from writing `target`, however they spell it."""
    real = target.resolve()
    path = real.with_name(f".{real.name}.lock")
    require_writable(real.parent)
    try:
        lock = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise AuditError(
            f"Another run is writing {target}. Wait, or choose another name."
        ) from None
    with lock:
        try:
            yield
        finally:
            path.unlink(missing_ok=True)  # while it is held; filelock never keeps a deleted file


def _anonymize(
    source: Path, target: Path, name: str, study: Path | None, mirror: str | None
) -> Counter[str]:
    settings, method, fitted = choose(name, study, source)
    video = Video(Source(str(source), camera=settings.camera, folder_fps=settings.folder_fps))
    hardware = Hardware(len(os.sched_getaffinity(0)), settings.device)
    used = (method, settings.pose, settings.segmentation) if method.needs_people else (method,)
    fetch_models(used, mirror)
    seen = sightings(video, settings, hardware)
    found = partial(with_harder_search, seen, video, settings, hardware)
    footage = Footage.of(video, method, found, Setup(hardware, fitted))
    bar = tqdm(
        apply(method, "video", footage), "anonymizing", len(video), unit="frame", disable=None
    )
    with bar, atomic(target) as path:
        write_video(path, bar, video.times, CONTAINERS[target.suffix.lower()])
    return footage.counts + Counter(frames=len(video))


def fetch_models(components: Iterable[Component], mirror: str | None) -> None:
    files = [file for component in components for file in component.downloads()]
    set_aside_damaged(files)
    for file in map(Path, files):
        if not file.exists():
            fetch_weights(file, mirror)


def _check_paths(source: Path, target: Path) -> None:
    if not source.exists():
        raise AuditError(f"{source} does not exist.")
    if target.exists() and target.samefile(source):
        raise AuditError(f"{target} is the input, which is never overwritten. Name another file.")
    if target.suffix.lower() not in CONTAINERS or target.is_dir():
        raise AuditError(f"{target} must be a file that ends in {', '.join(CONTAINERS)}.")


def choose(name: str, study: Path | None, source: Path) -> tuple[StudySettings, Anonymizer, Path]:
    """`name` is one of the study's anonymizers, or a method. Also returns what it has learned."""
    document = Document([study] if study else [])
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
    check_weights(settings, document, settings.simulate is not None and is_simulated(source))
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


def is_simulated(source: Path) -> bool:
    """A simulated study's models would miss the people in any other video."""
    simulated = Path("results/recordings").rglob("*.mp4")
    return source.is_file() and any(filecmp.cmp(source, own, shallow=False) for own in simulated)
