"""What an anonymizer is: one that works on video, on poses or on silhouettes."""

from typing import ClassVar, Literal, NamedTuple

from gaitprivacy.core.clips import Input
from gaitprivacy.core.schema import Ids, Seed, Settings
from gaitprivacy.study.settings.base import Component

Covers = Literal["none", "face", "body"]


class Fit(Settings):
    """A method that [learns](anonymizers.md#learning) takes this block as `fit`."""

    subjects: Ids | None = None
    """The people to learn from. By default they are those who are in no test."""


class Fitting(Component):
    """All that decides what a method learns. Methods with equal fittings share one.

    Its code is `fit(settings, examples, folder, hardware)`. Whatever the folder holds is from an
    unfinished run of this same fitting.
    """

    name: ClassVar[str]  # of its folder
    sees: ClassVar[Input]
    labelled: ClassVar[bool] = False  # whether it needs the sheet's `label`
    reads_labels: ClassVar[bool] = False  # whether it learns from them where there are some

    fit: Fit = Fit()


class Delivery(NamedTuple):
    """Files that were anonymized elsewhere."""

    pattern: str
    undistort: bool


class Imitation(NamedTuple):
    """How a method was optimised against recognizers."""

    surrogates: frozenset[str]  # their architectures
    gallery_seed: int | None  # of the draw of real people as targets; None for simulated ones
    features: frozenset[str] = frozenset()  # the models whose features a surrogate shares


class Anonymizer(Component):
    """Anything that a study can list under `anonymizers`.

    A stage calls `drivers[input]`, or else `code`, with the settings and then, by the input:
    the footage, for its frames; a clip's poses and the setup, for new poses; or a clip's
    silhouettes, a target and the setup, for new silhouettes.
    """

    takes: ClassVar[tuple[Input, ...]] = ("video",)
    drivers: ClassVar[dict[Input, str]] = {}

    method: str

    @property
    def shown_name(self) -> str:
        """What messages call it."""
        return self.method

    @property
    def region(self) -> Covers:
        """What it claims to hide."""
        return "body"

    @property
    def judged_region(self) -> Literal["face", "body"]:
        """A method that covers nothing leaves the whole body exposed."""
        return "face" if self.region == "face" else "body"

    @property
    def is_in_place(self) -> bool:
        """Whether it is known to paint on the original's own frames."""
        return self.code.startswith("gaitprivacy.") and not isinstance(self, ExternalAnonymizer)

    @property
    def needs_people(self) -> bool:
        """Whether it is told where the people in a video are."""
        return False

    @property
    def covers_motion(self) -> bool:
        return False

    @property
    def shows_silhouettes(self) -> bool:
        """Whether a video study has to measure them, even if no recognizer sees them."""
        return False

    def fitting(self) -> Fitting | None:
        """What it has to learn first."""
        return None

    def survey(self) -> Fitting | None:
        """What it has to measure of the site first, from every clip and without their names."""
        return None

    @property
    def is_redrawn(self) -> bool:
        """Whether its clips are drawn from a description, and may be of another length."""
        return False

    def delivery(self) -> Delivery | None:
        return None

    def imitation(self) -> Imitation | None:
        return None

    def modules(self) -> list[str]:
        return super().modules() + [name.partition(":")[0] for name in self.drivers.values()]


class VideoAnonymizer(Anonymizer):
    """It is told where people are, and covers them all.

    Its code is `anonymize(settings, footage)`, which yields a BGR image for each frame.
    """

    covers: ClassVar[Covers] = "body"

    motion: bool = True
    """Whether whatever moves is covered too, even if no detector finds it. See [Failing
    closed](anonymizers.md#failing-closed)."""

    @property
    def region(self) -> Covers:
        return self.covers

    @property
    def needs_people(self) -> bool:
        return self.covers != "none"

    @property
    def covers_motion(self) -> bool:
        return self.motion


class PoseAnonymizer(VideoAnonymizer):
    """It works on poses. In a video, each person is erased and drawn as a neutral figure.

    Its code is `move(settings, walk, random, setup)`, which returns the walk to release, at the
    same times. `random` is the walk's own.
    """

    takes = ("video", "poses")
    drivers = {
        "video": "gaitprivacy.anonymizers.figures:redrawn",
        "poses": "gaitprivacy.anonymizers.figures:moved_poses",
    }

    seed: Seed = 0
    """The seed of the method's random choices."""


class SilhouetteAnonymizer(VideoAnonymizer):
    """It works on silhouettes. In a video, each person is erased and drawn as the new shape.

    Its code is `protect(settings, source, target, random, setup)`, which returns [T, 64, 64] uint8
    in the source's boxes. T may be 1, or thousands. `random` is the source's own, and only an
    imitation of the gallery gets a target.
    """

    takes = ("video", "silhouettes")
    drivers = {
        "video": "gaitprivacy.anonymizers.shapes:reshaped",
        "silhouettes": "gaitprivacy.anonymizers.shapes:protected_silhouettes",
    }

    seed: Seed = 0
    """The seed of the method's random choices."""

    @property
    def shows_silhouettes(self) -> bool:
        return True


class ExternalAnonymizer(Anonymizer):
    """It finds people by itself, so the study states what it should hide."""

    covers: Covers = "body"
    """What it claims to hide, and so what the check of exposure looks at."""

    @property
    def region(self) -> Covers:
        return self.covers
