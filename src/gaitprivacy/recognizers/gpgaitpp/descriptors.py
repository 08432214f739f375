"""From keypoints to the network's input. Each frame is treated on its own, in float64."""

import math

import torch
from torch import Tensor

from gaitprivacy.recognizers.networks.body import bones, midpoint
from gaitprivacy.skeleton import HIPS, SHOULDERS

# The two points between which each joint's angle is taken. End joints have only the first.
FIRST = [1, 0, 4, 1, 2, 7, 8, 5, 10, 7, 8, 5, 6, 11, 12, 13, 14]
SECOND = [2, 3, 0, -1, -1, 11, 12, 9, 6, -1, -1, 13, 14, 15, 16, -1, -1]
ENDS = [joint for joint, second in enumerate(SECOND) if second < 0]


def upright(points: Tensor) -> Tensor:
    """Turns [..., 17, 2] about the neck until the spine is vertical."""
    neck = midpoint(points, SHOULDERS)
    dx, dy = (midpoint(points, HIPS) - neck).unbind(-1)
    angle = torch.where(dy == 0, 0, torch.atan(dx / dy))
    u, w = (points - neck).unbind(-1)
    u = u * angle.cos() - w * angle.sin()
    # The new u, not the old: this is no true rotation, but published weights were trained on it.
    w = u * angle.sin() + w * angle.cos()
    return neck + torch.stack([u, w], -1)


def describe(points: Tensor) -> Tensor:
    """Normalised [..., 17, 2] → float32 [..., 17, 5]: joint, bone and angle in radians."""
    first, second = points[..., FIRST, :], points[..., SECOND, :]
    second[..., ENDS, :] = torch.stack([points[..., ENDS, 0], first[..., ENDS, 1]], -1)
    a, b, opposite = (
        side.square().sum(-1).sqrt() for side in (points - first, points - second, first - second)
    )
    cosine = ((a**2 + b**2 - opposite**2) / (2 * a * b)).clamp(-1, 1)
    angle = torch.where(a * b == 0, math.pi, math.pi - cosine.acos())
    channels = torch.cat([points, bones(points), angle[..., None]], -1)
    # Only a skeleton of no height gives NaN, and `walks` admits none.
    return channels.nan_to_num(0, 0, 0).float()
