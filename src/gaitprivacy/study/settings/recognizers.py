"""What a recognizer is, and the settings of those that are no networks."""

from pathlib import Path
from string import Formatter
from typing import Annotated, ClassVar, Literal

from pydantic import Field, field_validator

from gaitprivacy.core.clips import Clip
from gaitprivacy.study.settings.base import Component


class Recognizer(Component):
    """Its code is a subclass of `recognizers.base.Model`."""

    sees: ClassVar[Literal["poses", "silhouettes", "looks", "embeddings"]] = "poses"
    unit: ClassVar[bool] = True  # whether each part of an embedding has length 1
    templates: ClassVar[bool] = False  # whether probes are matched to each person's mean walk
    as_released: ClassVar[bool] = False  # whether it gets each clip whole, as a `Release`
    # One that joins every study may have nothing to work with, even in the originals.
    built_in: ClassVar[bool] = False
    fusion_weight: ClassVar[float] = 1

    model: str

    def checkpoints(self) -> list[int]:
        """The iterations that are saved and evaluated; 0 for a model that is fitted at once."""
        return [0]

    @property
    def learns(self) -> bool:
        """False for a ready-made model, which cannot be said to be trained on anonymized data."""
        return True

    def stored(self, domain: str, clip: Clip) -> str:
        """The file with a clip's embedding, if it `sees` embeddings."""
        raise NotImplementedError


class Linear(Recognizer):
    code = "gaitprivacy.recognizers.pose.linear:LinearModel"
    templates: ClassVar[bool] = True

    model: Literal["linear"] = "linear"
    shrinkage: Annotated[float, Field(gt=0, le=1)] = 0.4
    """How far the covariance within a person is pulled towards equal, unrelated features."""


class GEI(Recognizer):
    code = "gaitprivacy.recognizers.silhouette.gei:EnergyImageModel"
    sees = "silhouettes"
    templates = True

    model: Literal["gei"] = "gei"
    shrinkage: Annotated[float, Field(gt=0, le=1)] = 0.6
    """How far the covariance within a person is pulled towards equal, unrelated features."""


class StoredEmbeddings(Recognizer):
    """It scores [vectors that were computed elsewhere](plugins.md#embeddings-from-elsewhere).

    Its code reads them, and nothing is trained."""

    code = "gaitprivacy.recognizers.embeddings:read_embeddings"
    sees = "embeddings"
    unit = False

    model: Literal["embeddings"] = "embeddings"
    path: str
    """A pattern that names a `.npy` file for each clip of each domain, with `{domain}`,
    `{subject}`, `{scene}` and `{sequence}`."""

    @field_validator("path")
    @classmethod
    def _known_names(cls, path: str) -> str:
        names = {name for _, name, _, _ in Formatter().parse(path) if name is not None}
        if not names <= {"domain", "subject", "scene", "sequence"}:
            raise ValueError("build the path from {domain}, {subject}, {scene} and {sequence}")
        return str(Path(path).expanduser())

    @property
    def learns(self) -> bool:
        return False

    def stored(self, domain: str, clip: Clip) -> str:
        ids = {"subject": clip.subject, "scene": clip.scene, "sequence": clip.sequence}
        return self.path.format(domain=domain, **ids)


class PathAttack(Recognizer):
    code = "gaitprivacy.recognizers.path:PathModel"
    model: Literal["path"] = "path"
    unit = False
    built_in = True
    fusion_weight = 0  # `fields` measures the path too, and weighs it better


class SilhouettePath(PathAttack):
    """For studies that have no poses."""

    sees = "silhouettes"


class FieldsAttack(Recognizer):
    code = "gaitprivacy.recognizers.fields:FieldsModel"
    model: Literal["fields"] = "fields"
    unit = False
    templates = True
    as_released = True
    built_in = True
    fusion_weight = 0.3  # with more, it would add more noise than it knows


class SilhouetteFields(FieldsAttack):
    """For studies that have no poses."""

    sees = "silhouettes"
