"""The frames of a clip of masks, with the values that were saved: every bit, and alpha."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np
from av.video import VideoStream

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.limits import MAX_SIDE
from gaitprivacy.core.source import Source, frame_files
from gaitprivacy.data.foreign.pickles import read_array
from gaitprivacy.data.video.decoding import open_video
from gaitprivacy.data.video.display import Display
from gaitprivacy.data.video.reader import Video, VideoInfo, bag_of, frame_range

CHANNELS = 1, 3, 4
MIN_SIDE = 16  # pixels; a pickle with less holds something else


@dataclass(frozen=True)
class MaskFrames:
    read: Callable[[], Iterator[np.ndarray]]  # [H, W] or [H, W, 3 or 4], anew at each call
    video: VideoInfo
    is_lossy: bool = False


def mask_frames(source: Source) -> MaskFrames:
    if bag := bag_of(source):
        info = Video(replace(source, undistort=False)).info
        return MaskFrames(partial(bag.pictures, frame_range(source, bag.times)), info, bag.is_lossy)
    if Path(source.path).is_dir():
        return _folder(source)
    return _pickle(source) if source.path.lower().endswith(".pkl") else _video(source)


def _folder(source: Source) -> MaskFrames:
    files = frame_files(source.path)
    times = np.arange(len(files)) / source.folder_fps
    kept = frame_range(source, times)
    files, times = files[kept.start : kept.stop], times[kept.start : kept.stop]
    first = _image(files[0])
    height, width = first.shape[:2]
    if max(width, height) > MAX_SIDE:
        raise AuditError(
            f"{source.path} is {width}×{height}, and the limit is {MAX_SIDE} pixels a side. "
            "Scale it down."
        )

    def read() -> Iterator[np.ndarray]:
        yield first
        for file in files[1:]:
            if (image := _image(file)).shape[:2] != (height, width):
                raise AuditError(f"The picture size changes at {file}. Give all frames one size.")
            yield image

    video = VideoInfo(width, height, times - times[0], float(times[0]))
    return MaskFrames(read, video, _is_jpeg(files[0]))


def _is_jpeg(file: str) -> bool:
    return file.lower().endswith((".jpg", ".jpeg"))


def _image(file: str) -> np.ndarray:
    # UNCHANGED keeps alpha, but ignores a JPEG's orientation.
    image = cv2.imread(file, cv2.IMREAD_ANYCOLOR if _is_jpeg(file) else cv2.IMREAD_UNCHANGED)
    if image is None:
        raise AuditError(f"{file} is not a readable image. Replace or remove it.")
    if image.ndim == 3 and file.lower().endswith(".png") and not image.any():
        # Labels that are saved as a palette image with no palette all look black.
        (frame,) = av.VideoCodecContext.create("png", "r").decode(
            av.Packet(Path(file).read_bytes())
        )
        if frame.format.name == "pal8" and not (indexed := frame.to_ndarray())[1][:, 1:].any():
            return indexed[0]
    return image


def _pickle(source: Source) -> MaskFrames:
    images = stored = read_array(source.path)
    if images.ndim == 4 and images.shape[1] in CHANNELS:  # as PyTorch has them
        images = np.moveaxis(images, 1, -1)
    if images.shape[3:] == (1,):
        images = images[..., 0]
    if (
        images.ndim < 3
        or images.shape[3:] not in ((), (3,), (4,))
        or images.dtype.kind not in "bufi"
        or min(images.shape[1:3]) < MIN_SIDE
        or not len(images)
    ):
        raise AuditError(
            f"{source.path} holds {stored.dtype} of shape {stored.shape}, not OpenGait's frames × "
            "height × width. Convert it, or check `input`."
        )
    times = np.arange(len(images)) / source.folder_fps
    kept = frame_range(source, times)
    times = times[kept.start : kept.stop]
    video = VideoInfo(images.shape[2], images.shape[1], times - times[0])
    return MaskFrames(lambda: iter(images[kept.start : kept.stop]), video)


def _video(source: Source) -> MaskFrames:
    video = Video(replace(source, camera=None))
    info = video.info
    with open_video(source.path) as (_, stream):
        codec, pixels = stream.codec_context, _beyond_colour(stream)
        # H.264 is lossless in this profile alone.
        is_lossy = codec.codec.lossy and codec.profile != "High 4:4:4 Predictive"
    if not pixels:
        return MaskFrames(lambda: iter(video), info, is_lossy)

    def read() -> Iterator[np.ndarray]:
        kept = frame_range(source, Video(Source(source.path)).times)
        images = islice(_decoded(source.path, pixels), kept.start, kept.stop)
        try:
            for _, image in zip(kept, images, strict=True):
                if image.shape[1::-1] != info.size:
                    raise ValueError("its pixels are not square, or its size changes")
                yield image
        except (av.FFmpegError, ValueError) as error:
            raise AuditError(
                f"{source.path} cannot be decoded with its alpha or its full depth: {error}. "
                "Save the masks as a folder of PNG images."
            ) from error

    return MaskFrames(read, info, is_lossy)


def _beyond_colour(stream: VideoStream) -> str:
    """The pixel format that keeps what 8-bit colour would lose, if anything."""
    pixels = stream.codec_context.format
    parts = pixels.components if pixels else ()
    is_webm_alpha = {key.lower(): value for key, value in stream.metadata.items()}.get("alpha_mode")
    if is_webm_alpha == "1" or any(part.is_alpha for part in parts):
        return "bgra"
    return "gray16le" if len(parts) == 1 and parts[0].bits > 8 else ""


def _decoded(path: str, pixels: str) -> Iterator[np.ndarray]:
    with open_video(path) as (container, stream):
        # FFmpeg's own decoders of VP8 and VP9 leave alpha out.
        name = {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(stream.codec_context.name)
        decoder = stream.codec_context
        if name:
            decoder = cast(av.VideoCodecContext, av.CodecContext.create(name, "r"))
        display = None
        for packet in container.demux(stream):
            for frame in decoder.decode(packet):
                display = display or Display(frame, 1)
                yield display.turned(frame.to_ndarray(format=pixels))
