"""What GaitProtector and contour PGD share: the surrogates, and the terms of the loss."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from gaitprivacy.anonymize.base import Fit, Lesson
from gaitprivacy.anonymize.reshape import Reshape
from gaitprivacy.recognizers.gaitbase.recognizer import GaitBase
from gaitprivacy.recognizers.gaitset.recognizer import GaitSet
from gaitprivacy.recognizers.registry import AnySilhouetteNetwork
from gaitprivacy.schema import DISTINCT, LISTED, Share

if TYPE_CHECKING:
    from gaitprivacy.anonymize.examples import Examples
    from gaitprivacy.hardware import Hardware


def _small_if_bare(value: object) -> object:
    return {"model": value, "size": "small"} if isinstance(value, str) else value


Surrogate = Annotated[AnySilhouetteNetwork, BeforeValidator(_small_if_bare)]
Surrogates = Annotated[tuple[Surrogate, ...], LISTED, DISTINCT]


class SurrogateLesson(Lesson):
    name, sees, gpu = "surrogates", "silhouettes", True

    surrogates: Surrogates
    prior_iterations: NonNegativeInt = 0

    def learn(self, examples: Examples, folder: Path, hardware: Hardware) -> None:
        from gaitprivacy.gaitprotector.surrogates import train_surrogates

        walks = examples.silhouettes()
        train_surrogates(self.surrogates, walks, folder, hardware)
        if self.prior_iterations:
            from gaitprivacy.gaitprotector.folders import prior_folder
            from gaitprivacy.gaitprotector.train import train_prior

            place = prior_folder("fitted", folder)
            train_prior(place, list(walks.values()), hardware, self.prior_iterations)

    def key(self) -> object:
        return self, [surrogate.key() for surrogate in self.surrogates]


class AgainstSurrogates(Reshape):
    fit: Fit = Fit()
    surrogates: Surrogates = (GaitSet(size="small"), GaitBase(size="small"))
    """The recognizers whose gradients it follows. A bare name means `size: small`."""
    iterations: NonNegativeInt = 60
    """Updates for each piece of a clip. Each sees one window."""
    window: PositiveInt = 16
    """The most frames that are seen at once. A piece is up to eight windows."""
    impersonation: NonNegativeFloat = 1
    """The weight of nearing the target."""
    obfuscation: NonNegativeFloat = 1.5
    """The weight of leaving the source. With `targets: gallery` it is 0.5 unless given."""
    overlap: Share = 0.8
    """The IoU with the source below which the loss pulls back."""
    posture: NonNegativeFloat = 0
    """The weight of keeping where the body is at each height, which keeps a clinical gait."""

    @model_validator(mode="before")
    @classmethod
    def _suit_the_targets(cls, given: Any) -> Any:
        """Nearing a real person already leaves the source; nearing a simulated one does less so."""
        gallery = isinstance(given, dict) and given.get("targets") == "gallery"
        return {"obfuscation": 0.5} | given if gallery else given

    @model_validator(mode="after")
    def _has_an_aim(self) -> Self:
        if self.iterations and not (self.impersonation or self.obfuscation):
            raise ValueError(
                "`impersonation` and `obfuscation` are both 0, so nothing would be protected. "
                "Raise one, or set `iterations: 0`"
            )
        return self

    @property
    def surrogate_models(self) -> set[str]:
        return {surrogate.model for surrogate in self.surrogates}

    def lesson(self) -> SurrogateLesson:
        return SurrogateLesson(fit=self.fit, surrogates=self.surrogates)
