"""What a method may learn from: the original clips of the people under its `fit`."""

from dataclasses import dataclass

from gaitprivacy import layout
from gaitprivacy.clips import ORIGINAL, Clip
from gaitprivacy.domains import Domain, Frames
from gaitprivacy.formats.masks import read_masks
from gaitprivacy.formats.poses import read_poses
from gaitprivacy.people import Person, find_people
from gaitprivacy.silhouettes import Silhouettes
from gaitprivacy.video.reader import Video
from gaitprivacy.walks import Walk, load_silhouettes, load_walks


@dataclass(frozen=True)
class Examples:
    """Only what a lesson `sees` is there. Clips with nothing usable are left out."""

    clips: list[Clip]
    originals: Domain

    def video(self, clip: Clip) -> tuple[Video, list[list[Person]]]:
        """The frames, and everyone in each."""
        poses, masks = read_poses(layout.poses(ORIGINAL, clip)), read_masks(layout.masks(clip))
        return Video(self.originals.source(clip)), find_people(poses, masks)

    def walks(self) -> dict[Clip, Walk]:
        return load_walks(self.clips, Frames(ORIGINAL))

    def silhouettes(self) -> dict[Clip, Silhouettes]:
        return load_silhouettes(self.clips, Frames(ORIGINAL))
