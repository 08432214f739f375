"""Graph attention, with which the blocks of GPGait and GPGait++ begin.

Features are [N sequences, T frames, V joints, C channels], so that every map over channels is a
plain matrix product. The maps of a block's input are stored as one matrix.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gaitprivacy.recognizers.gpgaitpp.graph import HOPS
from gaitprivacy.training.layers import Norm, mish

QUERIES, KEYS, VALUES, SHORTCUTS = range(4)  # the order of the maps


class GraphAttention(nn.Module):
    adjacency: Tensor
    mask: Tensor

    def __init__(
        self,
        inputs: int,
        width: int,
        adjacency: Tensor,
        mask: Tensor,
        shortcuts: Sequence[int] = (),
    ) -> None:
        super().__init__()
        self.key_width = width // 4
        self.pieces = [self.key_width] * (2 * HOPS) + [width] * HOPS + [*shortcuts]
        self.sizes = [HOPS * self.key_width] * 2 + [HOPS * width, *shortcuts]
        self.entry = nn.Linear(inputs, sum(self.pieces))
        self.learned_graph = nn.Parameter(torch.full_like(adjacency, 1e-6))
        self.attended_norm = Norm(width)
        self.register_buffer("adjacency", adjacency, persistent=False)
        self.register_buffer("mask", mask, persistent=False)

    def initialise_entry(self) -> None:
        """Each map on its own shape, as if they were stored apart."""
        for weight in self.entry.weight.data.split(self.pieces):
            nn.init.xavier_uniform_(weight)
        nn.init.zeros_(self.entry.bias)

    def maps(self) -> list[tuple[Tensor, Tensor]]:
        """The weight and the bias of each map."""
        weights, biases = self.entry.weight.split(self.sizes), self.entry.bias.split(self.sizes)
        return list(zip(weights, biases, strict=True))

    def scores(self, x: Tensor, maps: list[tuple[Tensor, Tensor]]) -> Tensor:
        """[N, T, hops, source, target]. The published model divides by the width, not its root."""
        queries = F.linear(x, *(tensor / self.key_width for tensor in maps[QUERIES]))
        return _by_hop(queries) @ _by_hop(F.linear(x, *maps[KEYS])).mT

    def attend(self, x: Tensor, maps: list[tuple[Tensor, Tensor]], scores: Tensor) -> Tensor:
        """Mixes the joints of each frame. `scores` may hold one frame that stands for all."""
        # The published model masks after the softmax.
        fixed = (self.adjacency + self.learned_graph) * self.mask
        shares = scores.float().softmax(3)  # in bfloat16 it is slower on a CPU
        graph = fixed.addcmul(shares, self.mask).permute(0, 1, 4, 2, 3).flatten(2, 3)
        # Joints are mixed before channels, while they are narrow: [N, T, target, hops · C].
        gathered = (graph @ x).view(*x.shape[:3], -1)
        weight, bias = (tensor.unflatten(0, (HOPS, -1)) for tensor in maps[VALUES])
        mixed = F.linear(gathered, weight.transpose(0, 1).flatten(1), bias.sum(0))
        return mish(self.attended_norm(mixed))


def _by_hop(x: Tensor) -> Tensor:
    """[N, T, V, hops · C] → [N, T, hops, V, C]."""
    return x.unflatten(3, (HOPS, -1)).transpose(2, 3)
