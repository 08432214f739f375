"""What every detector does, and how a study's detectors run on a video of any length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from gaitprivacy.core import layout
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.prefetch import ahead
from gaitprivacy.core.workspace import user_cache
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.video.reader import Video, VideoInfo
from gaitprivacy.study.settings.base import resolve
from gaitprivacy.study.settings.detectors import Detector, Yolo
from gaitprivacy.vision.people import Sightings, merge_detections
from gaitprivacy.vision.scan import scanned
from gaitprivacy.vision.views import Looker

if TYPE_CHECKING:
    from gaitprivacy.study.model import StudySettings

BATCH, MIN_BATCH = 16, 3  # frames
CHUNK_BYTES = 200_000_000  # of frames


class PoseFinder(Protocol):
    def __call__(
        self, images: Iterable[np.ndarray], video: VideoInfo, windows: Sequence[Sequence[int]] = ()
    ) -> Poses:
        """Everyone in the video's BGR frames, not yet tracked. `windows` are the original's."""


class MaskFinder(Protocol):
    def __call__(self, images: Iterable[np.ndarray], poses: Poses | None) -> list[Mask]:
        """Everyone in BGR frames of equal size. It gets their poses if it `needs_poses`."""


def load_finder(settings: Detector, hardware: Hardware, cache: Path = Path(layout.ENGINES)) -> Any:
    """A `PoseFinder` or a `MaskFinder`."""
    return resolve(settings.driver)(settings, hardware, cache)


def load_finders(settings: "StudySettings", hardware: Hardware) -> tuple[PoseFinder, MaskFinder]:
    pose, masks, cache = settings.pose, settings.segmentation, user_cache()
    return load_finder(pose, hardware, cache), load_finder(masks, hardware, cache)


def sightings(
    video: Video,
    settings: "StudySettings",
    hardware: Hardware,
    finders: tuple[PoseFinder, MaskFinder] | None = None,
) -> Sightings:
    """Each frame with everyone found in it, in memory that does not grow. Whoever has many videos
    loads the `finders` once."""
    info, models = video.info, (settings.pose, settings.segmentation)
    find_poses, find_masks = finders or load_finders(settings, hardware)
    size = CHUNK_BYTES // (3 * info.width * info.height)
    # A background is taken from many frames.
    size = max(size, BATCH) if models[1].needs_poses else min(max(size, MIN_BATCH), BATCH)

    def batches() -> Iterator[Sightings]:
        images = iter(video)
        while chunk := list(islice(images, size)):
            poses = find_poses(chunk, replace(info, times=info.times[: len(chunk)]))
            yield zip(chunk, merge_detections(poses, find_masks(chunk, poses)), strict=True)

    # The harder search then runs beside them, which someone else's model may not allow.
    is_early = hardware.threads > 1 and all(isinstance(own, Yolo) for own in models)
    yield from chain.from_iterable(ahead(batches()) if is_early else batches())


def with_harder_search(
    seen: Sightings, video: Video, settings: "StudySettings", hardware: Hardware
) -> Sightings:
    """The sightings that an anonymizer covers."""
    if not settings.is_scanned:
        return seen
    return scanned(
        Looker(settings.pose, settings.segmentation, hardware, user_cache()), seen, video.times
    )
