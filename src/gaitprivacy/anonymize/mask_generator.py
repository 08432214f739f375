"""DeepPrivacy2's mask-only generator on the study's own masks: no other detector, no download."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from gaitprivacy import layout
from gaitprivacy.anonymize.base import Anonymizer, Fit, Lesson
from gaitprivacy.cache import recording_key
from gaitprivacy.hardware import Hardware
from gaitprivacy.schema import Seed

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.anonymize.examples import Examples
    from gaitprivacy.anonymize.footage import Footage

LEVELS = {72: 4, 144: 5, 288: 6}  # of the network, by the height of its crops
FITTING = "fit", "iterations", "width", "crop_height", "seed"


class GeneratorLesson(Lesson):
    name = "mask-generator"
    sees = "video"
    gpu = True

    iterations: int
    width: int
    levels: int
    seed: int

    def learn(self, examples: "Examples", folder: Path, hardware: Hardware) -> None:
        from gaitprivacy.deepprivacy2.fitting import fit

        fit(self, examples, folder, hardware.torch_device())


class MaskGenerator(Anonymizer):
    """Paints a figure into each person's outline. Its results are not DeepPrivacy2's."""

    method: Literal["mask-generator"] = "mask-generator"
    covers = "body"
    gpu = True

    checkpoint: str | None = None
    """A `styleganL_nocse` file in the published format, in place of fitting."""
    fit: Fit = Fit()
    iterations: PositiveInt = 1500
    width: Annotated[int, Field(ge=2, le=128)] = 16
    """The channels of the first layer."""
    crop_height: int = 72
    """72, 144 or 288 pixels."""
    seed: Seed = 0
    """Of the fitting. Everyone is painted in one style."""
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

    def lesson(self) -> GeneratorLesson | None:
        if self.checkpoint:
            return None
        return GeneratorLesson(
            fit=self.fit,
            iterations=self.iterations,
            width=self.width,
            levels=LEVELS[self.crop_height],
            seed=self.seed,
        )

    def anonymize(self, footage: "Footage") -> Iterator["ndarray"]:
        from gaitprivacy.deepprivacy2.paint import mask_generator, paint_masks

        file = self.checkpoint or layout.checkpoint(str(footage.setup.fitted), self.iterations)
        levels = LEVELS[288 if self.checkpoint else self.crop_height]
        generator = mask_generator(Path(file), levels, footage.setup.hardware)
        return footage.inpaint(partial(paint_masks, generator), self.fail_closed)

    def key(self) -> object:
        return self, self.checkpoint and recording_key(self.checkpoint)
