"""Runs a YOLO model whose head is not YOLO11's, through ultralytics' `predict`."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import sha256
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.limits import MAX_PEOPLE
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.study.settings.detectors import Yolo
from gaitprivacy.vision.framewise import refuse_crowd
from gaitprivacy.vision.yolo.network import PERSON, load_network
from gaitprivacy.vision.yolo.offline import ultralytics


class Predictor:
    """It takes one frame at a time: ultralytics skips the rest of a batch that takes too long.

    It also keeps to float32, since an overflow would look like a picture with nobody in it.
    """

    def __init__(self, settings: Yolo, head: str, hardware: Hardware) -> None:
        file, device = settings.file, hardware.torch_device()
        network = load_network(file, head)
        if file.suffix != ".pt":
            raise AuditError(f"ultralytics reads such a model only from a .pt file, not {file}.")
        if not all(values.isfinite().all() for values in network.state_dict().values()):
            raise AuditError(f"{file} holds weights that are not finite. Replace it.")
        self.model = ultralytics.YOLO(file.absolute())
        self.name = (
            f"{file.name} (sha256 {sha256(file)[:16]}), ultralytics predict {device} float32"
        )
        self.options = {
            "imgsz": settings.imgsz,
            "conf": settings.min_score,
            "classes": [PERSON],
            "max_det": MAX_PEOPLE + 1,  # so that too many are refused, and not dropped
            "retina_masks": True,  # in the picture's own pixels
            "device": device,
            "verbose": False,
        }

    def poses(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = self._predict(image)
        return found.boxes.xyxy, found.boxes.conf, found.keypoints.data

    def masks(self, images: Iterable[np.ndarray], poses: object = None) -> list[Mask]:
        masks = []
        for frame, found in enumerate(map(self._predict, images)):
            for row, score in enumerate(found.boxes.conf.tolist()):
                pixels = found.masks.data[row].astype(np.uint8)
                left, top, width, height = cv2.boundingRect(pixels)
                own = pixels[top : top + height, left : left + width]
                masks.append(Mask.pack(frame, left, top, score, own))
        return masks

    def _predict(self, image: np.ndarray) -> Any:
        (found,) = self.model.predict(image, **self.options)
        refuse_crowd(len(found))
        return found.cpu().numpy()
