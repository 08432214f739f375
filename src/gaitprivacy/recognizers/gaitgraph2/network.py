"""The GaitGraph2 network: blocks that convolve over the skeleton's graph and then along time.

Features are [N sequences, T frames, V joints, C channels].
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from gaitprivacy.recognizers.gaitgraph2.descriptors import CHANNELS, INPUTS
from gaitprivacy.recognizers.networks.body import adjacency
from gaitprivacy.training.layers import Norm, Temporal, initialise

HOPS = 3
REDUCTION = 8


class GraphConvolution(nn.Linear):
    adjacency: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, HOPS * outputs)
        # The published model normalises over one more hop than it uses, and stores it too.
        self.register_buffer("adjacency", adjacency(HOPS + 1), persistent=False)
        self.importance = nn.Parameter(torch.ones_like(self.adjacency))

    def forward(self, x: Tensor) -> Tensor:
        graph = (self.adjacency * self.importance)[:HOPS].permute(2, 1, 0).flatten(1)
        values = super().forward(x).view(-1, graph.shape[1], self.out_features // HOPS)
        return torch.bmm(graph.expand(len(values), -1, -1), values).unflatten(0, x.shape[:2])


class Plain(nn.Module):
    def __init__(self, layer: nn.Module, width: int) -> None:
        super().__init__()
        self.layer, self.norm = layer, Norm(width)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.layer(x)).relu_()


class Bottleneck(Plain):
    """Runs a narrow layer beside a shortcut."""

    def __init__(
        self, layer: nn.Module, inputs: int, outputs: int, project: bool, stride: int = 1
    ) -> None:
        narrow = outputs // REDUCTION
        super().__init__(layer, narrow)
        self.down, self.down_norm = nn.Linear(inputs, narrow), Norm(narrow)
        self.up, self.up_norm = nn.Linear(narrow, outputs), Norm(outputs)
        self.shortcut = nn.Sequential(*[nn.Linear(inputs, outputs), Norm(outputs)] * project)
        self.stride = stride

    def forward(self, x: Tensor) -> Tensor:
        y = super().forward(self.down_norm(self.down(x)).relu_())
        return (self.up_norm(self.up(y)) + self.shortcut(x[:, :: self.stride])).relu_()


class Block(nn.Sequential):
    def __init__(self, spatial: nn.Module, temporal: nn.Module) -> None:
        super().__init__()
        self.spatial, self.temporal = spatial, temporal


def plain_block(inputs: int, outputs: int) -> Block:
    layers = GraphConvolution(inputs, outputs), Temporal(outputs, outputs)
    return Block(*(Plain(layer, outputs) for layer in layers))


def bottleneck_block(inputs: int, outputs: int, stride: int) -> Block:
    narrow = outputs // REDUCTION
    return Block(
        Bottleneck(GraphConvolution(narrow, narrow), inputs, outputs, inputs != outputs),
        Bottleneck(Temporal(narrow, narrow, stride), outputs, outputs, stride > 1, stride),
    )


class Branch(nn.Sequential):
    def __init__(self, first: int, second: int) -> None:
        super().__init__()
        self.norm = Norm(CHANNELS)
        self.layers = nn.Sequential(
            plain_block(CHANNELS, first), bottleneck_block(first, second, 1)
        )


class Network(nn.Module):
    def __init__(self, widths: Sequence[int], embedding: int) -> None:
        super().__init__()
        first, second, *shared = widths
        self.branches = nn.ModuleList(Branch(first, second) for _ in range(INPUTS))
        sizes = pairwise([INPUTS * second, *shared])
        self.trunk = nn.Sequential(*(bottleneck_block(a, b, 2) for a, b in sizes))
        self.projection = nn.Linear(shared[-1], embedding)
        initialise(self)
        nn.init.normal_(self.projection.weight, std=0.001)

    def forward(self, inputs: Tensor) -> Tensor:
        """[3, N, T, 17, 5] → [N, embedding, 1]."""
        x = torch.cat([branch(x) for branch, x in zip(self.branches, inputs, strict=True)], -1)
        return self.projection(self.trunk(x).mean((1, 2)))[..., None]
