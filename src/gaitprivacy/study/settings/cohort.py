"""The size and design of a simulated cohort, and its clips."""

from typing import Annotated

from pydantic import Field, field_validator

from gaitprivacy.core.clips import Clip
from gaitprivacy.core.layout import RECORDINGS
from gaitprivacy.core.schema import Settings

SCENES = ("nm-01", "nm-02", "ob-01", "ob-02", "cl-01", "ch-01")
HEADINGS = tuple(range(0, 181, 18))


class Cohort(Settings):
    """Simulated people are filmed once for every scene and heading, from 2.8 m up and 20° down.
    Their builds and gaits are plausible, but not fitted to data."""

    people: int = Field(default=10, ge=1)
    """How many people walk. They are called `01`, `02` and so on, and adding people leaves the
    others as they were."""
    scenes: tuple[str, ...] = Field(default=SCENES, min_length=1)
    """`nm-01` and `nm-02` are normal walks, `ob-01` has a light load, `ob-02` a heavy load, `cl-01`
    other clothes, and `ch-01` a cluttered background."""
    headings: tuple[Annotated[int, Field(ge=0, lt=360)], ...] = Field(
        default=HEADINGS, min_length=1
    )
    """The direction of each walk in degrees: 0 is away from the camera, and 90 is to the right."""
    frames: int | None = Field(default=None, ge=1)
    """Without it, everyone walks 4 m from door to door, so a clip's length tells their speed. With
    it, all clips are this long, and short ones flatter every anonymizer. The camera zooms out for
    long walks, which the example's model knows only up to about 3 seconds."""
    fps: int = Field(default=30, ge=1, le=240)
    """The frame rate."""
    width: int = Field(default=320, ge=32, le=4096, multiple_of=2)
    """The width in pixels."""
    height: int = Field(default=180, ge=32, le=4096, multiple_of=2)
    """The height in pixels."""
    individuality: float = Field(default=1, ge=0, le=2)
    """How much people differ in build, gait and clothes. At 1 they differ about as much as adults
    do. At 0 they are all alike, though their walks still vary."""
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
