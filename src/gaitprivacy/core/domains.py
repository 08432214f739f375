"""A domain is the recordings, or what one anonymizer made of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gaitprivacy.core import layout
from gaitprivacy.core.clips import DELIVERED, ORIGINAL, Clip
from gaitprivacy.core.source import Camera, Source


@dataclass(frozen=True)
class Domain:
    """Where a domain's videos are, and how to read them."""

    name: str
    camera: Camera | None = None
    folder_fps: float = 30.0
    pattern: str | None = None  # for videos that were anonymized elsewhere
    is_recut: bool = False  # whether a clip may be longer or shorter than its original
    undistort: bool = True  # false for videos whose lens distortion is removed already

    @property
    def is_recorded(self) -> bool:
        """Whether its videos are the sheet's own."""
        return self.name in (ORIGINAL, DELIVERED)

    @property
    def is_cut_by_time(self) -> bool:
        """Whether its videos are whole recordings, from which the original's span is cut."""
        return self.pattern is not None and "{stem}" in self.pattern

    def path(self, clip: Clip) -> str:
        if self.pattern is not None:
            stem = Path(clip.path).stem if self.is_cut_by_time else ""
            return self.pattern.format(
                subject=clip.subject, scene=clip.scene, sequence=clip.sequence, stem=stem
            )
        return clip.path if self.is_recorded else layout.video(self.name, clip)

    def source(self, clip: Clip, seconds: tuple[float, float] | None = None) -> Source:
        """`seconds` is the original clip's span in its recording."""
        frames = (clip.first_frame, clip.last_frame) if self.is_recorded else (0, None)
        is_part = clip.first_frame > 0 or clip.last_frame is not None
        seconds = seconds if self.is_cut_by_time and is_part else None
        return Source(
            self.path(clip),
            *frames,
            seconds,
            self.camera,
            self.folder_fps,
            self.is_recut,
            clip.topic,
            self.undistort,
            None if self.pattern is None else Source(clip.path, topic=clip.topic),
        )


class Frames(NamedTuple):
    """The frames that a recognizer sees: all of a domain's own, or, with `paired_with`, only the
    longest run in which both the original and that anonymizer have a pose."""

    domain: str
    paired_with: str = ""

    @property
    def sources(self) -> list[str]:
        """The domains whose poses decide what these frames are."""
        return [ORIGINAL, self.paired_with] if self.paired_with else [self.domain]
