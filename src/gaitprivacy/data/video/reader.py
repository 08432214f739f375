"""Reads a video, a folder of frames or a ROS bag as upright, undistorted BGR images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import av
import cv2
import numpy as np

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.limits import MAX_SIDE
from gaitprivacy.core.source import Camera, Source, bag_files, frame_files
from gaitprivacy.data.video.decoding import unreadable
from gaitprivacy.data.video.display import Display, square_width
from gaitprivacy.data.video.levels import find_levels, to_bytes
from gaitprivacy.data.video.seeking import decode_range
from gaitprivacy.data.video.timeline import read_timeline

if TYPE_CHECKING:
    from gaitprivacy.data.video.bags.bag import Bag

AS_STORED = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH  # but upright, and without alpha


@dataclass(frozen=True)
class VideoInfo:
    """What was read. Results store it, so that later stages need not open the video."""

    width: int
    height: int
    times: np.ndarray  # [frames], seconds from the clip's first frame
    start: float = 0.0  # seconds from the file's first frame to the clip's
    rotation: int = 0  # degrees anticlockwise, already applied, after any mirroring
    is_sized: bool = True  # false where the size is a guess from the poses in a file
    stated_times: Sequence[float] = ()  # the file's own, where `times` are its original's
    is_recut: bool = False  # whether its ends may have moved, about its original's middle

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def span(self) -> tuple[float, float]:
        """The times of the clip's first and last frame in its file."""
        return self.start, self.start + float(self.times[-1])


class Video:
    """The frames of a source. It can be iterated more than once, and streams each time."""

    def __init__(self, source: Source) -> None:
        self._bag = bag_of(source)
        self.camera = _lens(source, self._bag)  # whose distortion is removed
        self.source = replace(source, camera=self.camera)
        is_frames = not self._bag and Path(source.path).is_dir()
        self._files = frame_files(source.path) if is_frames else None
        self._size: tuple[int, int] | None = None
        self._stored_size: tuple[int, int] | None = None  # upright, before pixels are made square
        self._rotation = 0
        if self._bag:
            times = self._bag.times
        elif self._files:
            times = np.arange(len(self._files)) / source.folder_fps
        else:
            times = read_timeline(source.path).times
        self._total = len(times)
        self._range = frame_range(source, times)
        self._start = float(times[self._range.start])
        self.times = times[self._range.start : self._range.stop] - self._start

    def __len__(self) -> int:
        return len(self._range)

    @property
    def info(self) -> VideoInfo:
        height, width = self._size or next(iter(self)).shape[:2]
        is_recut = self.source.is_recut
        return VideoInfo(width, height, self.times, self._start, self._rotation, is_recut=is_recut)

    def __iter__(self) -> Iterator[np.ndarray]:
        """Yields [height, width, 3] uint8 images: exactly `len(self)` of them, or it raises."""
        return self._shown(self._range)

    def only(self, frames: Sequence[int]) -> Iterator[np.ndarray]:
        """The images at these rising places in the clip, at less cost than all of them."""
        return self._shown([self._range[frame] for frame in frames]) if len(frames) else iter(())

    def _shown(self, frames: Sequence[int]) -> Iterator[np.ndarray]:
        depth = None
        for index, image in zip(frames, self._read(frames), strict=True):
            self._size, depth = self._size or image.shape[:2], depth or image.dtype.name
            self._check_size(image.shape[1], image.shape[0])
            if image.shape[:2] != self._size:
                raise self._changes("size", index)
            if image.dtype != depth:
                raise self._changes("depth", index)
            if depth != "uint8":
                image = to_bytes(image, *self._levels)
            if image.ndim == 2:
                image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
            yield undistort(image, self.source, self._stored_size)

    @cached_property
    def _levels(self) -> tuple[float, float]:
        """From the whole recording, so that a frame is the same in every clip that holds it."""
        return find_levels(self._read, self._total)

    def _read(self, frames: Sequence[int]) -> Iterator[np.ndarray]:
        """Upright images of any depth, grey or BGR."""
        if self._bag:
            return self._bag.pictures(frames)
        return self._load(self._files, frames) if self._files else self._decode(frames)

    def _load(self, files: list[str], frames: Sequence[int]) -> Iterator[np.ndarray]:
        for index in frames:
            try:  # imread would fail on a TIFF that is stored on its side
                image = cv2.imdecode(np.fromfile(files[index], np.uint8), AS_STORED)
            except (OSError, cv2.error):
                image = None
            if image is None:
                raise AuditError(f"{files[index]} is not a readable image. Replace or remove it.")
            yield image

    def _decode(self, frames: Sequence[int]) -> Iterator[np.ndarray]:
        aspect = read_timeline(self.source.path).pixel_aspect
        span, wanted = range(frames[0], frames[-1] + 1), iter(frames)
        decoded = decode_range(self.source.path, span)
        key = next(decoded)
        self._check_size(square_width(key.width, aspect), key.height)
        display, size = Display(key, aspect), (key.width, key.height)
        self._rotation = display.rotation
        self._stored_size = size[::-1] if display.rotation % 180 == 90 else size
        try:
            due = next(wanted)
            for index, frame in zip(span, decoded, strict=True):
                if (frame.width, frame.height) != size:
                    raise self._changes("size", index)
                if index == due:
                    yield display(frame)
                    due = next(wanted, -1)
        except av.FFmpegError as error:
            raise unreadable(self.source.path, error.strerror) from error

    def _check_size(self, width: int, height: int) -> None:
        if max(width, height) > MAX_SIDE:
            raise AuditError(
                f"{self.source.path} is {width}×{height}, and the limit is "
                f"{MAX_SIDE} pixels a side. Scale it down."
            )

    def _changes(self, what: str, index: int) -> AuditError:
        return AuditError(
            f"{self.source.path}: the picture {what} changes at frame {index}. "
            f"Split the clip there, or bring all frames to one {what}."
        )


def bag_of(source: Source) -> "Bag | None":
    if not bag_files(source.path):
        return None
    from gaitprivacy.data.video.bags.bag import open_bag  # few need it, and it is slow to import

    return open_bag(source)


def _lens(source: Source, bag: "Bag | None") -> Camera | None:
    """A copy was filmed through its original's lens."""
    if not source.undistort:
        return None
    if source.camera:
        return source.camera
    bag = bag_of(source.original) if source.original else bag
    return bag.camera if bag else None


def undistort(
    image: np.ndarray, source: Source, stored: tuple[int, int] | None = None
) -> np.ndarray:
    """`stored` is its size before pixels were made square, on which a camera may be calibrated."""
    camera = source.camera
    if camera is None or not source.undistort:
        return image
    height, width = image.shape[:2]
    sizes = (width, height), stored or (width, height)
    if not any(same_shape(size, (camera.width, camera.height)) for size in sizes):
        origin = "its camera_info or `camera`" if bag_files(source.path) else "`camera`"
        raise AuditError(
            f"{source.path} is {width}×{height}, but {origin} describes "
            f"{camera.width}×{camera.height}. Give `camera` the intrinsics of this camera mode."
        )
    return cv2.remap(image, *_lens_maps(camera, width, height), cv2.INTER_LINEAR)


def same_shape(size: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether two (width, height) sizes differ by scale alone, up to rounding."""
    return abs(size[0] * other[1] / (size[1] * other[0]) - 1) < 0.02


def frame_interval(times: np.ndarray) -> float:
    """The usual seconds between frames. A lone frame gets a nominal 1/30."""
    return float(np.median(np.diff(times))) if len(times) > 1 else 1 / 30


def frame_range(source: Source, times: np.ndarray) -> range:
    if source.seconds:
        if source.seconds[1] > times[-1] + 2.5 * frame_interval(times):
            raise AuditError(
                f"{source.path} ends at {times[-1]:.2f} s, but the clip runs to "
                f"{source.seconds[1]:.2f} s. Supply the whole video."
            )
        first, last = (int(np.abs(times - moment).argmin()) for moment in source.seconds)
    else:
        first = source.first_frame
        last = len(times) - 1 if source.last_frame is None else source.last_frame
    if max(first, last) >= len(times):
        raise AuditError(
            f"{source.path} has frames 0 to {len(times) - 1}, but the sheet asks for frame "
            f"{max(first, last)}. Frames count from 0; correct first_frame and last_frame."
        )
    return range(first, last + 1)


@lru_cache(maxsize=2)
def _lens_maps(camera: Camera, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    x, y = width / camera.width, height / camera.height
    matrix = np.array(
        [
            [camera.fx * x, 0, (camera.cx + 0.5) * x - 0.5],
            [0, camera.fy * y, (camera.cy + 0.5) * y - 0.5],
            [0, 0, 1],
        ]
    )
    model = cv2.fisheye if camera.model == "fisheye" else cv2
    return model.initUndistortRectifyMap(
        matrix, np.array(camera.distortion), np.eye(3), matrix, (width, height), cv2.CV_16SC2
    )
