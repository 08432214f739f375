"""Random batches for training, and padded ones for evaluation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

# Frames in an evaluation batch: a CPU is quickest within its cache, a GPU when it is kept busy.
BATCH_FRAMES = {"cpu": 600, "cuda": 8000}


class Sampler:
    """Draws some people, some walks of each, and a window of each walk."""

    def __init__(
        self, lengths: Sequence[int], labels: np.ndarray, people: int, walks: int, frames: int
    ) -> None:
        self.lengths, self.labels = np.array(lengths), labels
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.by_person = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        self.people, self.walks, self.frames = people, walks, frames

    def draw(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Rows [batch, frames] of all walks joined end to end, and labels [batch]."""
        people = random.choice(len(self.by_person), self.people, replace=False)
        pools = [self.by_person[person] for person in people]
        chosen = np.concatenate(
            [random.choice(pool, self.walks, replace=len(pool) < self.walks) for pool in pools]
        )
        lengths = self.lengths[chosen]
        tiled = lengths * -(-self.frames // lengths)  # short walks repeat
        first = random.integers(0, tiled - self.frames, endpoint=True)
        frames = (first[:, None] + np.arange(self.frames)) % lengths[:, None]
        return self.starts[chosen, None] + frames, self.labels[chosen]


class Padded(NamedTuple):
    members: list[int]  # positions among the sequences
    values: Tensor  # [N, T, ...]
    present: Tensor  # [N, T] bool


def padded_batches(sequences: list[Tensor], device: torch.device) -> list[Padded]:
    """Whole sequences, batched by length so that little is padding."""
    order = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))
    batches, start = [], 0
    while start < len(order):
        longest = len(sequences[order[start]])
        members = order[start : start + max(BATCH_FRAMES[device.type] // longest, 1)]
        values = pad_sequence([sequences[index] for index in members], batch_first=True)
        lengths = torch.tensor([len(sequences[index]) for index in members])
        present = torch.arange(longest) < lengths[:, None]
        batches.append(Padded(members, values.to(device), present.to(device)))
        start += len(members)
    return batches
