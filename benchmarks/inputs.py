"""The real weights and recordings that some parts need, and that the project cannot hold."""

from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path

import cv2
import numpy as np

from gaitprivacy.core.source import Source
from gaitprivacy.data.video.reader import Video, frame_interval
from gaitprivacy.data.video.writer import write_video

WIDTH, HEIGHT = 1280, 720
FRAMES = 160  # of each video, at most


class Missing(Exception):  # noqa: N818
    pass


@dataclass
class Inputs:
    weights_folder: Path
    sources: list[Path]
    kth: Path
    kinect: Path
    scratch: Path
    busy: Path | None = None
    quiet: Path | None = None
    deface: Path | None = None

    def weights(self, kind):
        if not (path := self.weights_folder / f"yolo11n-{kind}.pt").exists():
            raise Missing(f"give --weights, or run `gaitprivacy download {path}`.")
        return str(path)

    def detectors(self):
        """As a study names them."""
        pose, masks = self.weights("pose"), self.weights("seg")
        return {"pose": {"weights": pose}, "segmentation": {"weights": masks}}

    def videos(self, frames=None):
        """The end of each video at 720p; with `frames`, repeated to that length."""
        if not self.sources:
            raise Missing("give a --video.")
        return [self.at_720p(source, frames) for source in self.sources]

    def at_720p(self, source, frames):
        length = len(Video(Source(str(source))))
        video = Video(Source(str(source), max(length - min(frames or FRAMES, FRAMES), 0)))
        frames = frames or len(video)
        path = self.scratch / str(frames) / f"{source.stem}.mp4"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            images = map(_filled, islice(chain.from_iterable(repeat(video)), frames))
            write_video(path, images, np.arange(frames) * frame_interval(video.times))
        return str(path)


def _filled(image):
    """Enlarged until it fills the frame, and cut to it about its centre."""
    scale = max(WIDTH / image.shape[1], HEIGHT / image.shape[0])
    image = cv2.resize(image, None, fx=scale, fy=scale)
    top, left = (image.shape[0] - HEIGHT) // 2, (image.shape[1] - WIDTH) // 2
    return np.ascontiguousarray(image[top : top + HEIGHT, left : left + WIDTH])
