"""The settings of GaitProtector and of contour PGD, which share surrogates and a loss."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from gaitprivacy.core.schema import DISTINCT, LISTED, Precision, Share
from gaitprivacy.study.settings.anonymizers import Fit, Fitting, Imitation, SilhouetteAnonymizer
from gaitprivacy.study.settings.silhouette_networks import AnySilhouetteNetwork, GaitBase, GaitSet
from gaitprivacy.study.weights import priors


def _small_if_bare(value: object) -> object:
    return {"model": value, "size": "small"} if isinstance(value, str) else value


Surrogate = Annotated[AnySilhouetteNetwork, BeforeValidator(_small_if_bare)]
Surrogates = Annotated[tuple[Surrogate, ...], LISTED, DISTINCT]


class SurrogateFitting(Fitting):
    code = "gaitprivacy.anonymizers.gaitprotector.fitting:fit"
    name, sees, gpu = "surrogates", "silhouettes", True
    reads_labels = True

    surrogates: Surrogates
    prior_iterations: NonNegativeInt = 0

    def key(self) -> object:
        return self, [surrogate.key() for surrogate in self.surrogates]


def surrogate_folder(fitted: Path, name: int | str) -> str:
    return str(fitted / f"surrogate-{name}")


class AgainstSurrogates(SilhouetteAnonymizer):
    gpu = True

    targets: Literal["simulated", "gallery"] = "simulated"
    """Whom each walk is made to resemble: a new simulated walker, or someone of the gallery."""
    fit: Fit = Fit()
    """[Whom](#fit) the surrogates learn from. It takes at least two people."""
    surrogates: Surrogates = (GaitSet(size="small"), GaitBase(size="small"))
    """The recognizers whose gradients it follows. A bare name means `size: small`."""
    iterations: NonNegativeInt = 60
    """Updates for each piece of a clip. Each sees one window. With 0, nothing is optimised."""
    window: PositiveInt = 16
    """The most frames that are seen at once. A piece is up to eight windows."""
    impersonation: NonNegativeFloat = 1
    """The weight of nearing the target."""
    obfuscation: NonNegativeFloat = 1.5
    """The weight of leaving the source. With `targets: gallery` it is 0.5 unless given."""
    shape: NonNegativeFloat = 1
    """The weight of a surrogate on energy images, beside the networks' 1. With it, `gei` is no
    black box."""
    utility: NonNegativeFloat = 1
    """The weight of keeping the sheet's `label`, as a classifier fitted on `fit` reads it."""
    overlap: Share = 0.75
    """The IoU with the source below which the loss pulls back. A higher one keeps more of a
    clinical gait, and protects less."""
    posture: NonNegativeFloat = 0
    """The weight of keeping where the body is at each height."""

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

    def imitation(self) -> Imitation:
        surrogates = frozenset(surrogate.model for surrogate in self.surrogates)
        features = frozenset({"gei"} if self.shape else ())
        return Imitation(surrogates, self.seed if self.targets == "gallery" else None, features)

    def fitting(self) -> SurrogateFitting:
        return SurrogateFitting(fit=self.fit, surrogates=self.surrogates)


class GaitProtector(AgainstSurrogates):
    """A reconstruction of GaitProtector (Duan et al., 2026). The paper's settings are not known."""

    code = "gaitprivacy.anonymizers.gaitprotector.search:protect"
    method: Literal["gaitprotector"] = "gaitprotector"

    iterations: NonNegativeInt = 16
    warp: NonNegativeInt = 20
    """Updates of the smooth warp that comes before the search. It follows the `shape` surrogate."""
    prior: str = "compact"
    """`compact`, `fitted` (trained on the people of `fit`), a folder, or a video model's name."""
    prior_iterations: PositiveInt = 8000
    """Of training, for `prior: fitted`."""
    resolution: Annotated[int, Field(gt=0, multiple_of=64)] = 256
    """The pixels that silhouettes are enlarged to for a pretrained video model."""
    steps: Annotated[int, Field(ge=1, le=500)] = 20
    """The noise levels of DDIM."""
    depth: NonNegativeInt = 12
    """How many of those levels a walk is taken up and down again. With 0, only the VAE is used.
    Unless given, it is 60 % of `steps`."""
    passes: PositiveInt = 1
    """The most passes of the denoiser that each way takes. With `depth` passes, it stops at every
    level."""
    step: PositiveFloat = 0.15
    """Adam's first rate on the latents, from which it falls to 0."""
    precision: Precision = "auto"
    """`auto` runs the prior in bfloat16 where the hardware has it."""

    @model_validator(mode="before")
    @classmethod
    def _suit_the_steps(cls, given: Any) -> Any:
        """The usual depth is a share of the steps."""
        steps = given.get("steps") if isinstance(given, dict) else None
        return {"depth": round(0.6 * steps)} | given if isinstance(steps, int) else given

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.depth > self.steps:
            raise ValueError(f"`depth` is beyond the {self.steps} `steps`; lower it")
        if self._is_folder and (missing := priors.missing_parts(priors.prior_folder(self.prior))):
            raise ValueError(
                f"`prior: {self.prior}` lacks {', '.join(missing)}. Give `compact`, `fitted`, a "
                "model's owner/name, or a prior's folder, from the working directory"
            )
        return self

    @property
    def _is_folder(self) -> bool:
        return self.prior != "fitted" and not priors.is_hub_name(self.prior)

    def fitting(self) -> SurrogateFitting:
        iterations = self.prior_iterations if self.prior == "fitted" else 0
        return super().fitting().model_copy(update={"prior_iterations": iterations})

    def downloads(self) -> list[str]:
        marker = priors.prior_folder(self.prior) / priors.FETCHED
        return [str(marker)] if priors.is_hub_name(self.prior) else []

    def notices(self) -> list[str]:
        if not priors.is_hub_name(self.prior):
            return []
        return [
            f"{self.prior} needs a GPU, and has a licence of its own; that of "
            "ali-vilab/text-to-video-ms-1.7b forbids commercial use."
        ]

    def key(self) -> object:
        return self, self._is_folder and priors.fingerprint(priors.prior_folder(self.prior))


class ContourPGD(AgainstSurrogates):
    """GaitProtector's baseline: the same loss, lowered by flipping pixels along the contour."""

    code = "gaitprivacy.anonymizers.gaitprotector.contour:protect"
    method: Literal["contour-pgd"] = "contour-pgd"

    band: PositiveInt = 1
    """The pixels on either side of the contour that may change."""
    step: PositiveFloat = 0.1
    """Of a pixel's value, which is from 0 to 1 and is released as white above a half."""
