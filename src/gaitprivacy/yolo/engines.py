"""Runs the trunk on the hardware at hand: OpenVINO on a CPU, PyTorch on a GPU."""

import warnings
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from gaitprivacy.cache import FolderEntry
from gaitprivacy.files import locked, sha256
from gaitprivacy.yolo.network import Trunk
from gaitprivacy.yolo.offline import import_openvino, ultralytics


class Engine(Protocol):
    name: str

    def __call__(self, images: np.ndarray) -> list[Tensor]:
        """What `Trunk` returns for the images. The next call may overwrite it."""


class TorchEngine:
    def __init__(self, trunk: Trunk, device: torch.device, exact: bool) -> None:
        dtype = torch.float32 if exact else torch.float16
        self.name = f"torch {device.type} {str(dtype).removeprefix('torch.')}"
        self.device = device
        self.trunk = trunk.to(device, dtype)

    def __call__(self, images: np.ndarray) -> list[Tensor]:
        return list(self.trunk(torch.from_numpy(images).to(self.device)))


class OpenVinoEngine:
    """One frame to a thread, so that results depend on neither the batch nor the core count."""

    def __init__(self, trunk: Trunk, exact: bool, threads: int, cache: Path) -> None:
        """`cache` is a folder for these weights alone, in which converted models are kept."""
        self.openvino = import_openvino()
        self.core = self.openvino.Core()
        self.trunk, self.cache = trunk, cache
        native = "BF16" in self.core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        precision = "bf16" if native and not exact else "f32"
        self.name = f"openvino cpu {precision}"
        self.options = {
            "INFERENCE_PRECISION_HINT": precision,
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": str(threads),
            "ENABLE_CPU_PINNING": False,  # other jobs share the machine
            "ENABLE_HYPER_THREADING": True,
        }
        self.shape: tuple[int, ...] = ()
        self.requests: list[Any] = []
        self.outputs: list[np.ndarray] = []

    def __call__(self, images: np.ndarray) -> list[Tensor]:
        if images.shape[1:] != self.shape or len(images) > len(self.requests):
            self._prepare(images)
        requests = self.requests[: len(images)]
        for request, image in zip(requests, images, strict=True):
            request.start_async(image[None], share_inputs=True)
        for request in requests:
            request.wait()
        return [torch.from_numpy(output[: len(images)]) for output in self.outputs]

    def _prepare(self, images: np.ndarray) -> None:
        """Makes one request for each image, writing straight into the rows of the outputs."""
        if images.shape[1:] != self.shape:
            self.shape = images.shape[1:]
            model = self.core.read_model(self._convert(images[:1]))
            self.model = self.core.compile_model(model, "CPU", self.options)
        self.outputs = [
            np.empty((len(images), *list(port.shape)[1:]), np.float32)
            for port in self.model.outputs
        ]
        self.requests = [self.model.create_infer_request() for _ in images]
        for row, request in enumerate(self.requests):
            for index, output in enumerate(self.outputs):
                tensor = self.openvino.Tensor(output[row : row + 1], shared_memory=True)
                request.set_output_tensor(index, tensor)

    def _convert(self, image: np.ndarray) -> Path:
        """The file of the trunk for this image size. Converting takes seconds, so jobs share it.

        Even the job that converts it reads the file: the model in memory rounds differently.
        """
        versions = f"{self.openvino.__version__.split('-')[0]}-{ultralytics.__version__}"
        code = sha256(Path(__file__).with_name("network.py"))[:12]
        folder = self.cache / f"{image.shape[2]}x{image.shape[1]}-{versions}-{code}"
        graph = FolderEntry(str(folder / "trunk.xml"), "")
        with locked(folder / ".lock"):  # another job may be doing the same
            if not graph.is_fresh():
                with warnings.catch_warnings(action="ignore"):  # tracing warns of fixed shapes
                    model = self.openvino.convert_model(
                        self.trunk, example_input=torch.from_numpy(image), input=[list(image.shape)]
                    )
                with graph.write() as path:
                    self.openvino.serialize(model, folder / "new.xml", folder / "trunk.bin")
                    (folder / "new.xml").replace(path)
        return Path(graph.path)
