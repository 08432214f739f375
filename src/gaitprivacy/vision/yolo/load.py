"""Runs a YOLO model on the fast path if that knows it, and else through ultralytics' `predict`.

PyTorch and ultralytics take seconds to import. A CPU needs neither once the model is converted, so
they are imported only where they are used.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import cv2

from gaitprivacy.core.files import sha256
from gaitprivacy.core.hardware import Hardware, visible_gpus
from gaitprivacy.study.settings.detectors import Yolo
from gaitprivacy.vision.framewise import Framewise
from gaitprivacy.vision.yolo.detector import MaskDetector, PoseDetector
from gaitprivacy.vision.yolo.search import Engine, Search

if TYPE_CHECKING:
    from gaitprivacy.vision.yolo.predictor import Predictor

# A harder search has a detector for each size of view, and they all share one network.
_in_use = WeakValueDictionary[tuple[object, ...], Engine]()


def load_poses(settings: Yolo, hardware: Hardware, cache: Path) -> PoseDetector | Framewise:
    if search := _search(settings, "Pose", hardware, cache):
        return PoseDetector(settings, hardware, search)
    predictor = _predictor(settings, "Pose", hardware)
    return Framewise(predictor.poses, predictor.name)


def load_masks(settings: Yolo, hardware: Hardware, cache: Path) -> Any:
    if search := _search(settings, "Segment", hardware, cache):
        return MaskDetector(settings, hardware, search)
    return _predictor(settings, "Segment", hardware).masks


def _search(settings: Yolo, head: str, hardware: Hardware, cache: Path) -> Search | None:
    """None if the fast path does not know the model."""
    weights, exact = sha256(settings.file)[:16], settings.precision == "float32"
    folder = cache.absolute() / weights
    key = folder, head, exact, hardware
    if not (engine := _in_use.get(key) or _engine(settings.file, head, exact, hardware, folder)):
        return None
    _in_use[key] = engine
    cv2.setNumThreads(1)  # the engine owns the cores, and idle threads would spin on them
    return Search(engine, f"{settings.file.name} (sha256 {weights}), {engine.name}")


def _engine(file: Path, head: str, exact: bool, hardware: Hardware, folder: Path) -> Engine | None:
    may_have_card = hardware.device == "cuda" or (hardware.device == "auto" and visible_gpus())
    if may_have_card and (device := hardware.torch_device()).type != "cpu":
        from gaitprivacy.vision.yolo.torch_engine import load_engine as load_on_card

        return load_on_card(file, head, exact, device)
    from gaitprivacy.vision.yolo.openvino_engine import load_engine

    return load_engine(file, head, exact, hardware.threads, folder)


def _predictor(settings: Yolo, head: str, hardware: Hardware) -> "Predictor":
    from gaitprivacy.vision.yolo.predictor import Predictor

    return Predictor(settings, head, hardware)
