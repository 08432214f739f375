"""The size and design of a simulated cohort, and its clips."""

from typing import Annotated

from pydantic import Field, field_validator

from gaitprivacy.core.clips import Clip
from gaitprivacy.core.layout import RECORDINGS
from gaitprivacy.core.schema import Settings

SCENES = ("nm-01", "nm-02", "ob-01", "ob-02", "cl-01", "ch-01")
HEADINGS = tuple(range(0, 181, 18))


class Cohort(Settings):
    """Simulated people, each filmed once for every scene and heading."""

    people: int = Field(default=10, ge=1)
    """How many people walk. Adding people leaves the others as they were."""
    scenes: tuple[str, ...] = Field(default=SCENES, min_length=1)
    """nm-01, nm-02: normal; ob-01, ob-02: a light and a heavy object; cl-01: other clothes;
    ch-01: a cluttered background."""
    headings: tuple[Annotated[int, Field(ge=0, lt=360)], ...] = Field(
        default=HEADINGS, min_length=1
    )
    """Degrees: 0 walks away from the camera, 90 to the right, 180 towards the camera."""
    frames: int | None = Field(default=None, ge=1)
    """Frames in every walk; the camera zooms out to keep longer ones in view. Without it, everyone
    walks from door to door, and takes as long as they need."""
    fps: int = Field(default=30, ge=1, le=240)
    """Frames a second."""
    width: int = Field(default=320, ge=32, le=4096, multiple_of=2)
    """Pixels; even, as video codecs require."""
    height: int = Field(default=180, ge=32, le=4096, multiple_of=2)
    """Pixels; even, as video codecs require."""
    individuality: float = Field(default=1, ge=0, le=2)
    """How much people differ in build, gait and clothes. At 1, about as much as adults do;
    at 0, in nothing, while walks still vary."""
    seed: int = Field(default=0, ge=0)
    """Another seed gives other people in another room."""

    @field_validator("scenes")
    @classmethod
    def _known(cls, scenes: tuple[str, ...]) -> tuple[str, ...]:
        for scene in scenes:
            if scene not in SCENES:
                raise ValueError(f"unknown scene {scene!r}; choose from {', '.join(SCENES)}")
        return scenes

    @field_validator("scenes", "headings")
    @classmethod
    def _distinct(cls, values: tuple) -> tuple:
        for value in values:
            if values.count(value) > 1:
                raise ValueError(f"{value!r} is listed more than once")
        return values


def simulated_clips(cohort: Cohort) -> list[Clip]:
    """Subjects are 01, 02, ...; a walk's sequence and view are its heading, as in 018."""
    return [
        Clip(subject, scene, view, f"{RECORDINGS}/{subject}/{scene}/{view}.mp4", view=view)
        for subject in (f"{number:02d}" for number in range(1, cohort.people + 1))
        for scene in sorted(cohort.scenes)
        for view in (f"{heading:03d}" for heading in sorted(cohort.headings))
    ]
