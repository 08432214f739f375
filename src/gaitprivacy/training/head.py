"""A head that gives each body part its own embedding and its own classifier."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class PartHead(nn.Module):
    def __init__(self, inputs: int, embedding: int, parts: int, classes: int) -> None:
        super().__init__()
        self.projection = _weights(parts, inputs, embedding)
        self.norm = nn.BatchNorm1d(embedding * parts)
        self.reset_classifier(classes)

    def reset_classifier(self, classes: int) -> None:
        parts, _, embedding = self.projection.shape
        self.classifier = _weights(parts, embedding, classes)

    def forward(self, pooled: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """[N, inputs, parts] → projections for the triplet loss and unit embeddings for
        retrieval, both [N, embedding, parts], and cosines with the classes, [N, classes, parts]."""
        projected = torch.einsum("nip,pie->nep", pooled, self.projection)
        embeddings = F.normalize(self.norm(projected.flatten(1)).view(projected.shape), dim=1)
        cosines = torch.einsum("nep,pec->ncp", embeddings, F.normalize(self.classifier, dim=1))
        return projected, embeddings, cosines


def _weights(*shape: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape)))
