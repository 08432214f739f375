"""Runs the parts of a network with PyTorch, which a GPU does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gaitprivacy.vision.yolo.network import Part, can_be_cut, load_network, parts_of


def load_engine(file: Path, head: str, exact: bool, device: torch.device) -> "TorchEngine | None":
    network = load_network(file, head)
    return TorchEngine(parts_of(network), device, exact) if can_be_cut(network) else None


class TorchEngine:
    def __init__(self, parts: dict[str, Part], device: torch.device, exact: bool) -> None:
        dtype = torch.float32 if exact else torch.float16
        self.name = f"torch {device.type} {str(dtype).removeprefix('torch.')}"
        self.device, self.is_on_cpu = device, device.type == "cpu"
        self.parts = {
            name: part.module.to(device, torch.float32 if part.is_branch else dtype)
            for name, part in parts.items()
        }

    @torch.no_grad()
    def trunk(self, images: np.ndarray, is_usual: bool) -> tuple[np.ndarray, list[Tensor]]:
        logits, *maps = self.parts["trunk"](torch.from_numpy(images).to(self.device))
        return logits.float().cpu().numpy(), maps

    @torch.no_grad()
    def branch(self, name: str, windows: Tensor, inside: np.ndarray) -> np.ndarray:
        outputs = self.parts[name](windows.float(), torch.from_numpy(inside).to(self.device))
        return outputs.cpu().numpy()

    @torch.no_grad()
    def prototypes(self, areas: Sequence[Any]) -> list[np.ndarray]:
        return [self.parts["prototypes"](own[None])[0].float().cpu().numpy() for own in areas]
