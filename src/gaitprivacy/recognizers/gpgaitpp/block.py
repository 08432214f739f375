"""GPGait++'s block: graph attention within each frame, then a convolution along time.

Features are [N sequences, T frames, V joints, C channels], so that every map over channels is a
plain matrix product. All maps of a block's input are stored as one matrix.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gaitprivacy.recognizers.gpgaitpp.graph import HOPS
from gaitprivacy.training.layers import Norm, dropout, mish

TAPS = 9


class Block(nn.Module):
    adjacency: Tensor
    mask: Tensor

    def __init__(
        self, inputs: int, outputs: int, adjacency: Tensor, mask: Tensor, dropout: float
    ) -> None:
        super().__init__()
        attended, third = outputs // 2, outputs // 3
        self.key_width, self.dropout = attended // 4, dropout
        # Queries, keys and values for each hop, and the two shortcuts.
        pieces = [self.key_width] * (2 * HOPS) + [attended] * HOPS
        pieces += [outputs - attended, outputs - 2 * third - 1]
        self.sizes = [HOPS * self.key_width] * 2 + [HOPS * attended, *pieces[-2:]]

        self.entry = nn.Linear(inputs, sum(pieces))
        self.learned_graph = nn.Parameter(torch.full_like(adjacency, 1e-6))
        self.temporal = nn.Conv2d(outputs, third + 1, (TAPS, 1), padding=(TAPS // 2, 0))
        self.lateral = nn.Linear(outputs, third)
        self.attended_norm, self.inner_norm = Norm(attended), Norm(pieces[-2])
        self.temporal_norm, self.lateral_norm = Norm(third + 1), Norm(third)
        self.outer_norm = Norm(pieces[-1])
        self.register_buffer("adjacency", adjacency, persistent=False)
        self.register_buffer("mask", mask, persistent=False)

        for weight in (
            *self.entry.weight.data.split(pieces),
            self.temporal.weight,
            self.lateral.weight,
        ):
            nn.init.xavier_uniform_(weight)
        for layer in (self.entry, self.temporal, self.lateral):
            assert layer.bias is not None
            nn.init.zeros_(layer.bias)

    def forward(self, x: Tensor, present: Tensor | None = None) -> Tensor:
        """`present` [N, T, 1, 1] is 0 on frames that only pad a sequence."""
        weights, biases = self.entry.weight.split(self.sizes), self.entry.bias.split(self.sizes)
        attended = self.attend(x, weights, biases)
        inner, outer = (F.linear(x, weights[i], biases[i]) for i in (3, 4))
        u = torch.cat([attended, self.inner_norm(inner)], -1)

        moving = dropout(u, self.dropout) if self.training else u
        if present is not None:
            moving = moving * present
        moving = self.temporal(moving.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        pieces = [
            self.temporal_norm(mish(moving)),
            self.lateral_norm(self.lateral(u)),
            self.outer_norm(mish(outer)),
        ]
        return torch.cat(pieces, -1)

    def attend(self, x: Tensor, weights: tuple[Tensor, ...], biases: tuple[Tensor, ...]) -> Tensor:
        frames = x.flatten(0, 1)
        queries, keys = (
            F.linear(frames, weights[i], biases[i]).unflatten(2, (HOPS, -1)).transpose(1, 2)
            for i in (0, 1)
        )
        # [frames, hops, source, target]. The published model divides by the width, not its root,
        # and masks after the softmax.
        attention = ((queries / self.key_width) @ keys.mT).softmax(2)
        graph = ((self.adjacency + self.learned_graph) * self.mask).addcmul(attention, self.mask)
        values = F.linear(frames, weights[2]).unflatten(2, (HOPS, -1)).transpose(1, 2)
        bias = biases[2].view(HOPS, -1).sum(0)
        mixed = torch.baddbmm(bias, graph.flatten(1, 2).mT, values.flatten(1, 2))
        return mish(self.attended_norm(mixed)).unflatten(0, x.shape[:2])
