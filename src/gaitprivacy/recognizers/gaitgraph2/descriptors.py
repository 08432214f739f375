"""From keypoints in pixels, with their confidence, to GaitGraph2's three inputs."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gaitprivacy.recognizers.networks.body import bones, from_nose, motion

INPUTS, CHANNELS = 3, 5


def repair(walk: Tensor) -> Tensor:
    """Moves the joints of [T, 17, 3] that have x = 0, in turn, to the mean of their frame."""
    walk = walk.clone()
    for frame, joint in (walk[..., 0] == 0).nonzero().tolist():
        walk[frame, joint] = F.pad(walk[frame, :, :2].mean(0), (0, 1))
    return walk


def describe(walks: Tensor) -> Tensor:
    """[N, T, 17, 3] → float32 [3, N, T, 17, 5]: joints, velocities and bones.

    In the published model, confidence overwrites the x of the slower velocity and of the angle.
    """
    points, confidence = walks.split([2, 1], -1)
    bone, zero = bones(points), torch.zeros_like(confidence)
    angle = (bone[..., 1:] / (bone.norm(dim=-1, keepdim=True) + 1e-4)).acos()
    inputs = [
        (points, confidence, from_nose(points)),
        (motion(points, 1), zero, confidence, motion(points, 2)[..., 1:]),
        (bone, zero, confidence, angle),
    ]
    return torch.stack([torch.cat(channels, -1) for channels in inputs]).float()
