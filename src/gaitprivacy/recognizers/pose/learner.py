"""What the learners of all networks on poses share."""

import logging
import os
import shutil
import sysconfig
from abc import abstractmethod
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gaitprivacy.core.hardware import Hardware, keep_freed_memory
from gaitprivacy.core.skeleton import HIPS, MIRROR
from gaitprivacy.data.walks import Walk
from gaitprivacy.nn.batches import padded_batches
from gaitprivacy.recognizers.learner import Learner
from gaitprivacy.study.settings.pose_networks import PoseNetwork

COMPILE_FROM = 5000  # iterations; fewer do not repay it, and on a CPU it is slower

log = logging.getLogger(__name__)


class PoseLearner[Net: nn.Module](Learner[Net]):
    """The abstract methods get walks as float64 [T, 17, 3], as in `Walk.joints`."""

    settings: PoseNetwork

    @abstractmethod
    def training_frames(self, walk: Tensor) -> Tensor:
        """The walk as batches are drawn from it, [T, 17, C]."""

    @abstractmethod
    def test_frames(self, walk: Tensor) -> Tensor:
        """The walk as it is embedded, [T, 17, C]."""

    @abstractmethod
    def embed(self, network: Net, batch: Tensor, present: Tensor) -> Tensor:
        """Test frames [N, T, 17, C], padded where `present` [N, T, 1, 1] is false, to
        [N, width, parts]. Each walk gives what it would give alone."""

    def place(self, network: Net, device: torch.device) -> None:
        """On a GPU, a step's thousands of small kernels are fused, and launched as one graph."""
        network.to(device)
        is_worthwhile = device.type == "cuda" and self.settings.iterations >= COMPILE_FROM
        if not (is_worthwhile and self.settings.compile):
            return
        if _has_compiler():
            log.info("compiling the network, which takes minutes; `compile: false` skips that")
            network.compile(mode="reduce-overhead", dynamic=False)
        else:
            log.warning("training is slower without Triton, a C compiler and Python's headers")

    def prepare(self, walk: Walk) -> Tensor:
        return self.training_frames(self._joints(walk))

    def embedder(self, walks: list[Walk], hardware: Hardware) -> Callable[[str], np.ndarray]:
        device = hardware.torch_device()
        inputs = [self.test_frames(self._joints(walk)) for walk in walks]
        batches = padded_batches(inputs, device)
        keep_freed_memory()

        @torch.inference_mode()
        def embed(checkpoint: str) -> np.ndarray:
            network = self.load(checkpoint).to(device)
            embeddings = torch.cat(
                [self.embed(network, x, present[..., None, None]) for _, x, present in batches]
            )
            order = np.concatenate([members for members, _, _ in batches])
            return embeddings.cpu().numpy()[np.argsort(order)]

        return embed

    def _joints(self, walk: Walk) -> Tensor:
        joints = walk.joints
        if self.settings.mirror and joints[-1, HIPS, 0].mean() < joints[0, HIPS, 0].mean():
            joints = joints[:, MIRROR] * [-1, 1, 1]
        return torch.from_numpy(joints)


def _has_compiler() -> bool:
    """Triton builds its launcher with a C compiler and Python's headers, which a node may lack."""
    headers = Path(sysconfig.get_path("include"), "Python.h")
    compilers = [os.environ["CC"]] if "CC" in os.environ else ["gcc", "clang"]
    return bool(find_spec("triton") and headers.exists() and any(map(shutil.which, compilers)))
