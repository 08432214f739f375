"""Runs each network briefly on the hardware at hand, beside the CPU's result in float32."""

from copy import deepcopy
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.workspace import user_cache
from gaitprivacy.data.formats.silhouettes import SilhouetteClip
from gaitprivacy.data.silhouettes import align
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.data.walks import Walk
from gaitprivacy.recognizers.base import TrainingSet
from gaitprivacy.recognizers.checks import checked_embedder, checked_training
from gaitprivacy.simulate.walk import FilmedWalk, simulate_walk
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.study.settings.cohort import Cohort
from gaitprivacy.study.settings.detectors import PoseModel
from gaitprivacy.study.settings.networks import NetworkSettings
from gaitprivacy.study.settings.registry import RECOGNIZERS
from gaitprivacy.vision.detectors import load_finder

NETWORKS = [model for model in RECOGNIZERS if issubclass(model, NetworkSettings)]
COHORT = Cohort(frames=12, fps=15)
TIMES = np.arange(12) / COHORT.fps
PEOPLE = np.array([0, 0, 1, 1])  # of the walks
BRIEFLY = {"size": "small", "iterations": 3, "batch_people": 2, "batch_walks": 2, "frames": 9}
EXACT = {"augment": False, "precision": "float32"}
# As shares of their length. bfloat16 has under three digits, and a fault gives about 1.
MAX_EMBEDDING_ERROR, MAX_GRADIENT_ERROR = 0.25, 0.02
MAX_JOINT_ERROR = 0.03  # of the body's height


def try_network(model: Any, hardware: Hardware) -> str:
    """Trains it for a few steps as a study would, and compares what the trained weights give."""
    settings = model(**BRIEFLY)
    exact = model(**BRIEFLY, **{n: own for n, own in EXACT.items() if n in model.model_fields})
    walks, cpu = _walks(settings.sees), Hardware(hardware.threads, "cpu")
    with TemporaryDirectory() as folder:
        data = TrainingSet(walks, PEOPLE, 0 * PEOPLE, 0, folder, COHORT.fps)
        checked_training(settings, data, hardware)
        checkpoint = data.checkpoint(settings.iterations)
        embeddings = _error(
            checked_embedder(settings, walks, hardware)(checkpoint),
            checked_embedder(exact, walks, cpu)(checkpoint),
        )
        gradients = _error(*_gradients(exact, walks, checkpoint, (hardware, cpu)))
    found = f"embeddings are within {embeddings:.1%} of the CPU's, gradients within {gradients:.1%}"
    if not (embeddings <= MAX_EMBEDDING_ERROR and gradients <= MAX_GRADIENT_ERROR):
        raise AuditError(f"{found}, which is too far. Try `precision: float32` or `device: cpu`.")
    return found


def try_detector(hardware: Hardware) -> str:
    """The example's pose model takes the same path as any YOLO model, and its truth is known."""
    walk, settings = _filmed()[0], PoseModel(weights="example", imgsz=320)
    images = [image for image, _ in walk.frames()]
    find = load_finder(settings, hardware, user_cache())
    poses = find(images, VideoInfo(COHORT.width, COHORT.height, TIMES))
    if poses.frame.tolist() != list(range(len(TIMES))):
        raise AuditError(f"it finds {len(poses.frame)} people in {len(TIMES)} frames of one.")
    distances = np.linalg.norm(poses.joints[..., :2] - walk.joints, axis=2)
    error = float(np.median(distances / walk.heights[:, None]))
    found = f"keypoints are {error:.1%} of a body's height from the truth, with {poses.extractor}"
    if not error <= MAX_JOINT_ERROR:
        raise AuditError(f"{found}. Try `precision: float32` or `device: cpu`.")
    return found


def _gradients(
    settings: NetworkSettings, walks: list[Any], checkpoint: str, sides: tuple[Hardware, ...]
) -> list[np.ndarray]:
    """Of one batch on each side. Dropout is off, as each device draws its own."""
    learner, gradients = invoke(settings), []
    batch = torch.stack([learner.prepare(walk)[: settings.frames] for walk in walks])
    labels = torch.from_numpy(np.roll(PEOPLE, 1))  # wrong ones, as right ones may give no loss
    trained = learner.load(Path(checkpoint))
    for device in (side.torch_device() for side in sides):
        network = deepcopy(trained).to(device)
        terms = learner.losses(network, batch.to(device), labels.to(device))
        torch.stack(list(terms.values())).sum().backward()
        parts = [own.grad.flatten() for own in network.parameters() if own.grad is not None]
        gradients.append(torch.cat(parts).cpu().numpy())
    return gradients


def _error(values: np.ndarray, reference: np.ndarray) -> float:
    return float(np.linalg.norm(values - reference) / np.linalg.norm(reference))


@cache
def _filmed() -> list[FilmedWalk]:
    return [simulate_walk(COHORT, int(own), f"nm-0{1 + i % 2}", 90) for i, own in enumerate(PEOPLE)]


@cache
def _walks(sees: str) -> list[Any]:
    if sees == "poses":
        return [
            Walk(np.dstack([own.joints, np.ones((len(TIMES), 17))]), TIMES) for own in _filmed()
        ]
    video = VideoInfo(COHORT.width, COHORT.height, TIMES)
    aligned = ([align(mask * np.uint8(255)) for _, mask in own.frames()] for own in _filmed())
    return [SilhouetteClip.of(frames, video).walk() for frames in aligned]
