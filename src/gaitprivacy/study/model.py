"""The typed model of a study file. It validates, documents and supplies the defaults."""

import re
from itertools import chain, count
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    PositiveFloat,
    PositiveInt,
    Tag,
    model_validator,
)

from gaitprivacy.core.attacks import KINDS, Kind
from gaitprivacy.core.clips import DELIVERED, ORIGINAL, Input
from gaitprivacy.core.hardware import Device
from gaitprivacy.core.schema import DISTINCT, LISTED, Ids, Seed, Settings, Share
from gaitprivacy.core.source import Camera
from gaitprivacy.study.settings.appearance import Appearance, Background
from gaitprivacy.study.settings.classifiers import AnyClassifier, LinearClassifier
from gaitprivacy.study.settings.cohort import Cohort
from gaitprivacy.study.settings.detectors import (
    AnySegmentation,
    Detector,
    Detr,
    MaskModel,
    PoseModel,
)
from gaitprivacy.study.settings.pose_networks import GPGaitPlusPlus
from gaitprivacy.study.settings.recognizers import (
    GEI,
    FieldsAttack,
    Linear,
    PathAttack,
    SilhouetteFields,
    SilhouettePath,
)
from gaitprivacy.study.settings.registry import AnyAnonymizer, AnyPoseEstimator, AnyRecognizer
from gaitprivacy.study.settings.silhouette_networks import GaitBase


def _plain(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,63}", name):
        raise ValueError("a name becomes a folder: use up to 64 letters, digits and _ . + -")
    return name


def _not_original(name: str) -> str:
    if name.casefold() in (ORIGINAL, DELIVERED):
        raise ValueError("this name is kept for the recordings; choose another")
    if "+" in name:
        raise ValueError("tables join two domains with +; choose a name without it")
    return name


Name = Annotated[str, AfterValidator(_plain)]
Seeds = Annotated[tuple[Seed, ...], LISTED, DISTINCT]
Protocol = Literal["nearest", "pooled", "per-view"]

DEFAULT_RECOGNIZERS: dict[Input, dict[str, AnyRecognizer]] = {
    "video": {"gpgait++": GPGaitPlusPlus(), "linear": Linear(), "gei": GEI()},
    "poses": {"gpgait++": GPGaitPlusPlus(), "linear": Linear()},
    "silhouettes": {"gaitbase": GaitBase(), "gei": GEI()},
}


class Training(Settings):
    subjects: Ids
    """The people whom the recognizers learn from."""
    scenes: Ids | None = None
    """The scenes that they learn from: all, unless listed."""


class Test(Settings):
    subjects: Ids
    """The people who are tested. Each needs a clip in the gallery."""
    gallery: Ids
    """The scenes in which the attacker knows who is who."""
    probe: Ids
    """The scenes in which the attacker has to name people."""
    protocol: Protocol = "nearest"
    """How `accuracy.csv` names a probe. `nearest` uses the whole gallery. `pooled` leaves out the
    person's own walks of the same view, as for CCPG. `per-view` takes each other view in turn and
    averages, as for CASIA-B."""


class Split(Settings):
    """A fixed split lists its training people and its tests."""

    train: Training
    """The [training set](#train)."""
    tests: Annotated[dict[Name, Test], Field(min_length=1)]
    """Your name for each [test](#tests), and its settings."""


class Folds(Settings):
    """In cross-validation, each person is tested once, by recognizers that were trained on the
    other folds. The results form one test, called `pooled`."""

    folds: Annotated[int, Field(ge=2)]
    """The number of folds. People are dealt out in the order of their ids."""
    gallery: Ids | None = None
    """The gallery's scenes. Leave out both this and `probe` to have them [chosen for each
    person](research.md#choose-a-split)."""
    probe: Ids | None = None
    """The probes' scenes."""
    subjects: Ids | None = None
    """The people who take part: everyone, unless listed."""
    protocol: Protocol = "nearest"
    """As in a [test](#tests)."""

    @model_validator(mode="after")
    def _lists_both_or_neither(self) -> Self:
        if (self.gallery is None) != (self.probe is None):
            raise ValueError("give both `gallery` and `probe`, or neither to have them chosen")
        return self


class Partition(Settings):
    """A partition file of FastPoseGait or OpenGait gives the people of training and of one test,
    called `unseen`."""

    partition: str
    """A JSON file with `TRAIN_SET` and `TEST_SET`. An id without a recording is an error."""
    gallery: Ids
    """The gallery's scenes."""
    probe: Ids
    """The probes' scenes."""
    protocol: Protocol = "nearest"
    """As in a [test](#tests)."""


def _kind_of_split(block: object) -> str:
    keys = block if isinstance(block, dict) else getattr(block, "model_fields_set", ())
    return "cross-validated" if "folds" in keys else "listed" if "partition" in keys else "fixed"


AnySplit = Annotated[
    Annotated[Split, Tag("fixed")]
    | Annotated[Folds, Tag("cross-validated")]
    | Annotated[Partition, Tag("listed")],
    Discriminator(_kind_of_split),
]


class Report(Settings):
    """With either of these, the report becomes personal data."""

    names: bool = False
    """Whether the report and the summary show people's ids."""
    frames: bool = False
    """Whether the report shows the contact sheets."""


class About(Settings):
    title: str = "Gait privacy audit"
    """The title of the report."""
    source: str = ""
    """Where the recordings come from, and how to get them."""
    notes: tuple[str, ...] = ()
    """A list of assumptions and caveats, which the report repeats."""


class StudySettings(Settings):
    """Every setting, without what an audit needs of them together."""

    about: About = About()
    """[Text for the report](#about)."""
    recordings: str | None = None
    """A [sheet, a pattern or a toolbox's tree](inputs.md#the-sheet) that lists the clips."""
    simulate: Cohort | None = None
    """A [simulated cohort](#simulate), instead of recordings."""
    originals: bool = True
    """Set it to `false` if the recordings are anonymized already, and there are no others."""
    input: Input = "video"
    """What the recordings are. See [Inputs](inputs.md)."""
    folder_fps: PositiveFloat = 30
    """The frame rate of folders of frames, of pickles, and of pose files that state none."""
    fps: PositiveFloat | None = None
    """The frame rate at which recognizers get all walks. By default it is that of most training
    walks. A [checkpoint](recognizers.md#checkpoints) that stores a rate keeps its own."""
    camera: Camera | None = None
    """The [lens and the place of the camera](#camera)."""
    topic: str = ""
    """The image topic of ROS bags that have several, where the sheet names none."""
    pose: AnyPoseEstimator = PoseModel()
    """The [detector](#detectors) that finds poses."""
    segmentation: AnySegmentation = MaskModel()
    """The [detector](#detectors) that finds people's pixels."""
    second_detector: Detr | None = None
    """An [unrelated detector](#detr), with which the check of exposure also searches."""
    anonymizers: dict[Annotated[Name, AfterValidator(_not_original)], AnyAnonymizer] = {}
    """Your name for each [anonymizer](#anonymizers), and its settings."""
    pairing: Literal["all-frames", "common-run"] = "all-frames"
    """`common-run` keeps only the longest run of frames with a pose in both the original and the
    release, for training too."""
    min_joint_confidence: Share = 0
    """Displacement leaves out joints whose confidence in the original is lower than this."""
    recognizers: dict[Name, AnyRecognizer] = Field(
        default_factory=lambda known: DEFAULT_RECOGNIZERS[known.get("input", "video")]
    )
    """Your name for each [recognizer](#recognizers), and its settings."""
    classifier: AnyClassifier = LinearClassifier()
    """The [classifier](#classifiers) that reads the sheet's `label`, to measure utility."""
    attributes: Annotated[tuple[str, ...], LISTED] = ()
    """The columns of the sheet that an attacker [tries to infer](verdict.md#attributes)."""
    splits: dict[Name, AnySplit] = {}
    """Your name for each [split](#splits), which says who is trained on and who is tested."""
    seeds: Seeds = (0,)
    """Each recognizer is trained once for each of these seeds."""
    attacks: Annotated[tuple[Kind, ...], LISTED, DISTINCT] = KINDS
    """The [attacks](verdict.md#the-attacks) to make. With fewer than all four, nothing is
    cleared."""
    margin: Annotated[float, Field(gt=0, le=0.25)] = 0.1
    """How far above chance an attack's upper bound may lie when an anonymizer is cleared."""
    dismissed: str | None = None
    """A file of [false alarms of exposure](releases.md#dismissing-a-false-alarm)."""
    report: Report = Report()
    """What the [report](#report) may show of real people."""
    clips_per_job: PositiveInt = 300
    """The most clips in one job. It changes no result."""
    device: Device = "auto"
    """Where networks run. `auto` takes a [GPU](cluster.md#gpus) if PyTorch can use one."""
    private: bool = True
    """Whether results and logs are for their owner alone. With `false`, the umask decides."""

    @property
    def is_scanned(self) -> bool:
        """Whether anonymizers also search for small and tilted people. The example's model knows
        only upright simulated walkers of one size, and would find nobody more."""
        return isinstance(self.segmentation, MaskModel) or not self.pose.knows_only_simulated_people

    @property
    def searchers(self) -> tuple[Detector, ...]:
        """The detectors with which the check of exposure searches."""
        return self.segmentation, *([self.second_detector] if self.second_detector else [])


class Study(StudySettings):
    @property
    def attackers(self) -> dict[str, AnyRecognizer]:
        """The study's recognizers, and the attacks that are always made."""
        is_posed = self.input != "silhouettes"
        built_in = (
            (PathAttack(), FieldsAttack()) if is_posed else (SilhouettePath(), SilhouetteFields())
        )
        attackers = dict(self.recognizers)
        on_pixels = [Appearance(), Background()] if self.input == "video" else []
        for attack in (*built_in, *on_pixels):
            # The user's names come first. Some file systems ignore case.
            taken = {name.casefold() for name in attackers}
            names = chain([attack.model], (f"{attack.model}-{number}" for number in count(2)))
            attackers[next(name for name in names if name not in taken)] = attack
        return attackers

    @property
    def modalities(self) -> list[Input]:
        """What is measured of each domain. A video always gives poses."""
        if self.input != "video":
            return [self.input]
        attacked = self.splits and any(r.sees == "silhouettes" for r in self.recognizers.values())
        reshaped = any(method.shows_silhouettes for method in self.anonymizers.values())
        return ["poses", "silhouettes"] if attacked or reshaped else ["poses"]

    @property
    def classifier_sees(self) -> Input:
        return self.classifier.sees[0] if self.input == "video" else self.input

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.recordings is None) == (self.simulate is None):
            raise ValueError(
                "give either `recordings` (a sheet or a pattern) or `simulate`. If anonymized "
                "videos are all there is, give them as `recordings`, with `originals: false`"
            )
        if self.simulate and self.input != "video":
            raise ValueError("`simulate` gives videos; leave `input` out")
        if self.simulate and self.attributes:
            raise ValueError("`attributes` are columns of a sheet, and `simulate` has none")
        if not self.originals and (self.anonymizers or not self.splits):
            raise ValueError("with `originals: false`, give `splits` and no `anonymizers`")
        if {"fusion", "path"} & set(self.recognizers):
            raise ValueError("the recognizers `fusion` and `path` are built in; rename yours")
        if self.splits and not self.recognizers:
            raise ValueError("`splits` need a recognizer; add one under `recognizers`")
        if "recognizers" in self.model_fields_set and self.recognizers and not self.splits:
            raise ValueError("`recognizers` need people to train and test on; add `splits`")
        if not self.splits and not self.anonymizers:
            raise ValueError("there is nothing to audit; add `anonymizers` and `splits`")
        return self
