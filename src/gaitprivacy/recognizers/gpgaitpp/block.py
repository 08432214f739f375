"""GPGait++'s block: graph attention within each frame, then a convolution along time."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gaitprivacy.recognizers.gpgaitpp.attention import SHORTCUTS, GraphAttention
from gaitprivacy.training.layers import Norm, Temporal, dropout, initialise, mish


class Block(GraphAttention):
    def __init__(
        self, inputs: int, outputs: int, adjacency: Tensor, mask: Tensor, dropout: float = 0.1
    ) -> None:
        attended, third = outputs // 2, outputs // 3
        inner, outer = outputs - attended, outputs - 2 * third - 1
        super().__init__(inputs, attended, adjacency, mask, shortcuts=(inner, outer))
        self.dropout = dropout
        self.temporal, self.lateral = Temporal(outputs, third + 1), nn.Linear(outputs, third)
        self.temporal_norm, self.lateral_norm = Norm(third + 1), Norm(third)
        self.inner_norm, self.outer_norm = Norm(inner), Norm(outer)
        self.initialise_entry()
        initialise(self.temporal, self.lateral)

    def forward(self, x: Tensor, present: Tensor | None = None) -> Tensor:
        """[N, T, V, C]; `present` [N, T, 1, 1] is 0 on frames that only pad a sequence."""
        maps = self.maps()
        attended = self.attend(x, maps, self.scores(x, maps))
        inner, outer = (F.linear(x, *shortcut) for shortcut in maps[SHORTCUTS:])
        u = torch.cat([attended, self.inner_norm(inner)], -1)

        moving = dropout(u, self.dropout) if self.training else u
        pieces = [
            self.temporal_norm(mish(self.temporal(moving, present))),
            self.lateral_norm(self.lateral(u)),
            self.outer_norm(mish(outer)),
        ]
        return torch.cat(pieces, -1)
