"""Runs the parts of a network with OpenVINO, which a CPU does, and keeps them converted."""

import sys
import warnings
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock

from gaitprivacy.core.cache import FolderEntry
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import sha256

if TYPE_CHECKING:
    from gaitprivacy.vision.yolo.network import Part

# OpenVINO reports its own import unless this package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

MAX_SHAPES = 10  # that the trunk stays compiled for


def load_engine(
    file: Path, head: str, exact: bool, threads: int, cache: Path
) -> "OpenVinoEngine | None":
    """`cache` is a folder for these weights alone. Converting takes seconds, so jobs share it.

    Even the job that converts a model reads the files: the model in memory rounds differently.
    """
    code = sha256(Path(__file__).with_name("network.py"))[:12]
    folder = cache / f"{head}-{openvino.__version__.split('-')[0]}-{code}"
    converted, core = FolderEntry(str(folder / "trunk.xml"), ""), openvino.Core()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):  # another job may be doing the same
            if not converted.is_fresh():
                from gaitprivacy.vision.yolo.network import can_be_cut, load_network, parts_of

                if not can_be_cut(network := load_network(file, head)):
                    return None
                _store(parts_of(network), converted, core)
            models = {path.stem: core.read_model(path) for path in folder.glob("[!.]*.xml")}
    except OSError as error:
        raise AuditError(
            f"The converted model cannot be kept in {cache.parent}: "
            f"{error.strerror or error}. Make room there, or make it writable. Outside a "
            "study, XDG_CACHE_HOME chooses another folder."
        ) from error
    return OpenVinoEngine(core, models, exact, threads)


def _store(parts: dict[str, "Part"], entry: FolderEntry, core: Any) -> None:
    import torch

    with entry.write() as path:
        for name, part in parts.items():
            free = [dict.fromkeys(part.free, torch.export.Dim.DYNAMIC)] * len(part.examples)
            with warnings.catch_warnings(action="ignore"):  # of PyTorch's own deprecations
                # Given the module itself, OpenVINO needs `torch.jit.trace`, which 2.16 lacks.
                program = torch.export.export(part.module, part.examples, dynamic_shapes=free)
                model = openvino.convert_model(program, input=part.shapes)
            graph, weights = (Path(entry.path).with_name(name + own) for own in (".xml", ".bin"))
            try:
                openvino.serialize(model, graph, weights)
                core.read_model(graph, weights)  # one that was cut short must not be stamped
            except RuntimeError as error:  # OpenVINO does not pass the system's error on
                raise OSError("writing it failed, as on a full disk") from error
        Path(entry.path).replace(path)


class OpenVinoEngine:
    """One picture to a thread, so that results depend on neither the batch nor the core count."""

    is_on_cpu = True

    def __init__(self, core: Any, models: dict[str, Any], exact: bool, threads: int) -> None:
        native = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.precision = "bf16" if native and not exact else "f32"
        self.name = f"openvino cpu {self.precision}"
        options = {
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": str(threads),
            "ENABLE_CPU_PINNING": False,  # other jobs share the machine
            "ENABLE_HYPER_THREADING": True,
        }

        @lru_cache(len(models) + MAX_SHAPES)
        def compiled(name: str, precision: str, shape: tuple[int, ...] | None) -> Any:
            model = models[name].clone()
            if shape:
                model.reshape([1, *shape])
            hint = {"INFERENCE_PRECISION_HINT": precision}
            return core.compile_model(model, "CPU", options | hint)

        self._compiled, self._compiling = compiled, Lock()

    def trunk(self, images: np.ndarray, is_usual: bool) -> tuple[np.ndarray, list[np.ndarray]]:
        """A model for one shape runs up to a quarter faster, but takes a while to compile."""
        model = self._model("trunk", self.precision, images.shape[1:] if is_usual else None)
        done = _run_each(model, images)
        outputs = zip(*(request.output_tensors for request in done), strict=True)
        logits, *maps = (np.concatenate([tensor.data for tensor in own]) for own in outputs)
        return logits, maps

    def branch(self, name: str, windows: np.ndarray, inside: np.ndarray) -> np.ndarray:
        request = self._model(name, "f32").create_infer_request()
        return np.asarray(request.infer([windows, inside], share_inputs=True)[0])

    def prototypes(self, areas: Sequence[np.ndarray]) -> list[np.ndarray]:
        done = _run_each(self._model("prototypes", self.precision), areas)
        return [request.get_output_tensor().data[0].copy() for request in done]

    def _model(self, name: str, precision: str, shape: tuple[int, ...] | None = None) -> Any:
        with self._compiling:
            return self._compiled(name, precision, shape)


def _run_each(model: Any, inputs: Sequence[np.ndarray] | np.ndarray) -> list[Any]:
    """A finished request for each input. They run side by side."""
    requests = [model.create_infer_request() for _ in inputs]
    for request, own in zip(requests, inputs, strict=True):
        request.start_async(np.ascontiguousarray(own[None]), share_inputs=True)
    for request in requests:
        request.wait()
    return requests
