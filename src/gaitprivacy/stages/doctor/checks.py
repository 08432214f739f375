"""The checks, each of which says what it found or raises."""

import platform
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import numpy as np
import torch

from gaitprivacy.core.errors import AuditError, explained
from gaitprivacy.core.hardware import Device, Hardware, gpu_problem, visible_gpus
from gaitprivacy.core.source import Source
from gaitprivacy.core.version import VERSION
from gaitprivacy.core.workspace import user_cache
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages.doctor.networks import NETWORKS, try_detector, try_network
from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan.plan import Plan
from gaitprivacy.study.plan.recipes import conda_pins
from gaitprivacy.study.weights.download import damaged, unreachable

LIBRARIES = "torch", "ultralytics-opencv-headless", "openvino", "av", "numpy", "pyarrow"
CODECS = "h264", "hevc", "mpeg4", "mjpeg", "vp9", "libdav1d"


class Finding(NamedTuple):
    name: str
    passed: bool
    text: str


def examine(study: Path | None, device: Device | None, mirror: str | None) -> Iterator[Finding]:
    """One fault hides no other."""
    checked = load_study([study]) if study else None
    wanted = device or (checked.settings.device if checked else "auto")
    hardware = Hardware(1, wanted)  # as networks train; more threads only wait on so little
    files = [file for job in Plan(checked).jobs for file in job.downloads] if checked else None
    checks: dict[str, Callable[[], str]] = {
        "versions": _versions,
        "cache": lambda: f"{user_cache()} can be written",
        "weights": partial(_weights, files, mirror),
        "codecs": _codecs,
        "card": partial(_card, wanted),
        "detector": partial(try_detector, hardware),
    }
    for model in NETWORKS:
        checks[model.model_fields["model"].default] = partial(try_network, model, hardware)
    for name, check in checks.items():
        try:
            yield Finding(name, True, check())
        except Exception as error:  # a broken installation fails in many ways
            yield Finding(name, False, str(explained(error) or f"{type(error).__name__}: {error}"))
            if name == "card" and wanted == "cuda":
                return  # each network would say the same


def _versions() -> str:
    pins, found = conda_pins(), [f"gaitprivacy {VERSION}", f"Python {platform.python_version()}"]
    for name in LIBRARIES:
        try:
            own = version(name)
        except PackageNotFoundError:
            raise AuditError(f"{name} is not installed. Install gaitprivacy again.") from None
        is_tested = own.partition("+")[0] == pins[name].partition("+")[0]
        found.append(f"{name} {own}" + ("" if is_tested else f" (tested with {pins[name]})"))
    return ", ".join(found)


def _weights(files: list[str] | None, mirror: str | None) -> str:
    """Without a study's `files`, those that lie in the working folder."""
    if files is None:
        found = Path("resources/weights").rglob("[!.]*")
        files = [str(path) for path in found if path.is_file()]
    problems = [f"{file} is damaged. The next run fetches it again." for file in damaged(files)]
    if problems := problems + unreachable(files, mirror):
        raise AuditError(" ".join(problems))
    here = sum(Path(file).exists() for file in set(files))
    return f"{here} downloaded, none damaged; {len(set(files)) - here} still to fetch"


def _codecs() -> str:
    if missing := [name for name in CODECS if name not in av.codecs_available]:
        raise AuditError(f"PyAV lacks {', '.join(missing)}. Install its wheel from PyPI.")
    images = np.broadcast_to(
        np.linspace(0, 255, 18, dtype=np.uint8).reshape(6, 1, 1, 3), (6, 64, 64, 3)
    )
    with TemporaryDirectory() as folder:
        write_video(path := Path(folder, "trial.mp4"), map(np.array, images), np.arange(6) / 25)
        again = np.array(list(Video(Source(str(path)))), int)
    if again.shape != images.shape or abs(again - images).max() > 8:
        raise AuditError("a video that was written as H.264 reads back as another.")
    return f"H.264 is written and read back, and these decoders are there: {', '.join(CODECS)}"


def _card(wanted: Device) -> str:
    if wanted == "cpu" or not (wanted == "cuda" or visible_gpus()):
        return "none is used, so the networks run on the CPU"
    if problem := gpu_problem():
        raise AuditError(problem)
    card = torch.cuda.get_device_properties(0)
    return f"{card.name}, sm_{card.major}{card.minor}, {card.total_memory / 2**30:.0f} GiB"
