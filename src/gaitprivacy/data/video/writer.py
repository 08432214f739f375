"""Writes frames as H.264: pictures and timestamps, with no sound, and no tags but colour."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import (
    ColorPrimaries,
    ColorRange,
    Colorspace,
    ColorTrc,
    Interpolation,
    VideoReformatter,
)

from gaitprivacy.data.video.reader import frame_interval

CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
TICK = Fraction(1, 90_000)
# With threads, or with its AVX-512 rate control, x264 gives other pictures from run to run.
X264 = {"crf": "17", "preset": "veryfast", "threads": "1", "x264-params": "cpu-independent=1"}
# Above this many pixels, which is more than 4K, the frames that it looks ahead take gigabytes.
LARGE, FRUGAL = 10_000_000, {"rc-lookahead": "3", "bf": "0"}
EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND  # the quick way tints greys green


def write_video(
    path: Path, images: Iterable[np.ndarray], times: np.ndarray, kind: str = "mp4"
) -> None:
    """Writes one BGR uint8 image for each of `times`, in seconds. Unequal counts raise."""
    rate = Fraction(1 / frame_interval(times)).limit_denominator(1001)
    reformatter = VideoReformatter()
    options = {"fflags": "+bitexact"}
    with (
        av.open(str(path.absolute()), "w", format=kind, container_options=options) as container,
        ThreadPoolExecutor(1) as encoder,  # works on one frame while the next is made
    ):
        coming: Future[list[Any]] = encoder.submit(list)
        stream = container.add_stream("libx264", rate=rate)
        codec = stream.codec_context
        stream.time_base = codec.time_base = TICK
        for index, (image, time) in enumerate(zip(images, times, strict=True)):
            height, width = image.shape[:2]
            if index == 0:
                codec.height, codec.width = height, width
                # Subsampled colour plays everywhere, but needs even sides.
                codec.pix_fmt = form = "yuv444p" if height % 2 or width % 2 else "yuv420p"
                codec.options = {**X264, **(FRUGAL if width * height > LARGE else {})}
            frame = reformatter.reformat(
                av.VideoFrame.from_ndarray(image, format="bgr24"),
                format=form,
                dst_colorspace=_matrix(width, height),
                dst_color_range=ColorRange.MPEG,
                interpolation=EXACT,
                threads=1,
            )
            if index == 0:
                codec.colorspace, codec.color_range = frame.colorspace, frame.color_range
                codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
            frame.pts, frame.time_base = round(time / TICK), TICK
            container.mux(coming.result())
            coming = encoder.submit(stream.encode, frame)
        container.mux(coming.result())
        container.mux(stream.encode())


def _matrix(width: int, height: int) -> Colorspace:
    """The one that players which ignore the tag assume for this size."""
    return Colorspace.ITU709 if width >= 1280 or height > 576 else Colorspace.ITU601
