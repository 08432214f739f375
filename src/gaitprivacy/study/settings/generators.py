"""The settings of the anonymizers that paint synthetic people."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from gaitprivacy.core.keys import recording_key
from gaitprivacy.core.schema import Precision, Seed, Share
from gaitprivacy.study.settings.anonymizers import Fit, Fitting, VideoAnonymizer
from gaitprivacy.study.settings.detectors import OFFICIAL_FOLDER
from gaitprivacy.study.weights import published


class DeepPrivacy2(VideoAnonymizer):
    """It paints [a synthetic person](anonymizers.md#deepprivacy2) over each real one."""

    code = "gaitprivacy.anonymizers.deepprivacy2.pipeline:anonymize"
    method: Literal["deepprivacy2"] = "deepprivacy2"
    gpu = True

    weights: str | None = None
    """A folder that holds the three published files. Without it, they are downloaded."""
    generator: str | None = None
    """A `styleganL` file of your own, in place of the published one. Its hash is not checked."""
    seed: Seed = 0
    """The seed of the styles. It changes nothing with `truncation: 0` and no `multi_modal`."""
    truncation: Share = 0
    """At 0 everyone gets the one mean style, and at 1 styles are fully random."""
    multi_modal: bool = False
    """Whether styles start from one of the generator's cluster centres, not from the mean."""
    track: bool = True
    """Whether a person keeps their style from frame to frame."""
    min_score: Annotated[float, Field(ge=0.01, lt=1)] = 0.3
    """The lowest score at which a detection of either R-CNN counts."""
    precision: Precision = "auto"
    """`auto` takes bfloat16 where the hardware has it."""
    fail_closed: bool = True
    """Whether to cover those who are not replaced. The original leaves them as they are."""
    window: bool = False
    """Whether to detect only around the people whom the study's own models found. It is faster, but
    masks differ a little from the published method's."""

    @model_validator(mode="after")
    def _has_its_files(self) -> Self:
        if self.generator and not self.files[2].is_file():
            raise ValueError(f"{self.generator} is no file; give a path from the working directory")
        if self.weights and (missing := [file for file in self.files if not file.is_file()]):
            raise ValueError(
                f"{self.weights} lacks weights. Leave `weights` out to have them downloaded, or "
                + "; ".join(f"save {published.address(file.name)} as {file}" for file in missing)
            )
        return self

    @property
    def files(self) -> tuple[Path, Path, Path]:
        """Those of Mask R-CNN, the CSE R-CNN and the generator."""
        folder = Path(self.weights).expanduser() if self.weights else OFFICIAL_FOLDER
        own = Path(self.generator).expanduser() if self.generator else None
        detectors = folder / published.MASK_RCNN, folder / published.CSE_RCNN
        return *detectors, own or folder / published.GENERATOR

    @property
    def has_one_style(self) -> bool:
        return not self.truncation and not self.multi_modal

    def downloads(self) -> list[str]:
        return [] if self.weights else list(map(str, self.files[: 2 if self.generator else 3]))

    def notices(self) -> list[str]:
        if not self.has_one_style or "seed" not in self.model_fields_set:
            return []
        return [
            "DeepPrivacy2's `seed` changes no pixel here: with `truncation: 0`, everyone gets the "
            "same mean style, so changing it recomputes nothing. To give people styles of their "
            "own, raise `truncation` or set `multi_modal: true`."
        ]

    def key(self) -> object:
        idle = {"seed", "track"} if self.has_one_style else set()
        fetched = self.downloads()
        files = [file if file in fetched else recording_key(file) for file in map(str, self.files)]
        return self.model_dump(exclude=idle), files


LEVELS = {72: 4, 144: 5, 288: 6}  # of the network, by the height of its crops
FITTING = "fit", "iterations", "width", "crop_height", "seed"


class GeneratorFitting(Fitting):
    code = "gaitprivacy.anonymizers.deepprivacy2.mask_generator:fit"
    name = "mask-generator"
    sees = "video"
    gpu = True

    iterations: int
    width: int
    levels: int
    seed: int


class MaskGenerator(VideoAnonymizer):
    """It paints [a soft, average figure](anonymizers.md#mask-generator) into each person's
    outline."""

    code = "gaitprivacy.anonymizers.deepprivacy2.mask_generator:anonymize"
    method: Literal["mask-generator"] = "mask-generator"
    gpu = True

    checkpoint: str | None = None
    """A `styleganL_nocse` file, or the `.safetensors` of an earlier fitting, to use instead of
    fitting. The published file has no known host."""
    fit: Fit = Fit()
    """[Whom](#fit) it learns from."""
    iterations: PositiveInt = 1500
    """The number of training steps, on 8 crops each."""
    width: Annotated[int, Field(ge=2, le=128)] = 16
    """The number of channels in the first layer."""
    crop_height: int = 72
    """It is 72, 144 or 288 pixels. Take more for people who are much taller than 100 pixels."""
    seed: Seed = 0
    """The seed of the fitting. Everyone is painted in one style."""
    fail_closed: bool = True
    """Whether to erase those who have no mask, or too small a one."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.crop_height not in LEVELS:
            raise ValueError("`crop_height` must be 72, 144 or 288")
        if self.checkpoint and not Path(self.checkpoint).is_file():
            raise ValueError(
                f"{self.checkpoint} is no file; give a path from the working directory"
            )
        for name in FITTING if self.checkpoint else ():
            if getattr(self, name) != MaskGenerator.model_fields[name].default:
                raise ValueError(f"a `checkpoint` is used as it is; remove `{name}`")
        return self

    def fitting(self) -> GeneratorFitting | None:
        if self.checkpoint:
            return None
        return GeneratorFitting(
            fit=self.fit,
            iterations=self.iterations,
            width=self.width,
            levels=LEVELS[self.crop_height],
            seed=self.seed,
        )

    def key(self) -> object:
        return self, self.checkpoint and recording_key(self.checkpoint)
