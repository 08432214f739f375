"""Losses on per-part features. Each returns one value for each part."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor

MARGIN = 0.3
LOGIT_SCALE = 16


def triplet(features: Tensor, labels: Tensor, mining: Literal["hard", "all"]) -> Tensor:
    """Features [N, width, parts] → [parts], the mean of the terms that are not zero."""
    points = features.permute(2, 0, 1).contiguous()
    # The direct form: the matrix-product one is inexact near zero, where positives lie.
    distances = torch.cdist(points, points, compute_mode="donot_use_mm_for_euclid_dist")
    same = labels[:, None] == labels
    if mining == "hard":
        farthest = distances.masked_fill(~same, -torch.inf).amax(2)
        gaps = farthest - distances.masked_fill(same, torch.inf).amin(2)
    else:
        anchor, positive, negative = (same[:, :, None] & ~same[:, None]).nonzero(as_tuple=True)
        gaps = distances[:, anchor, positive] - distances[:, anchor, negative]
    terms = F.relu(gaps + MARGIN)
    return terms.sum(1) / (terms > 0).sum(1).clamp(min=1)


def cross_entropy(cosines: Tensor, labels: Tensor, smoothing: float = 0) -> Tensor:
    """Cosines [N, classes, parts] → [parts]."""
    targets = labels[:, None].expand(-1, cosines.shape[2])
    return F.cross_entropy(
        LOGIT_SCALE * cosines, targets, reduction="none", label_smoothing=smoothing
    ).mean(0)
