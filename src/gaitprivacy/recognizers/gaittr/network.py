"""The GaitTR network: convolutions along time, and self-attention among the joints of a frame.

Features are [N sequences, T frames, V joints, C channels].
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from gaitprivacy.recognizers.networks.body import bones, from_nose, motion
from gaitprivacy.skeleton import JOINTS
from gaitprivacy.training.layers import (
    JointNorm,
    Norm,
    Temporal,
    dropout,
    initialise,
    mean_over_frames,
    mish,
)

CHANNELS = 10
HEADS = 8
DROPOUT = 0.1


def describe(points: Tensor) -> Tensor:
    """Pixels [..., T, 17, 2] → float32 [..., T, 17, 10]."""
    pairs = points, from_nose(points), motion(points, 1), motion(points, 2), bones(points)
    return torch.cat(pairs, -1).float()


class Attention(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.sizes = [outputs // 4, outputs // 4, outputs]  # queries, keys, values
        self.entry, self.exit = nn.Linear(inputs, sum(self.sizes)), nn.Linear(outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        queries, keys, values = (
            piece.unflatten(3, (HEADS, -1)).transpose(2, 3)
            for piece in self.entry(x).split(self.sizes, -1)
        )
        weights = ((queries * queries.shape[-1] ** -0.5) @ keys.mT).softmax(-1)
        return self.exit((weights @ values).transpose(2, 3).flatten(3))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.temporal, self.temporal_norm = Temporal(inputs, inputs), Norm(inputs)
        self.joint_norm = JointNorm(len(JOINTS), inputs)
        self.attention, self.attended_norm = Attention(inputs, outputs), Norm(outputs)
        self.same_width = inputs == outputs
        if not self.same_width:
            self.inner, self.inner_norm = nn.Linear(inputs, outputs), Norm(outputs)
            self.outer, self.outer_norm = nn.Linear(inputs, outputs), Norm(outputs)

    def forward(self, x: Tensor, present: Tensor | None) -> Tensor:
        moving = dropout(x, DROPOUT) if self.training else x
        u = x + self.temporal_norm(mish(self.temporal(moving, present)))
        attended = self.attended_norm(mish(self.attention(self.joint_norm(u))))
        if self.same_width:
            return attended + u + x
        return attended + self.inner_norm(self.inner(u)) + self.outer_norm(mish(self.outer(x)))


class Network(nn.Module):
    def __init__(self, widths: Sequence[int], embedding: int) -> None:
        super().__init__()
        self.input_norm = JointNorm(len(JOINTS), CHANNELS)
        self.blocks = nn.ModuleList(Block(a, b) for a, b in pairwise([CHANNELS, *widths]))
        self.projection = nn.Linear(widths[-1], embedding)
        initialise(self)

    def forward(self, x: Tensor, present: Tensor | None = None) -> Tensor:
        """[N, T, 17, 10] → [N, embedding, 1]; `present` [N, T, 1, 1] is 0 on padding."""
        x = self.input_norm(x)
        for block in self.blocks:
            x = block(x, present)
        return self.projection(mean_over_frames(x.mean(2), present))[..., None]
