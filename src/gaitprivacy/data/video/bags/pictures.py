"""Turns sensor_msgs' Image and CompressedImage into grey or BGR pictures of their own depth.

A message that gives none raises a ValueError that says why.
"""

import re
from typing import Any

import cv2
import numpy as np

KINDS = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
BAYER = {
    f"bayer_{order.lower()}": getattr(cv2, f"COLOR_Bayer{order}2BGR")
    for order in ("RGGB", "BGGR", "GBRG", "GRBG")
}
# By encoding, without its bits: the values of a pixel, and how they become BGR.
LAYOUTS = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{name: (1, code) for name, code in BAYER.items()},
    **dict.fromkeys(("uyvy", "yuv422"), (2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), (2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": (1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, cv2.COLOR_YUV2BGR_NV21),
}
OPENCV_TYPE = re.compile(r"(8u|16u|16s|32f|64f)c([134]?)")
DEPTH_HEADER = 12  # bytes before the PNG of compressedDepth
AS_SENT = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION


def picture_of(message: Any) -> np.ndarray:
    try:
        return _raw(message) if hasattr(message, "encoding") else _compressed(message)
    except cv2.error as error:
        raise ValueError("is damaged") from error


def is_lossy(message: Any) -> bool:
    return hasattr(message, "format") and message.data[:2].tobytes() == b"\xff\xd8"  # JPEG


def _raw(message: Any) -> np.ndarray:
    layout, kind = _parse(message.encoding)
    channels, conversion = LAYOUTS[layout]
    rows = message.height * 3 // 2 if layout.startswith("nv") else message.height
    row, data = message.width * channels * kind.itemsize, message.data
    step = row if len(data) == rows * row else message.step  # which some drivers get wrong
    if not rows * row or step < row or len(data) != rows * step:
        size = f"{message.width}×{message.height} {message.encoding}"
        raise ValueError(f"has {len(data):,} bytes, which do not make a picture of {size}")
    stored = kind.newbyteorder(">" if message.is_bigendian else "<")
    image = np.ndarray((rows, row // kind.itemsize), stored, data, strides=(step, kind.itemsize))
    image = image.astype(kind).reshape(rows, -1, channels)
    if conversion is not None:
        return cv2.cvtColor(image, conversion)
    return image[..., 0] if channels == 1 else image


def _parse(encoding: str) -> tuple[str, np.dtype]:
    """Its key in LAYOUTS, and the type of its values."""
    name = encoding.lower()
    if match := OPENCV_TYPE.fullmatch(name):
        kind = f"{match[1][-1].replace('s', 'i')}{int(match[1][:-1]) // 8}"
        return {"3": "bgr", "4": "bgra"}.get(match[2], "mono"), np.dtype(kind)
    if (layout := re.sub("(8|16)$", "", name)) not in LAYOUTS:
        raise ValueError(f"has the encoding {encoding!r}, which is not read")
    return layout, np.dtype(np.uint16 if name.endswith("16") else np.uint8)


def _compressed(message: Any) -> np.ndarray:
    """Its format is "jpeg", or as image_transport writes it: "rgb8; jpeg compressed bgr8"."""
    encoding, _, coding = message.format.lower().partition(";")
    data = message.data[DEPTH_HEADER:] if "compresseddepth" in coding else message.data
    if (image := cv2.imdecode(data, AS_SENT)) is None:
        raise ValueError(f"has the format {message.format!r}, and is no whole JPEG or PNG picture")
    if image.ndim == 2 and (mosaic := BAYER.get(encoding.rstrip("168 "))) is not None:
        return cv2.cvtColor(image, mosaic)
    is_swapped = image.ndim == 3 and "compressed rgb" in coding
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if is_swapped else image
