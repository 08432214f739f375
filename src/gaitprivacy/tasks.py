"""What each stage is asked to do. A stage sees its task, and nothing else of the study."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaitprivacy.anonymize.base import Anonymizer
    from gaitprivacy.cache import Entry
    from gaitprivacy.clips import Clip
    from gaitprivacy.detect.settings import BackgroundSubtraction
    from gaitprivacy.domains import Domain, Frames
    from gaitprivacy.recognizers.base import Recognizer
    from gaitprivacy.simulate.settings import Cohort
    from gaitprivacy.study.model import Study
    from gaitprivacy.study.splits import SplitClips, TestClips
    from gaitprivacy.yolo.settings import MaskModel, PoseModel

    Work = list[tuple[Clip, Entry]]


@dataclass(frozen=True)
class SimulateTask:
    cohort: Cohort
    work: Work


@dataclass(frozen=True)
class PosesTask:
    model: PoseModel
    domain: Domain
    work: Work


@dataclass(frozen=True)
class DetectTask:
    segmentation: MaskModel | BackgroundSubtraction
    originals: Domain
    work: Work


@dataclass(frozen=True)
class AnonymizeTask:
    name: str
    anonymizer: Anonymizer
    originals: Domain
    work: Work


@dataclass(frozen=True)
class PairTask:
    anonymizer: str
    clips: list[Clip]
    common_run: bool
    min_confidence: float
    output: Entry


@dataclass(frozen=True)
class TrainTask:
    recognizer: Recognizer
    seed: int
    frames: Frames
    clips: list[Clip]
    folder: str
    output: Entry


@dataclass(frozen=True)
class EvaluateTask:
    recognizer: Recognizer
    folder: str
    cells: list[tuple[Frames, Frames]]  # gallery, probes
    tests: dict[str, TestClips]
    output: Entry


@dataclass(frozen=True)
class TabulateTask:
    """Each part is a file of rows by table name, and the columns to add to its rows."""

    parts: list[tuple[str, dict[str, Any]]]
    splits: dict[str, SplitClips]
    outputs: dict[str, Entry]  # by table name


@dataclass(frozen=True)
class ReportTask:
    study: Study
    clips: list[Clip]
    output: Entry
