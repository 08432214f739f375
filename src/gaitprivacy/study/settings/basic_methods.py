"""The settings of the anonymizers that run no network."""

import shutil
from pathlib import Path
from string import Formatter
from typing import Annotated, Literal, Self

from pydantic import Field, FilePath, NonNegativeInt, field_validator, model_validator

from gaitprivacy.core.clips import Input
from gaitprivacy.core.keys import recording_key
from gaitprivacy.core.schema import Share
from gaitprivacy.study.settings.anonymizers import (
    Delivery,
    ExternalAnonymizer,
    Fit,
    Fitting,
    PoseAnonymizer,
    VideoAnonymizer,
)


class Reencode(VideoAnonymizer):
    """It changes nothing but the encoding, which gives the noise floor of every measurement."""

    code = "gaitprivacy.anonymizers.classic:same_frames"
    method: Literal["none"] = "none"
    covers = "none"
    drivers = dict.fromkeys(("poses", "silhouettes"), "gaitprivacy.anonymizers.classic:same_clip")
    takes = ("video", "silhouettes", "poses")


class _Blur(VideoAnonymizer):
    code = "gaitprivacy.anonymizers.classic:blur"
    sigma: Annotated[float, Field(gt=0, le=1)] = 0.03
    """The blur's standard deviation, in body heights."""


class Blur(_Blur):
    method: Literal["blur"] = "blur"


class FaceBlur(_Blur):
    method: Literal["face-blur"] = "face-blur"
    covers = "face"


class Pixelate(VideoAnonymizer):
    code = "gaitprivacy.anonymizers.classic:pixelate"
    method: Literal["pixelate"] = "pixelate"
    block: Annotated[float, Field(gt=0, le=1)] = 0.06
    """The side of a block, in body heights."""


class MaskOut(VideoAnonymizer):
    code = "gaitprivacy.anonymizers.classic:mask_out"
    method: Literal["mask-out"] = "mask-out"
    shape: Literal["silhouette", "box"] = "silhouette"
    """Whether a person's outline or their whole box is painted."""
    grey: Annotated[int, Field(ge=0, le=255)] = 0
    """The grey level of the paint."""


class Avatar(PoseAnonymizer):
    """It removes appearance and keeps the pose, as generative anonymizers do."""

    code = "gaitprivacy.anonymizers.figures:keep_pose"
    method: Literal["avatar"] = "avatar"


class Jitter(PoseAnonymizer):
    """It displaces each keypoint on its own, to find how much distortion recognition survives."""

    code = "gaitprivacy.anonymizers.jitter:move"
    method: Literal["jitter"] = "jitter"
    kind: Literal["noise", "offset", "drift"] = "noise"
    """`noise` is new in every frame, `offset` is fixed for each track, and `drift` changes smoothly
    at 0.1 to 0.4 Hz."""
    amount: Annotated[float, Field(ge=0, le=10)] = 0.05
    """The mean displacement of a keypoint, in body heights. In a video, poses are extracted again
    from the drawn figure, so the measured displacement differs."""


class ClassGaits(Fitting):
    """How to tell the labelled classes apart, and how each of them walks on average."""

    code = "gaitprivacy.anonymizers.retarget.classes:fit"
    name = "class-gaits"
    sees = "poses"
    labelled = True


class Sites(Fitting):
    """Each camera's floor, and the speed at which people usually walk on it."""

    code = "gaitprivacy.anonymizers.retarget.survey:fit"
    name = "sites"
    sees = "poses"


class Retarget(PoseAnonymizer):
    """It [describes](retarget.md) where people go and what they do, and draws one figure for all.
    Its `seed` places the grid on the floor."""

    code = "gaitprivacy.anonymizers.retarget.on_poses:move"
    method: Literal["retarget"] = "retarget"
    strength: Share = 1
    """Below 1, people are erased from the true picture as by `avatar`, and each joint moves this
    share of the way to the figure's. That is for sweeps only, and writes no description."""
    position_budget: Annotated[float, Field(ge=0, le=10)] = 1
    """How far the figure may be ahead of or behind the person to [hide their
    speed](retarget.md#speed-on-long-walks), in body heights."""
    gear: bool = False
    """Whether those who wear a [helmet or a vest](retarget.md#helmets-and-vests) get a standard
    one."""
    scene: FilePath | None = None
    """Your own picture of the empty scene, as the camera records it, to draw on."""
    live: tuple[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt], ...] = ()
    """[Rectangles](retarget.md#live-regions) that show the recording wherever nobody is. Each is
    left, top, right and bottom in pixels."""
    keep: Literal["label"] | None = None
    """`label` gives each person the [average gait of their class](retarget.md#keeping-a-label)."""
    fit: Fit = Fit()
    """[Whose](#fit) labelled walks `keep` learns from."""

    @field_validator("live", mode="before")
    @classmethod
    def _a_list_of_lists(cls, live: object) -> object:
        if not isinstance(live, list | tuple) or not all(isinstance(r, list | tuple) for r in live):
            raise ValueError("give a list of rectangles, such as [[0, 0, 320, 40]]")
        return live

    @field_validator("live")
    @classmethod
    def _have_area(cls, live: tuple[tuple[int, ...], ...]) -> tuple[tuple[int, ...], ...]:
        for box in live:
            if box[2] <= box[0] or box[3] <= box[1]:
                raise ValueError(f"{list(box)} is empty; give left, top, right and bottom")
        return live

    @model_validator(mode="after")
    def _fit_is_used(self) -> Self:
        if self.fit.subjects and not self.keep:
            raise ValueError("only `keep: label` learns anything; add it, or remove `fit`")
        if (self.gear or self.scene or self.live) and not self.is_redrawn:
            raise ValueError("`gear`, `scene` and `live` need a `strength` of 1")
        return self

    def fitting(self) -> Fitting | None:
        return ClassGaits(fit=self.fit) if self.keep else None

    def survey(self) -> Fitting | None:
        return Sites() if self.strength else None

    @property
    def is_redrawn(self) -> bool:
        return self.strength == 1

    @property
    def drivers(self) -> dict[Input, str]:  # type: ignore[override]
        if not self.is_redrawn:
            return PoseAnonymizer.drivers
        return {
            "video": "gaitprivacy.anonymizers.retarget.on_video:release",
            "poses": "gaitprivacy.anonymizers.retarget.on_poses:release",
        }


class Command(ExternalAnonymizer):
    """It runs [an external program](anonymizers.md#an-external-program)."""

    code = "gaitprivacy.anonymizers.command:run_on_video"
    drivers = {
        "poses": "gaitprivacy.anonymizers.command:run_on_poses",
        "silhouettes": "gaitprivacy.anonymizers.command:run_on_silhouettes",
    }
    method: Literal["command"] = "command"

    command: tuple[str, ...]
    """The program and its arguments as a list, with `{input}` and `{output}`. No shell sees
    them."""
    directory: str = "."
    """The folder in which it runs."""
    exchange: Literal["frames", "video"] = "frames"
    """Whether a video's `{input}` and `{output}` are folders of PNG frames, or MP4 files."""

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
    def takes(self) -> tuple[Input, ...]:  # type: ignore[override]
        return ("video",) if self.exchange == "video" else ("video", "silhouettes", "poses")

    @property
    def is_foreign(self) -> bool:
        return True

    @property
    def shown_name(self) -> str:
        return self.command[0]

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


class Precomputed(ExternalAnonymizer):
    """It takes files that were anonymized elsewhere, and they are attacked as delivered."""

    method: Literal["precomputed"] = "precomputed"
    takes = ("video", "silhouettes", "poses")
    path: str
    """A pattern with `{subject}`, `{scene}` and `{sequence}` names a file or a folder for each
    clip. One with `{stem}`, the recording's file name, names a whole recording, to which the
    sheet's frame range applies by time."""
    undistort: bool = True
    """Set it to `false` if these videos were made after lens distortion was removed."""

    @field_validator("path")
    @classmethod
    def _one_path_a_clip(cls, path: str) -> str:
        names = {name for _, name, _, _ in Formatter().parse(path) if name is not None}
        if not names or not names <= {"subject", "scene", "sequence", "stem"}:
            raise ValueError("build the path from {subject}, {scene} and {sequence}, or {stem}")
        return str(Path(path).expanduser())

    def delivery(self) -> Delivery:
        return Delivery(self.path, self.undistort)
