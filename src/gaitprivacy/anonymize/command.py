"""Any external anonymizer, as a program that turns frames into frames."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import field_validator, model_validator

from gaitprivacy.anonymize.base import Covers, Method
from gaitprivacy.cache import recording_key

if TYPE_CHECKING:
    from numpy import ndarray

    from gaitprivacy.anonymize.footage import Footage


class Command(Method):
    method: Literal["command"] = "command"

    command: tuple[str, ...]
    """The program and its arguments, with {input} and {output}. No shell sees them."""
    directory: str = "."
    """Where it runs."""
    exchange: Literal["frames", "video"] = "frames"
    """Whether {input} and {output} are folders of PNG files, or MP4 files."""
    covers: Covers = "body"

    @field_validator("command", mode="before")
    @classmethod
    def _a_list(cls, command: object) -> object:
        if isinstance(command, str):
            raise ValueError('give a list, such as [python, tool.py, "{input}", "{output}"]')
        return command

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        for name in ("{input}", "{output}"):
            if not any(name in argument for argument in self.command):
                raise ValueError(f'`command` needs an argument with "{name}"')
        if not self.folder.is_dir():
            raise ValueError(f"{self.directory} is no folder; correct `directory`")
        if not shutil.which(self.program):
            raise ValueError(f"the program {self.command[0]} is not found; give its path")
        return self

    @property
    def folder(self) -> Path:
        return Path(self.directory).expanduser().absolute()

    @property
    def program(self) -> str:
        name = self.command[0]
        return str(self.folder / Path(name).expanduser()) if "/" in name else name

    def key(self) -> object:
        """An edit to a script or a configuration that the command names reruns it."""
        files = [self.folder / argument for argument in self.command if len(argument) < 200]
        return self, [recording_key(str(file)) for file in files if file.is_file()]

    def anonymize(self, footage: Footage) -> Iterator[ndarray]:
        from gaitprivacy.anonymize.external import run_program

        return run_program(self, footage.video)
