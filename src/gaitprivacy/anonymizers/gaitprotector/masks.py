"""Measures of binary masks [T, 64, 64] that pass gradients, and their last tidying."""

import numpy as np
import torch
from torch import Tensor

from gaitprivacy.data.silhouettes import SIZE
from gaitprivacy.vision.outlines import blurred, without_specks

BANDS = 16  # from head to feet
BLURS = 0.6, 0.8, 1, 1.5, 2, 3  # pixels, tried in turn on an outline that is too long


def binary(logits: Tensor) -> Tensor:
    """1 where they are positive and otherwise 0, with the sigmoid's gradient."""
    soft = logits.sigmoid()
    return (logits > 0) + (soft - soft.detach())


def iou(masks: Tensor, others: Tensor) -> Tensor:
    """[T]"""
    both = (masks * others).sum((1, 2))
    return both / (masks.sum((1, 2)) + others.sum((1, 2)) - both).clamp(min=1)


def outline(masks: Tensor) -> Tensor:
    """The pixel sides between person and background, in all frames together."""
    return masks.diff(dim=1).square().sum() + masks.diff(dim=2).square().sum()


def posture(masks: Tensor) -> Tensor:
    """[3, T, bands], in pixels: each band's centre, its spread about that, and the spread that it
    would have in one piece."""
    bands = masks.unflatten(1, (BANDS, -1)).mean(2)
    columns = torch.arange(SIZE, device=masks.device) - SIZE / 2
    width = bands.sum(2)
    centre, square = (bands @ columns**power / (width + 1e-3) for power in (1, 2))
    spread = ((square - centre**2).clamp(min=0) + 0.1).sqrt()  # a root is too steep at 0
    return torch.stack([centre, spread, width / 12**0.5])


def tidied(masks: np.ndarray, longest: float) -> np.ndarray:
    """Without specks, and smoothed as little as brings the `outline` down to `longest`."""
    tidy = without_specks(masks)
    for pixels in BLURS:
        if outline(torch.tensor(tidy).float()) <= longest:
            break
        tidy = without_specks(blurred(masks, pixels) > 0.5)
    return tidy
