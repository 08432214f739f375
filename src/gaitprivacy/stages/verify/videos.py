"""Checks each delivered video against its original."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tqdm import tqdm

from gaitprivacy.anonymizers.retarget.description import Description
from gaitprivacy.anonymizers.retarget.reading import read_description
from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import legible, sha256
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.keys import digest
from gaitprivacy.core.source import Source
from gaitprivacy.core.workspace import user_cache
from gaitprivacy.data.formats.exposure import Finding
from gaitprivacy.data.video.decoding import open_video
from gaitprivacy.data.video.reader import Video
from gaitprivacy.stages.expose.cast import Cast, Spool
from gaitprivacy.stages.expose.checker import check
from gaitprivacy.stages.expose.patches import Region
from gaitprivacy.stages.expose.registration import Greys, Registration, register
from gaitprivacy.stages.expose.search import Searcher
from gaitprivacy.stages.standalone import fetch_models, is_simulated, reserved, source_of
from gaitprivacy.stages.verify.delivery import Pair, pair_videos
from gaitprivacy.stages.verify.evidence import Checked, Evidence, Verification
from gaitprivacy.stages.verify.figures import require_frames, without_figures
from gaitprivacy.stages.verify.review import Entry, illustrate
from gaitprivacy.study.document import Document
from gaitprivacy.study.load import check_weights, parse_study
from gaitprivacy.study.model import StudySettings
from gaitprivacy.vision.detectors import MaskFinder, PoseFinder, load_finders, sightings

EVIDENCE = "It is the evidence of a check, which shows people as they were recorded. Move it out."
UNLIKE = "Its figures are not those of its video, in {:,} frames."


def verify_videos(
    original: Path,
    delivered: Path,
    out: Path,
    study: Path | None,
    region: Region,
    mirror: str | None,
    topic: str = "",
) -> Verification:
    if region not in ("body", "face"):
        raise AuditError(f"`covers` is body or face, not {region!r}.")
    if out.resolve().is_relative_to(delivered.resolve()) or out.is_file():
        raise AuditError(f"{out} will show people. Name a folder outside {delivered}.")
    evidence = Evidence(out)
    evidence.make_folder()
    with reserved(evidence.table):
        evidence.clear()
        dismissed = evidence.dismissed()
        pairs = pair_videos(original, delivered)
        settings = _settings(study, pairs, topic)
        fetch_models([settings.pose, *settings.searchers], mirror)
        checker = Checker(settings, region, Hardware(len(os.sched_getaffinity(0)), settings.device))
        bar = tqdm(pairs, "checking", unit="video", disable=None)
        videos = (checked for pair in bar for checked in checker(pair))
        return evidence.write(delivered, region, videos, dismissed, {})


def _settings(study: Path | None, pairs: list[Pair], topic: str) -> StudySettings:
    document = Document([study] if study else [], {"topic": topic} if topic else {})
    document.data.pop("anonymizers", None)  # their programs and weights need not be here
    settings = parse_study(document, StudySettings)
    originals = (path for pair in pairs for path in pair.originals)
    check_weights(settings, document, bool(settings.simulate) and all(map(is_simulated, originals)))
    return settings


class Checker:
    def __init__(self, settings: StudySettings, region: Region, hardware: Hardware) -> None:
        self.settings, self.region, self.hardware = settings, region, hardware
        self.search = Searcher(settings.pose, settings.searchers, hardware, user_cache())
        self.open: Callable[[Source], Video] = Video

    @cached_property
    def finders(self) -> tuple[PoseFinder, MaskFinder]:
        return load_finders(self.settings, self.hardware)

    def __call__(self, pair: Pair) -> list[Checked]:
        """The video, and its description if it has one."""
        if pair.is_evidence:
            return [flagged(pair.name, pair.delivered, EVIDENCE, is_exposed=True)]
        shots: list[Description] = []
        problem = "Its video could not be judged."
        if pair.description:
            try:
                described = read_description(pair.description)
                require_frames(described, Video(Source(str(pair.delivered))))
                shots = described
            except AuditError as error:
                problem = str(error)

        def compare(release: Greys) -> list[Entry]:
            nonlocal problem
            _refuse_unjudgeable(pair)
            # A release may or may not have had the lens's distortion removed.
            video = Video(source_of(pair.originals[0], self.settings))
            raw = [Video(replace(video.source, undistort=False))] if video.camera else []
            readings = map(Greys, [*raw, video])
            original, registration = max(
                ((own, register(own, release)) for own in readings),
                key=lambda own: own[1].correlation,
            )
            cast = self._cast(release.video, None, False)
            if shots:
                cast, unlike = without_figures(cast, release, shots)
                problem = UNLIKE.format(unlike) if unlike else ""
            casts = self._cast(original.video, None, True), cast
            return self._entries(pair.name, original, release, registration, casts)

        fps = self.settings.folder_fps
        delivered = Source(str(pair.delivered), folder_fps=fps, is_recut=bool(shots))
        video = self._checked(pair.name, delivered, compare)
        if not pair.description:
            return [video]
        name = layout.description(pair.name)
        return [
            video,
            flagged(name, pair.description, problem) if problem else Checked(name, 1, []),
        ]

    def own_output(
        self,
        name: str,
        video: Video,
        output: Source,
        seen: Spool | None,
        is_in_place: bool,
        has_more: bool = False,
    ) -> Checked:
        """Of an anonymizer that was given the `video`, in which the detectors may have `seen`.
        `has_more` is as in a `Cast`."""

        def compare(release: Greys) -> list[Entry]:
            original = Greys(video)
            registration = None if is_in_place else register(original, release)
            before = replace(self._cast(video, seen, True), has_more=has_more)
            casts = before, self._cast(release.video, None, False)
            return self._entries(name, original, release, registration, casts)

        return self._checked(name, output, compare)

    def _checked(
        self, name: str, source: Source, compare: Callable[[Greys], list[Entry]]
    ) -> Checked:
        """A file that is no video counts as one frame."""
        frames = 1
        try:
            release = self.open(source)
            frames = len(release)
            return Checked(name, frames, compare(Greys(release)))
        except AuditError as error:
            return flagged(name, Path(source.path), str(error), frames)

    def _entries(
        self,
        name: str,
        original: Greys,
        release: Greys,
        registration: Registration | None,
        casts: tuple[Cast, Cast],
    ) -> list[Entry]:
        findings = check(original, release, registration, casts, self.region)
        placement = (registration or Registration.in_place(original, release)).placement
        return illustrate(name, findings, original.video, release.video, placement)

    def _cast(self, video: Video, seen: Spool | None, is_original: bool) -> Cast:
        seen = seen or Spool(
            own for _, own in sightings(video, self.settings, self.hardware, self.finders)
        )
        return Cast(seen, self.search(video, seen, is_original))


def flagged(
    name: str, path: Path, reason: str, frames: int = 1, is_exposed: bool = False
) -> Checked:
    """All of a file or a folder."""
    files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    key = "f" + digest(legible(name), *map(sha256, files))[:11]
    finding = Finding(key, is_exposed, reason, list(range(frames)), [], [])
    return Checked(name, frames, [Entry(name, finding)])


def _refuse_unjudgeable(pair: Pair) -> None:
    if not pair.originals:
        raise AuditError("No original has this name.")
    if len(pair.originals) > 1:
        raise AuditError(f"Its original may be {' or '.join(map(str, pair.originals))}.")
    if pair.delivered.is_file():
        with open_video(str(pair.delivered)) as (container, _):
            if len(container.streams.video) > 1:
                raise AuditError("It holds a second video or a cover picture. Remove that.")
