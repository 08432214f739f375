"""A head that gives each body part its own embedding and its own classifier."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class PartHead(nn.Module):
    def __init__(self, inputs: int, embedding: int, parts: int, classes: int) -> None:
        super().__init__()
        self.projection = part_weights(parts, inputs, embedding)
        self.norm = nn.BatchNorm1d(embedding * parts)
        self.reset_classifier(classes)

    def reset_classifier(self, classes: int) -> None:
        parts, _, embedding = self.projection.shape
        self.classifier = part_weights(parts, embedding, classes)

    def forward(self, pooled: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """[N, inputs, parts] → projections for the triplet loss and unit embeddings for
        retrieval, both [N, embedding, parts], and cosines with the classes, [N, classes, parts]."""
        projected = by_part(pooled, self.projection)
        embeddings = F.normalize(self.norm(projected.flatten(1)).view(projected.shape), dim=1)
        cosines = by_part(embeddings, F.normalize(self.classifier, dim=1))
        return projected, embeddings, cosines


def by_part(features: Tensor, weights: Tensor) -> Tensor:
    """[N, inputs, parts] → [N, outputs, parts], with a matrix for each part."""
    return torch.einsum("nip,pio->nop", features, weights)


def part_weights(*shape: int) -> nn.Parameter:
    """[parts, inputs, outputs]"""
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape)))
