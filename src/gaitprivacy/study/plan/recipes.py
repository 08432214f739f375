"""How a job makes its results: its stage's code, its methods, and the libraries under them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from gaitprivacy.core.builds import environment_text
from gaitprivacy.core.code_keys import code_of, library_key
from gaitprivacy.core.installation import PACKAGE
from gaitprivacy.core.keys import digest, settings_key
from gaitprivacy.study.settings.base import Component


@dataclass(frozen=True)
class Recipe:
    stage: str
    components: tuple[Component, ...]
    own: str  # the key of the code, the settings and the weights, as they were when planned
    key: str  # of those and of the libraries

    @classmethod
    def of(cls, stage: str, *components: Component, pins: Mapping[str, str]) -> "Recipe":
        """`pins` are the libraries' versions, where they are not those of this process."""
        code = code_of(stage_module(stage), *(m for own in components for m in own.modules()))
        own = settings_key(code.key, [component.key() for component in components])
        return cls(stage, components, own, digest(own, library_key(code.imports, pins)))

    def is_current(self) -> bool:
        return self.own == Recipe.of(self.stage, *self.components, pins={}).own


def stage_module(stage: str) -> str:
    """The module with the stage's `run`."""
    is_folder = (PACKAGE / "stages" / stage).is_dir()
    return f"gaitprivacy.stages.{stage}" + ".stage" * is_folder


def conda_pins() -> dict[str, str]:
    return dict(re.findall(r"- ([\w.-]+)==(\S+)", environment_text()))
