"""Layers for features whose channels come last, in forms that are quick on a CPU too."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

TAPS = 9


class Norm(nn.BatchNorm1d):
    """Batch normalisation of the last axis over all the others."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.reshape(-1, self.num_features).contiguous()).view(x.shape)


class JointNorm(Norm):
    """Batch normalisation of [N, T, V, C] with one feature for each joint and channel."""

    def __init__(self, joints: int, channels: int) -> None:
        super().__init__(joints * channels)


class Temporal(nn.Conv2d):
    """A convolution along the frames of [N, T, V, C]."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, (TAPS, 1), (stride, 1), (TAPS // 2, 0))

    def forward(self, x: Tensor, present: Tensor | None = None) -> Tensor:
        """`present` [N, T, 1, 1] is 0 on frames that only pad a sequence."""
        if present is not None:
            x = x * present
        return super().forward(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def initialise(*layers: nn.Module) -> None:
    """Xavier's weights and zero biases for every linear map and convolution in the layers."""
    for layer in nn.ModuleList(layers).modules():
        if isinstance(layer, nn.Linear | nn.Conv2d | nn.Conv3d):
            nn.init.xavier_uniform_(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


def mean_over_frames(x: Tensor, present: Tensor | None) -> Tensor:
    """[N, T, ...] → [N, ...], without the frames that only pad a sequence."""
    if present is None:
        return x.mean(1)
    present = present.view(*x.shape[:2], *[1] * (x.ndim - 2))
    return (x * present).sum(1) / present.sum(1)


def mish(x: Tensor) -> Tensor:
    return F.mish(x) if x.is_cuda else _Mish.apply(x)


def dropout(x: Tensor, rate: float) -> Tensor:
    return x * torch.rand_like(x).ge_(rate).div_(1 - rate)


class _Mish(torch.autograd.Function):
    """x · n / (n + 2) with n = eˣ(eˣ + 2): one exponential for the value and the slope together."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        e = x.clamp(-40, 20).exp_()  # beyond these, it is 0 or x to float32's precision
        n = (e + 2).mul_(e)
        inverse = (n + 2).reciprocal_()
        gate = n.mul_(inverse)
        if ctx.needs_input_grad[0]:
            ctx.save_for_backward(
                gate.addcmul(x, (e + 1).mul_(e).mul_(inverse).mul_(inverse), value=4)
            )
        return gate.mul_(x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return ctx.saved_tensors[0] * gradient
