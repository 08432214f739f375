"""Trains a network on walks, and loads it from this product's checkpoints or a toolbox's."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.nn import loop
from gaitprivacy.nn.batches import Sampler
from gaitprivacy.recognizers.base import Model, Outcome, TrainingSet
from gaitprivacy.study.settings.networks import NetworkSettings

State = dict[str, Tensor]


class Learner[Net: nn.Module](Model):
    """A model fills in the abstract methods."""

    settings: NetworkSettings
    ordered = True  # whether it trains on windows, or on any frames of a walk
    slack = 0  # frames that are left out of each window at random

    @abstractmethod
    def build(self, people: int) -> Net:
        """An untrained network, as the settings describe it."""

    @abstractmethod
    def build_like(self, state: State) -> Net:
        """An untrained network with the widths and the depth that these weights imply."""

    @abstractmethod
    def from_toolbox(self, state: State) -> State:
        """The original's weights under this network's names."""

    @abstractmethod
    def schedule(self) -> loop.Schedule: ...

    @abstractmethod
    def prepare(self, walk: Any) -> Tensor:
        """The walk as batches are drawn from it, [T, ...]."""

    @abstractmethod
    def losses(self, network: Net, batch: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """The terms to minimise, for prepared frames [N, T, ...]."""

    def optimizer(self, network: Net) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), weight_decay=2e-5, fused=True)

    def adapt(self, network: Net, people: int) -> None:
        """Readies a network that was trained on other people for more training."""

    def place(self, network: Net, device: torch.device) -> None:
        """Readies a network for training on that device."""
        network.to(device)

    @property
    def checkpoint_fps(self) -> float | None:
        return self.settings.checkpoint_fps

    def facts(self, data: TrainingSet) -> dict[str, Any]:
        """What each checkpoint stores beside its weights."""
        return self.settings.facts(fps=data.fps)

    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        device = hardware.torch_device()
        settings, people = self.settings, int(data.labels.max()) + 1
        torch.manual_seed(data.seed)
        network = self.load(settings.checkpoint) if settings.checkpoint else self.build(people)
        if not settings.iterations:
            loop.save_weights(network, data.checkpoint(), self.facts(data))
            return Outcome(device.type)
        if settings.checkpoint:
            self.adapt(network, people)
        self.place(network, device)

        frames, lengths = self._joined(data.walks, device)
        wanted = settings.batch_people
        batch = wanted and min(wanted, people), settings.batch_walks, settings.frames
        sampler = Sampler(lengths, data.labels, *batch, self.ordered, self.slack)

        def losses(random: np.random.Generator) -> dict[str, Tensor]:
            rows, labels = (torch.from_numpy(part).to(device) for part in sampler.draw(random))
            return self.losses(network, frames[rows], labels)

        plan = self.schedule(), settings.checkpoints(), data.seed, data.folder
        optimizer = self.optimizer(network)
        history = loop.train(network, optimizer, losses, *plan, facts=self.facts(data))
        fewer = wanted and people < wanted
        note = f"batches hold all {people} people, not {wanted}" if fewer else ""
        return Outcome(device.type, history, note)

    def _joined(self, walks: Sequence[Any], device: torch.device) -> tuple[Tensor, list[int]]:
        """All prepared frames end to end, and each walk's count. It is filled walk by walk, so
        that the host holds no other copy."""
        lengths = [len(walk.times) for walk in walks]
        first = self.prepare(walks[0])
        frames = first.new_empty((sum(lengths), *first.shape[1:]), device=device)
        for walk, part in zip(walks, frames.split(lengths), strict=True):
            part.copy_(self.prepare(walk))
        return frames, lengths

    def load(self, path: str | Path) -> Net:
        """The network of a checkpoint, on the CPU and set for evaluation."""
        path = Path(path)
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
        return network.eval()


def numbered(state: State, pattern: str) -> list[Tensor]:
    """The tensors whose names are the pattern with 0, 1, 2 and so on in place of {}."""
    return [state[key] for key in takewhile(state.__contains__, map(pattern.format, count()))]


def renamed(state: State, names: dict[str, str]) -> State:
    """Replaces those pieces of each key, and turns 1×1 convolutions into matrices."""
    pieces = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
    return {
        pieces.sub(lambda found: names[found[0]], key): (
            tensor.flatten(1) if set(tensor.shape[2:]) == {1} else tensor
        )
        for key, tensor in state.items()
    }


def read_toolbox_checkpoint(path: Path) -> State:
    """Reads FastPoseGait's or OpenGait's weights, and runs none of the file's code.

    Older files also pickle their scheduler and optimizer objects. Whatever PyTorch's restricted
    loader does not know is read as an empty placeholder.
    """
    unknown = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    placeholders = [
        (_no_dict if name == "collections.defaultdict" else _placeholder(), name)
        for name in unknown
    ]
    with torch.serialization.safe_globals(placeholders):  # type: ignore[arg-type]
        return torch.load(path, "cpu", weights_only=True)["model"]


def _no_dict(*_: object) -> dict:
    return {}


def _placeholder() -> type:
    def ignore(*_: object) -> None:
        pass

    return type("Placeholder", (), {"__init__": ignore, "__setstate__": ignore})
