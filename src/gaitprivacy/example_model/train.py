"""Trains the example's pose model from scratch, on a CPU."""

import json
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save

from gaitprivacy.example_model.loss import pose_loss
from gaitprivacy.example_model.samples import Sampler
from gaitprivacy.files import atomic
from gaitprivacy.progress import progress
from gaitprivacy.training.precision import autocast
from gaitprivacy.yolo.offline import ultralytics

# YOLO11's blocks, narrowed. Walkers vary little in size, so one output grid is enough.
ARCHITECTURE = {
    "nc": 1,
    "kpt_shape": [17, 3],
    "reg_max": 8,
    "backbone": [
        [-1, 1, "Conv", [16, 3, 2]],
        [-1, 1, "Conv", [32, 3, 2]],
        [-1, 1, "Conv", [64, 3, 2]],
        [-1, 1, "C3k2", [64, False]],
        [-1, 1, "Conv", [96, 3, 2]],
        [-1, 1, "C3k2", [96, False]],  # 5: stride 16
        [-1, 1, "Conv", [128, 3, 2]],
        [-1, 1, "C3k2", [128, False]],
    ],
    "head": [
        [-1, 1, "nn.Upsample", [None, 2, "nearest"]],
        [[-1, 5], 1, "Concat", [1]],
        [-1, 1, "C3k2", [128, False]],
        [[10], 1, "Pose", [1, [17, 3]]],
    ],
}
BATCH = 6  # pictures, with up to four walkers each
LEARNING_RATE = 3e-3


def train(output: Path, iterations: int = 12_000, seed: int = 0) -> None:
    """Writes the weights as float16 safetensors, with the architecture in the metadata."""
    if iterations < 1:
        raise ValueError(f"iterations must be at least 1, got {iterations}")
    output.parent.mkdir(parents=True, exist_ok=True)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = ultralytics.nn.tasks.PoseModel(deepcopy(ARCHITECTURE), verbose=False)
    model.to(memory_format=torch.channels_last).train()
    sampler, optimizer = Sampler(seed), _Optimizer(model)

    for iteration in progress(range(iterations), "Training the example's pose model", "step"):
        samples = [sampler.sample() for _ in range(BATCH)]
        pixels = torch.from_numpy(np.stack([sample.image for sample in samples]))
        images = pixels.permute(0, 3, 1, 2).flip(1) / 255  # [batch, RGB, H, W]
        with autocast(torch.device("cpu"), "auto"):
            outputs = model(images)
        loss = pose_loss(outputs, samples)
        if not loss.isfinite():
            raise FloatingPointError(f"the loss is {loss.item()} at iteration {iteration}")
        optimizer.step(loss, _learning_rate((iteration + 0.5) / iterations))

    tensors = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).contiguous()
        for name, tensor in model.state_dict().items()
    }
    metadata = {"architecture": json.dumps(ARCHITECTURE), "trained_on": "simulated"}
    with atomic(output) as path:
        path.write_bytes(save(tensors, metadata))


def _learning_rate(done: float) -> float:
    """A short rise, a plateau and a long fall to zero, over the share of training done."""
    return LEARNING_RATE * min(done / 0.02, 1, (1 - done) / 0.7)


class _Optimizer:
    """Muon for the convolutions, since it needs far fewer steps, and AdamW for the rest."""

    def __init__(self, model: torch.nn.Module) -> None:
        self.model = model
        self.kernels: list[torch.Tensor] = []
        others: list[torch.Tensor] = []
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                dense = name.endswith("conv.weight") and parameter.shape[1] > 3
                (self.kernels if dense else others).append(parameter)
        # Muon takes matrices only. These share their memory with the kernels.
        self.matrices = [_as_matrix(kernel.detach()) for kernel in self.kernels]
        self.parts = [
            torch.optim.Muon(self.matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0, fused=True),
        ]

    def step(self, loss: torch.Tensor, learning_rate: float) -> None:
        self.model.zero_grad()
        loss.backward()
        for matrix, kernel in zip(self.matrices, self.kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = learning_rate
            part.step()


def _as_matrix(kernel: torch.Tensor) -> torch.Tensor:
    """A view of a channels-last kernel as [outputs, inputs × height × width]."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
