"""Layers for features whose channels come last, in forms that are quick on a CPU too."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Norm(nn.BatchNorm1d):
    """Batch normalisation of the last axis over all the others."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.reshape(-1, self.num_features).contiguous()).view(x.shape)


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
