"""The skeleton as a graph, and the ways in which it is cut into parts."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gaitprivacy.skeleton import HEAD, JOINTS, LEFT_ARM, LEFT_LEG, RIGHT_ARM, RIGHT_LEG

HOPS = 3  # a joint itself, its neighbours and theirs
ARMS, LEGS = LEFT_ARM + RIGHT_ARM, LEFT_LEG + RIGHT_LEG
PARTITIONS = {
    "limbs": [HEAD, LEFT_ARM, RIGHT_ARM, LEFT_LEG, RIGHT_LEG],
    "halves": [HEAD + ARMS, LEGS],
    "arms_and_rest": [ARMS, HEAD + LEGS],
    "thirds": [ARMS, LEGS, HEAD],
    "whole": [HEAD + ARMS + LEGS],
}


@dataclass(frozen=True)
class Graph:
    """The joints from `first` on, numbered from 0, with one branch for each partition named."""

    first: int
    branches: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(JOINTS) - self.first

    def parts(self, partition: str) -> list[list[int]]:
        parts = (
            [j - self.first for j in part if j >= self.first] for part in PARTITIONS[partition]
        )
        return [part for part in parts if part]

    def mask(self, partition: str) -> Tensor:
        """[V, V], 1 between joints of the same part."""
        mask = torch.zeros(self.size, self.size)
        for part in self.parts(partition):
            mask[torch.tensor(part)[:, None], part] = 1
        return mask


FULL = Graph(0, ("halves", "arms_and_rest", "thirds", "whole"))
HEADLESS = Graph(len(HEAD), ("halves", "whole"))
