"""DeepPrivacy2's full-body anonymizer, `FB_cse`, with its published weights."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from gaitprivacy.anonymize.base import Anonymizer
from gaitprivacy.cache import recording_key
from gaitprivacy.deepprivacy2 import published
from gaitprivacy.schema import Precision, Seed, Share
from gaitprivacy.yolo.settings import OFFICIAL_FOLDER

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.anonymize.footage import Footage


class DeepPrivacy2(Anonymizer):
    """Paints a synthetic person over each real one, in the same pose and outline."""

    method: Literal["deepprivacy2"] = "deepprivacy2"
    covers = "body"
    gpu = True

    weights: str | None = None
    """A folder that holds the published files. Without one, they are downloaded."""
    generator: str | None = None
    """A generator's file of your own, in place of the published one."""
    seed: Seed = 0
    truncation: Share = 0
    """How far styles lie from the mean: 0 gives everyone the same one."""
    multi_modal: bool = False
    """Whether styles start from one of the generator's cluster centres, not from the mean."""
    track: bool = True
    """Whether a person keeps their style from frame to frame."""
    min_score: Annotated[float, Field(ge=0.01, lt=1)] = 0.3
    precision: Precision = "auto"
    """`auto` takes bfloat16 where the hardware has it."""
    fail_closed: bool = True
    """Whether to cover those who are not replaced. The original leaves them as they are."""
    window: bool = False
    """Whether to detect only around known people: faster, but not the published method."""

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

    def anonymize(self, footage: "Footage") -> Iterator["ndarray"]:
        from gaitprivacy.deepprivacy2.pipeline import Pipeline, load_networks

        exact = self.precision == "float32"
        networks = load_networks(self.files, bool(self.generator), exact, footage.setup.hardware)
        return footage.inpaint(Pipeline(self, networks, footage.video.times), self.fail_closed)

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
