"""The network of GPGait and GPGait++: three streams of blocks, pooled into 19 body parts."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from gaitprivacy.recognizers.gpgaitpp.graph import FULL, HEADLESS, HOPS, Graph
from gaitprivacy.recognizers.networks.body import adjacency
from gaitprivacy.training.head import PartHead
from gaitprivacy.training.layers import JointNorm, max_over_frames

TRUNK_BLOCKS = 3

MakeBlock = Callable[[int, int, Tensor, Tensor], nn.Module]  # inputs, outputs, adjacency, mask


class Stream(nn.Module):
    def __init__(
        self,
        graph: Graph,
        channels: int,
        block: MakeBlock,
        widths: Sequence[int],
        trunk: int,
        masked: bool,
    ) -> None:
        super().__init__()

        def blocks(sizes: Sequence[int], partition: str) -> nn.ModuleList:
            mask = graph.mask(partition if masked else "whole")
            return nn.ModuleList(
                block(a, b, adjacency(HOPS, graph.first), mask) for a, b in pairwise(sizes)
            )

        self.input_norm = JointNorm(graph.size, channels)
        self.trunk = blocks([channels, *widths[:trunk]], "limbs")
        self.branches = nn.ModuleDict(
            {name: blocks(widths[trunk - 1 :], name) for name in graph.branches}
        )
        self.parts = {name: graph.parts(name) for name in graph.branches}

    def forward(self, x: Tensor, present: Tensor | None) -> list[Tensor]:
        """[N, T, V, C] → one [N, width] vector for each part."""
        x = self.input_norm(x)
        for block in self.trunk:
            x = block(x, present)
        vectors = []
        for name, branch in self.branches.items():
            y = x
            for block in branch.children():
                y = block(y, present)
            if present is not None:
                y = y.masked_fill(~present, -torch.inf)
            peak = max_over_frames(y).float()
            for joints in self.parts[name]:
                part = peak[:, joints]
                vectors.append(part.mean(1) + part.max(1).values)
        return vectors


class Network(nn.Module):
    def __init__(
        self,
        block: MakeBlock,
        widths: Sequence[int],
        embedding: int,
        classes: int,
        masked: bool,
        trunk: int = TRUNK_BLOCKS,
    ) -> None:
        super().__init__()
        self.pose = Stream(FULL, 2, block, widths, trunk, masked)
        self.bone = Stream(FULL, 2, block, widths, trunk, masked)
        self.angle = Stream(HEADLESS, 1, block, widths, trunk, masked)
        streams = self.pose, self.bone, self.angle
        parts = sum(len(parts) for stream in streams for parts in stream.parts.values())
        self.head = PartHead(widths[-1], embedding, parts, classes)

    def pool(self, x: Tensor, present: Tensor | None = None) -> Tensor:
        """Descriptors [N, T, 17, 5] → [N, width, 19].

        With `present` [N, T, 1, 1], padded sequences give exactly what they give alone.
        """
        vectors = self.pose(x[..., :2], present) + self.bone(x[..., 2:4], present)
        vectors += self.angle(x[:, :, HEADLESS.first :, 4:], present)
        return torch.stack(vectors, -1)

    def forward(self, x: Tensor, present: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        pooled = self.pool(x, present)
        # Distances between embeddings are too fine for 16 bits.
        with torch.autocast(x.device.type, enabled=False):
            return self.head(pooled)
