"""What each stage is asked to do. A stage sees its task, and nothing else of the study."""

from dataclasses import dataclass
from typing import Any, Literal

from gaitprivacy.core.attacks import Attack
from gaitprivacy.core.cache import Entry
from gaitprivacy.core.clips import Clip, Input
from gaitprivacy.core.domains import Domain, Frames
from gaitprivacy.core.source import Camera
from gaitprivacy.study.attributes import Attribute
from gaitprivacy.study.model import Study
from gaitprivacy.study.settings.anonymizers import Anonymizer, Fitting
from gaitprivacy.study.settings.appearance import Features
from gaitprivacy.study.settings.classifiers import AnyClassifier
from gaitprivacy.study.settings.cohort import Cohort
from gaitprivacy.study.settings.detectors import (
    Detector,
    PoseEstimator,
)
from gaitprivacy.study.settings.recognizers import Recognizer
from gaitprivacy.study.splits import Fold, TestClips
from gaitprivacy.study.sweeps import Dose

Work = list[tuple[Clip, Entry]]


@dataclass(frozen=True)
class CheckTask:
    input: Input
    originals: Domain
    clips: list[Clip]
    files: list[tuple[Domain, dict[str, str]]]  # each supplied domain, with its keys by clip id
    output: Entry | None  # None where only a few clips are asked for


@dataclass(frozen=True)
class SimulateTask:
    cohort: Cohort
    work: Work


@dataclass(frozen=True)
class PosesTask:
    model: PoseEstimator
    domain: Domain
    work: Work


@dataclass(frozen=True)
class ScanTask:
    pose: Detector
    segmentation: Detector
    domain: Domain
    work: Work


@dataclass(frozen=True)
class DetectTask:
    segmentation: Detector
    domain: Domain
    work: Work


@dataclass(frozen=True)
class SearchTask:
    pose: Detector
    detectors: tuple[Detector, ...]
    domain: Domain
    work: Work


@dataclass(frozen=True)
class OutlineTask:
    domain: Domain
    work: Work


@dataclass(frozen=True)
class LookTask:
    features: Features
    domain: Domain
    work: Work


@dataclass(frozen=True)
class IngestTask:
    input: Input
    domain: Domain
    work: Work


@dataclass(frozen=True)
class FitTask:
    fitting: Fitting
    originals: Domain
    clips: list[Clip]
    output: Entry


@dataclass(frozen=True)
class AnonymizeTask:
    name: str
    anonymizer: Anonymizer
    input: Input
    originals: Domain
    fitted: str  # the folder of its fitting
    surveyed: str  # and of its survey, if it has one
    targets: dict[str, Clip]  # by clip id, the walk to imitate
    fitted_on: set[str]  # the subjects whom it learned from or imitates
    scanners: tuple[Detector, Detector] | None  # of poses and masks, if the harder search ran
    work: Work


@dataclass(frozen=True)
class ExposeTask:
    domain: Domain
    originals: Domain
    region: Literal["face", "body"]
    is_in_place: bool  # whether the method is known to paint on the original's own frames
    dismissed: frozenset[str]  # the ids of findings
    work: Work


@dataclass(frozen=True)
class ContactTask:
    input: Input
    domain: Domain
    clips: list[Clip]
    output: Entry


@dataclass(frozen=True)
class PairTask:
    input: Input
    silhouettes: bool  # whether the domain has them
    domain: Domain
    clips: list[Clip]
    common_run: bool
    min_confidence: float
    camera: Camera | None
    output: Entry


@dataclass(frozen=True)
class TrainTask:
    recognizer: Recognizer
    seed: int
    fps: float | None
    training: tuple[Frames, ...]
    clips: list[Clip]
    folder: str
    output: Entry


@dataclass(frozen=True)
class EvaluateTask:
    recognizer: Recognizer
    folder: str  # of the model; empty for stored embeddings
    attacks: list[Attack]
    tests: dict[str, TestClips]
    mapped: list[str]  # the anonymizers that get a map of their embeddings
    input: Input
    domains: dict[str, Domain]
    output: Entry
    distances: Entry


@dataclass(frozen=True)
class Run:
    """One model in one fold, and its files."""

    recognizer: str
    seed: int
    fold: int
    training: tuple[Frames, ...]
    record: str
    distances: str
    built_in: bool
    fusion_weight: float
    sees_pixels: bool


@dataclass(frozen=True)
class Impersonation:
    """An anonymizer that was optimised against recognizers."""

    black_box: dict[str, bool]  # by recognizer: whether it is unlike every surrogate
    targets: dict[str, str]  # each clip's target person; empty for simulated targets


@dataclass(frozen=True)
class ClassifyTask:
    classifier: AnyClassifier
    sees: str
    folds: list[Fold]
    model_keys: list[str]  # of each fold's training
    anonymizers: list[str]
    output: Entry


@dataclass(frozen=True)
class InferTask:
    attributes: dict[str, Attribute]
    clips: list[Clip]
    modalities: list[Input]
    domains: list[str]
    output: Entry


@dataclass(frozen=True)
class JudgeTask:
    folds: list[Fold]
    attacks: list[Attack]
    runs: list[Run]
    coverage: dict[str, str]  # each anonymizer's file of rows
    imitations: dict[str, Impersonation]  # by anonymizer
    margin: float
    output: Entry
    background: list[Run]  # of the recognizer that sees it alone; they are not among `runs`
    releases: dict[str, list[str]]  # for each verdict, the domain of each of the anonymizer's seeds
    learns: dict[str, bool]  # for every recognizer in the verdict


@dataclass(frozen=True)
class TabulateTask:
    """Each part is a file of rows by table name, and the columns to add to its rows."""

    parts: list[tuple[str, dict[str, Any]]]
    splits: dict[str, list[Fold]]
    sweeps: dict[str, Dose]  # by anonymizer
    repeats: dict[str, str]  # an anonymizer's further seeds, each with its name
    outputs: dict[str, Entry]  # by table name
    latex: Entry | None  # of the comparison


@dataclass(frozen=True)
class ReportTask:
    study: Study
    clips: list[Clip]
    sweeps: dict[str, Dose]  # by anonymizer
    repeats: dict[str, str]  # an anonymizer's further seeds, each with its name
    sample_poses: str  # empty if the study has none
    figures: list[str]  # that the workflow has declared
    output: Entry
