"""Projected gradient descent, with momentum, on the pixels near a silhouette's contour."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from gaitprivacy.anonymizers.base import Setup
from gaitprivacy.anonymizers.gaitprotector.objective import Objective
from gaitprivacy.anonymizers.gaitprotector.pieces import Piece, joined, pieces
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.study.settings.protectors import ContourPGD

MOMENTUM = 0.9


def descend(settings: ContourPGD, piece: Piece, random: Generator, setup: Setup) -> Tensor:
    """[T, 64, 64], positive on the person."""
    values = (piece.frames > 0.5).float() - 0.5
    if not settings.iterations:
        return values
    size = 2 * settings.band + 1
    grown, shrunk = (sign * F.max_pool2d(sign * values, size, 1, size // 2) for sign in (1, -1))
    band = grown != shrunk
    # A few pixels flip at the start: at the source itself, no direction leads away from it.
    values *= 1 - band * torch.tensor(random.uniform(0, 1.02, band.shape)).to(values)

    objective, velocity = Objective(settings, piece, setup), torch.zeros_like(values)
    for iteration in range(settings.iterations):
        window = piece.windows[iteration % len(piece.windows)]
        seen = values[window].clone().requires_grad_()
        (gradient,) = torch.autograd.grad(objective(seen, window), seen)
        gradient /= gradient.abs().sum().clamp(min=1e-12)
        velocity[window] = MOMENTUM * velocity[window] + gradient
        moved = values[window] - settings.step * band[window] * velocity[window].sign()
        values[window] = moved.clamp(-0.5, 0.5)
    return values


def protect(
    settings: ContourPGD,
    source: Silhouettes,
    target: Silhouettes | None,
    random: np.random.Generator,
    setup: Setup,
) -> np.ndarray:
    parts = pieces(source, target, settings.window, random, setup.hardware.torch_device())
    return joined(parts, lambda piece: (descend(settings, piece, random, setup) > 0).cpu().numpy())
