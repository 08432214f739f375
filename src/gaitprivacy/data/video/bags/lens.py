"""Finds the camera_info that belongs to an image topic, and the lens that it describes."""

import re
from collections.abc import Collection
from typing import Any

from pydantic import ValidationError

from gaitprivacy.core.source import Camera

INFO = "sensor_msgs/msg/CameraInfo"
RECTIFIED = re.compile(r"(?<![a-z])(rect|undist)")
MODELS = {
    **dict.fromkeys(("plumb_bob", "rational_polynomial", "radtan", ""), "pinhole"),
    **dict.fromkeys(("equidistant", "fisheye"), "fisheye"),
}


def info_topic(topic: str, infos: Collection[str], is_only_camera: bool) -> str | None:
    """ROS puts it beside the image. It describes the raw picture, also beside a rectified one."""
    if RECTIFIED.search(topic.lower()):
        return None
    image = re.sub("/compressed(Depth)?$", "", topic)
    beside = (f"{image}/camera_info", re.sub("[^/]*$", "camera_info", image, count=1))
    alone = list(infos) if is_only_camera and len(infos) == 1 else []
    return next((name for name in (*beside, *alone) if name in infos), None)


def calibration(message: Any) -> dict[str, Any]:
    """Its fields as plain values. ROS 1 names them in capitals."""
    fields = {name.lower(): value for name, value in vars(message).items()}
    region = message.roi
    return {
        "model": message.distortion_model,
        "matrix": fields["k"].tolist(),
        "distortion": fields["d"].tolist(),
        "size": [region.width or message.width, region.height or message.height],
        "offset": [region.x_offset, region.y_offset],
    }


def lens(
    model: str, matrix: list[float], distortion: list[float], size: list[int], offset: list[int]
) -> Camera | None:
    """None if there is nothing to remove. Binning only scales the picture, which is allowed for."""
    fx, _, cx, _, fy, cy = matrix[:6]
    kind = MODELS.get(model.lower())
    if not fx or (not any(distortion) and kind != "fisheye"):  # no fx is ROS's "not calibrated"
        return None
    if not kind:
        raise ValueError(f"has the distortion model {model!r}, which is not known")
    if kind == "fisheye" and not any(distortion[4:]):  # some drivers always give five
        distortion = distortion[:4]
    optics = {"fx": fx, "fy": fy, "cx": cx - offset[0], "cy": cy - offset[1], "model": kind}
    try:
        return Camera.model_validate(
            {"width": size[0], "height": size[1], "distortion": tuple(distortion), **optics}
        )
    except ValidationError as error:
        raise ValueError(f"is no whole calibration in the model {model!r}") from error
