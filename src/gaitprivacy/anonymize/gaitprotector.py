"""A reconstruction of GaitProtector (Duan et al., 2026). The paper's settings are not known."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from gaitprivacy.gaitprotector import folders
from gaitprivacy.gaitprotector.settings import AgainstSurrogates, SurrogateLesson
from gaitprivacy.schema import Precision

if TYPE_CHECKING:
    from numpy import ndarray
    from numpy.random import Generator

    from gaitprivacy.anonymize.base import Setup
    from gaitprivacy.silhouettes import Silhouettes


class GaitProtector(AgainstSurrogates):
    method: Literal["gaitprotector"] = "gaitprotector"

    prior: str = "compact"
    """`compact`, `fitted` (trained on the people of `fit`), a folder, or a video model's name."""
    prior_iterations: PositiveInt = 8000
    """Of training, for `prior: fitted`."""
    resolution: Annotated[int, Field(gt=0, multiple_of=64)] = 256
    """The pixels that silhouettes are enlarged to for a pretrained video model."""
    steps: Annotated[int, Field(ge=1, le=500)] = 20
    """The noise levels of DDIM."""
    depth: NonNegativeInt = 3
    """How many of them are inverted and replayed. With 0, only the VAE is used."""
    step: PositiveFloat = 0.1
    """Adam's rate on the latents."""
    precision: Precision = "auto"
    """`auto` runs the prior in bfloat16 where the hardware has it."""

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.depth > self.steps:
            raise ValueError(f"`depth` is beyond the {self.steps} `steps`; lower it")
        if self._is_folder and (missing := folders.missing_parts(folders.prior_folder(self.prior))):
            raise ValueError(
                f"`prior: {self.prior}` lacks {', '.join(missing)}. Give `compact`, `fitted`, a "
                "model's owner/name, or a prior's folder, from the working directory"
            )
        return self

    @property
    def _is_folder(self) -> bool:
        return self.prior != "fitted" and not folders.is_hub_name(self.prior)

    def lesson(self) -> SurrogateLesson:
        iterations = self.prior_iterations if self.prior == "fitted" else 0
        return super().lesson().model_copy(update={"prior_iterations": iterations})

    def downloads(self) -> list[str]:
        marker = folders.prior_folder(self.prior) / folders.FETCHED
        return [str(marker)] if folders.is_hub_name(self.prior) else []

    def notices(self) -> list[str]:
        if not folders.is_hub_name(self.prior):
            return []
        return [
            f"{self.prior} needs a GPU, and has a licence of its own; that of "
            "ali-vilab/text-to-video-ms-1.7b forbids commercial use."
        ]

    def key(self) -> object:
        return self, self._is_folder and folders.fingerprint(folders.prior_folder(self.prior))

    def protect(
        self, source: Silhouettes, target: Silhouettes | None, random: Generator, setup: Setup
    ) -> ndarray:
        import numpy as np

        from gaitprivacy.gaitprotector.pieces import pieces, released
        from gaitprivacy.gaitprotector.search import search

        parts = pieces(source, target, self.window, random, setup.hardware.torch_device())
        return np.concatenate([released(search(self, piece, setup)) for piece in parts])
