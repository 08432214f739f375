"""Bends and thickens a body smoothly, in step with its legs, towards the target's build."""

import torch
from torch import Tensor
from torch.nn import functional as F

from gaitprivacy.anonymizers.gaitprotector.masks import binary
from gaitprivacy.anonymizers.gaitprotector.objective import Objective
from gaitprivacy.data.silhouettes import SIZE
from gaitprivacy.vision.outlines import blurred, depths

KNOTS = 14  # of a field, from head to feet and across
RATE = 0.4  # pixels an update, at first
SHARPNESS = 2  # logits a pixel
SWELL = 0.4  # how readily the body thickens, beside moving
STIFFNESS = 0.1  # the weight of the squared difference between neighbouring knots
FRAMES = 32  # that one update sees, at most


def warped(objective: Objective, iterations: int) -> Tensor:
    """[T, 64, 64] of 0 and 1."""
    piece, device = objective.piece, objective.piece.device
    depth = torch.tensor(blurred(depths(piece.source.frames > 127), 0.5), device=device)[:, None]
    places = torch.linspace(-1, 1, SIZE, device=device)
    grid = torch.stack(torch.meshgrid(places, places, indexing="xy"), -1)
    apart = (places[:, None] - torch.linspace(-1, 1, KNOTS, device=device)) * (KNOTS - 1) / 2
    spline = (-1.5 * apart**2).softmax(1)
    # The crown and the soles stay at their height, as an attacker would realign them.
    upright = (4 * (1 - grid[..., 1].abs())).clamp(max=1)
    reach = torch.stack([torch.ones_like(upright), upright], -1) * 2 / (SIZE - 1)
    # For each part of the stance: across, down and outwards.
    knots = torch.zeros(piece.stance.shape[1], 3, KNOTS, KNOTS, device=device, requires_grad=True)

    def generate(rows: slice) -> Tensor:
        fields, stance = spline @ knots @ spline.T, piece.stance[rows]
        taken = grid + torch.tensordot(stance, reach * fields[:, :2].movedim(1, -1), 1)
        moved = F.grid_sample(depth[rows], taken, padding_mode="border", align_corners=True)
        return binary(SHARPNESS * (moved[:, 0] + torch.tensordot(stance, SWELL * fields[:, 2], 1)))

    optimizer = torch.optim.Adam([knots], betas=(0.6, 0.99), eps=1e-4)
    stride = -(-len(depth) // FRAMES)
    for iteration in range(iterations):
        rows = slice(iteration % stride, None, stride)
        optimizer.param_groups[0]["lr"] = RATE * (1 - iteration / iterations)
        optimizer.zero_grad()
        bending = sum(knots.diff(dim=axis).square().mean() for axis in (2, 3))
        (objective.without_networks(generate(rows), rows) + STIFFNESS * bending).backward()
        optimizer.step()
    with torch.no_grad():
        return generate(slice(None))
