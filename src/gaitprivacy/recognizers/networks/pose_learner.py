"""What the learners of all networks on poses share."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from gaitprivacy.recognizers.networks.learner import Learner, Net
from gaitprivacy.skeleton import HIPS, MIRROR
from gaitprivacy.training.batches import padded_batches
from gaitprivacy.walks import Walk


class PoseLearner(Learner[Net]):
    """The abstract methods get walks as float64 [T, 17, 3], as in `Walk.joints`."""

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

    def prepare(self, walk: Walk) -> Tensor:
        return self.training_frames(self._joints(walk))

    def embedder(self, walks: list[Walk], device: torch.device) -> Callable[[str], np.ndarray]:
        inputs = [self.test_frames(self._joints(walk)) for walk in walks]
        batches = padded_batches(inputs, device)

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
