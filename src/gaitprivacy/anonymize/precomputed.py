"""Videos that were anonymized elsewhere. They are attacked as delivered."""

from pathlib import Path
from string import Formatter
from typing import Literal

from pydantic import field_validator

from gaitprivacy.anonymize.base import Covers, Method


class Precomputed(Method):
    method: Literal["precomputed"] = "precomputed"
    takes = ("video", "silhouettes", "poses")
    path: str
    """A video or a folder of frames for each clip, with {subject}, {scene} and {sequence}; or
    one for each recording, with {stem}, to which the sheet's frame range applies by time."""
    covers: Covers = "body"
    undistort: bool = True
    """False if these videos were made after lens distortion was removed."""

    @field_validator("path")
    @classmethod
    def _one_path_a_clip(cls, path: str) -> str:
        names = {name for _, name, _, _ in Formatter().parse(path) if name is not None}
        if not names or not names <= {"subject", "scene", "sequence", "stem"}:
            raise ValueError("build the path from {subject}, {scene} and {sequence}, or {stem}")
        return str(Path(path).expanduser())
