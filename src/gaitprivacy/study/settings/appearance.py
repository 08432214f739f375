"""The settings of the recognizers that see pixels, and of what is measured of a clip for them."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, field_validator

from gaitprivacy.core.keys import settings_key
from gaitprivacy.study.settings.base import Component
from gaitprivacy.study.settings.recognizers import Recognizer
from gaitprivacy.study.weights import backbones


class Features(Component):
    """Its code is a class that is made from the settings and the hardware. It is called with a
    clip's cutouts, its empty scene and its own random numbers, and returns named arrays."""

    @property
    def name(self) -> str:
        """Of its files."""
        raise NotImplementedError


class Colours(Features):
    code = "gaitprivacy.recognizers.appearance.colours:Colours"

    @property
    def name(self) -> str:
        return "colours"


class Backbone(Features):
    code = "gaitprivacy.recognizers.appearance.dinov2:Backbone"
    gpu = True

    weights: str

    @property
    def name(self) -> str:
        return f"dinov2-{settings_key(self.weights)[:8]}"

    def downloads(self) -> list[str]:
        return backbones.downloads(self.weights)

    def key(self) -> object:
        return self, backbones.file_keys(self.weights)


class PixelRecognizer(Recognizer):
    """A small head that is trained on features which are stored for each clip."""

    code = "gaitprivacy.recognizers.appearance.head:Head"
    sees = "looks"
    templates = True
    as_released = True
    fusion_weight = 0.5  # where the pixels are well hidden, it must not drown the gait
    reads: ClassVar[str] = "walker"  # which of the stored arrays
    floor: ClassVar[float] = 1.0  # the least noise that a feature is taken to have

    shrinkage: Annotated[float, Field(gt=0, le=1)] = 0.6
    """How far the covariance within a person is pulled towards equal, unrelated features."""

    @property
    def features(self) -> Features:
        return Colours()


class Appearance(PixelRecognizer):
    code = "gaitprivacy.recognizers.appearance.head:AppearanceHead"
    unit = False  # by cosine, a leak of one number, such as a height, would show only its sign
    built_in = True

    model: Literal["appearance"] = "appearance"


class Background(PixelRecognizer):
    """It shows whether a test has a shortcut, and takes no part in the verdict."""

    reads = "scene"
    built_in = True

    model: Literal["background"] = "background"


class DINOv2(PixelRecognizer):
    floor = 0.05

    model: Literal["dinov2"] = "dinov2"
    weights: str = "facebook/dinov2-small"
    """A DINOv2 of any size, with registers or without. Give its name on the Hugging Face Hub, or a
    folder with `config.json` and `model.safetensors`."""

    @field_validator("weights")
    @classmethod
    def _is_there(cls, weights: str) -> str:
        return backbones.checked(weights, "DINOv2", "facebook/dinov2-small")

    @property
    def features(self) -> Features:
        return Backbone(weights=self.weights)
