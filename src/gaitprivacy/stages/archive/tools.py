"""What the steps of one job share: its models, and the count of the frames that it has read."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from gaitprivacy.anonymizers.base import Setup
from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.core.workspace import user_cache
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.timeline import use_timeline
from gaitprivacy.stages.archive.store import Item, Order, load
from gaitprivacy.stages.standalone import source_of
from gaitprivacy.vision.detectors import MaskFinder, PoseFinder, load_finders
from gaitprivacy.vision.scan import searched
from gaitprivacy.vision.views import Looker


class Tools:
    def __init__(
        self, order: Order, hardware: Hardware, tick: Callable[[], None] = lambda: None
    ) -> None:
        self.order, self.hardware, self.tick = order, hardware, tick

    @cached_property
    def finders(self) -> tuple[PoseFinder, MaskFinder]:
        return load_finders(self.order.settings, self.hardware)

    @cached_property
    def looker(self) -> Looker | None:
        own = self.order.settings
        return (
            Looker(own.pose, own.segmentation, self.hardware, user_cache())
            if own.is_scanned
            else None
        )

    def open(self, source: Source) -> Video:
        return _Counted(source, self.tick)

    def video(self, item: Item, frames: range | None = None) -> Video:
        """The recording, or some of its frames."""
        source = source_of(self.order.folder / item.name, self.order.settings)
        recall_timeline(source.path, item.file("timeline"))
        if frames is not None:
            source = replace(source, first_frame=frames[0], last_frame=frames[-1])
        return self.open(source)

    def footage(self, video: Video) -> Footage:
        """Without its chunks."""
        setup = Setup(self.hardware, self.order.fitted, camera=video.camera)
        search = partial(searched, self.looker) if self.looker else None
        return Footage(video, (), setup, search=search)


def recall_timeline(video: str, stored: Path) -> None:
    """Or each piece of a long file would read all of it."""
    if stored.exists():
        use_timeline(video, load(stored))


class _Counted(Video):
    def __init__(self, source: Source, tick: Callable[[], None]) -> None:
        super().__init__(source)
        self._tick = tick

    def __iter__(self) -> Iterator[np.ndarray]:
        for image in super().__iter__():
            self._tick()
            yield image
