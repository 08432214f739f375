"""Trains a network on walks, and embeds walks with its checkpoints."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from gaitprivacy.errors import AuditError
from gaitprivacy.recognizers.base import Outcome, TrainingSet
from gaitprivacy.recognizers.networks.weights import State, read_toolbox_checkpoint
from gaitprivacy.skeleton import HIPS, MIRROR
from gaitprivacy.training import loop
from gaitprivacy.training.batches import Sampler, padded_batches

if TYPE_CHECKING:
    from gaitprivacy.recognizers.networks.settings import PoseNetwork
    from gaitprivacy.training.schedule import OneCycle
    from gaitprivacy.walks import Walk

Net = TypeVar("Net", bound=nn.Module)


class Learner(ABC, Generic[Net]):
    """A model fills in the abstract methods. Walks are float64 [T, 17, 3], as in `Walk.joints`."""

    settings: PoseNetwork
    ordered = True  # whether it trains on windows, or on any frames of a walk

    @abstractmethod
    def build(self, people: int) -> Net:
        """An untrained network, as the settings describe it."""

    @abstractmethod
    def build_like(self, state: State) -> Net:
        """An untrained network with the widths and the depth that these weights imply."""

    @abstractmethod
    def from_toolbox(self, state: State) -> State:
        """FastPoseGait's weights under this network's names."""

    @abstractmethod
    def schedule(self) -> OneCycle: ...

    @abstractmethod
    def training_frames(self, walk: Tensor) -> Tensor:
        """The walk as batches are drawn from it, [T, 17, C]."""

    @abstractmethod
    def losses(self, network: Net, batch: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """The terms to minimise, for training frames [N, T, 17, C]."""

    @abstractmethod
    def test_frames(self, walk: Tensor) -> Tensor:
        """The walk as it is embedded, [T, 17, C]."""

    @abstractmethod
    def embed(self, network: Net, batch: Tensor, present: Tensor) -> Tensor:
        """Test frames [N, T, 17, C], padded where `present` [N, T, 1, 1] is false, to
        [N, width, parts]. Each walk gives what it would give alone."""

    def optimizer(self, network: Net) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), weight_decay=2e-5, fused=True)

    def adapt(self, network: Net, people: int) -> None:
        """Readies a network that was trained on other people for more training."""

    def train(self, data: TrainingSet, device: torch.device) -> Outcome:
        settings, people = self.settings, int(data.labels.max()) + 1
        torch.manual_seed(data.seed)
        network = (
            self.load(Path(settings.checkpoint)) if settings.checkpoint else self.build(people)
        )
        if settings.checkpoint and settings.iterations:
            self.adapt(network, people)
        network.to(device)

        walks = [self.training_frames(self._joints(walk)) for walk in data.walks]
        frames = torch.cat(walks).to(device)
        wanted = settings.batch_people
        batch = wanted and min(wanted, people), settings.batch_walks, settings.frames
        sampler = Sampler([len(walk) for walk in walks], data.labels, *batch, self.ordered)

        def losses(random: np.random.Generator) -> dict[str, Tensor]:
            rows, labels = (torch.from_numpy(part).to(device) for part in sampler.draw(random))
            return self.losses(network, frames[rows], labels)

        plan = self.schedule(), settings.checkpoints(), data.seed, data.folder
        history = loop.train(network, self.optimizer(network), losses, *plan)
        fewer = settings.iterations and wanted and people < wanted
        note = f"batches hold all {people} people, not {wanted}" if fewer else ""
        return Outcome(device.type, history, note)

    def embedder(self, walks: list[Walk], device: torch.device) -> Callable[[str], np.ndarray]:
        inputs = [self.test_frames(self._joints(walk)) for walk in walks]
        batches = padded_batches(inputs, device)

        @torch.inference_mode()
        def embed(checkpoint: str) -> np.ndarray:
            network = self.load(Path(checkpoint)).to(device).eval()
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

    def load(self, path: Path) -> Net:
        try:
            if path.suffix == ".safetensors":
                state = load_file(path)
            else:
                state = self.from_toolbox(read_toolbox_checkpoint(path))
            network = self.build_like(state)
            network.load_state_dict(state)
        except Exception as error:  # a damaged or foreign file can fail in many ways
            raise AuditError(
                f"{path} does not hold a whole {type(self.settings).__name__} network. Check "
                f"`model` and `checkpoint`. {type(error).__name__}: {str(error)[:300]}"
            ) from error
        return network
