"""GaitProtector's search: warp a walk, invert it into the prior's latents, and optimise those."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gaitprivacy.anonymizers.base import Setup
from gaitprivacy.anonymizers.gaitprotector.compact_prior import CompactPrior
from gaitprivacy.anonymizers.gaitprotector.masks import outline, tidied
from gaitprivacy.anonymizers.gaitprotector.objective import Objective
from gaitprivacy.anonymizers.gaitprotector.pieces import Piece, joined, pieces
from gaitprivacy.anonymizers.gaitprotector.prior import Prior, VideoPrior
from gaitprivacy.anonymizers.gaitprotector.warp import warped
from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.nn.layers import autocast
from gaitprivacy.study.settings.protectors import GaitProtector
from gaitprivacy.study.weights.priors import is_compact, prior_folder

LONGER = 1.05  # the most that an outline may be, as a multiple of its source's


def search(settings: GaitProtector, piece: Piece, setup: Setup) -> np.ndarray:
    """[T, 64, 64] binary. Each window goes through the prior alone, in the search as at the end."""
    device, start = piece.device, piece.frames
    prior = load_prior(prior_folder(settings.prior, setup.fitted), settings.resolution, device)
    levels = prior.levels(settings.steps, settings.depth, settings.passes)
    objective = Objective(settings, piece, setup)
    if settings.iterations and settings.warp and settings.shape:
        start = warped(objective, settings.warp)

    with torch.no_grad(), autocast(device, settings.precision):
        clean = torch.cat([prior.encode(start[w]) for w in piece.windows])
        latents = torch.cat([prior.invert(clean[w], levels) for w in piece.windows])
        # What the way back loses is added again: the prior knows no limp, and would take it out.
        lost = clean - torch.cat([prior.denoise(latents[w], levels) for w in piece.windows])
    # All frames share the change, so each learns from every update, and no seam shows.
    change = piece.stance.new_zeros(piece.stance.shape[1], *latents.shape[1:], requires_grad=True)

    def generate(window: slice) -> Tensor:
        moved = latents[window] + torch.tensordot(piece.stance[window], change, 1)
        with autocast(device, settings.precision):
            return prior.decode(prior.denoise(moved, levels) + lost[window])

    optimizer = torch.optim.Adam([change], betas=(0.7, 0.99))
    for iteration in range(settings.iterations):
        window = piece.windows[iteration % len(piece.windows)]
        optimizer.param_groups[0]["lr"] = settings.step * (1 - iteration / settings.iterations)
        optimizer.zero_grad()
        objective(generate(window), window).backward()
        optimizer.step()
    with torch.no_grad():
        masks = torch.cat([generate(window) for window in piece.windows]) > 0
    return tidied(masks.cpu().numpy(), LONGER * outline(objective.original).item())


@lru_cache(maxsize=1)
def load_prior(folder: Path, resolution: int, device: torch.device) -> Prior:
    try:
        if is_compact(folder):
            return CompactPrior(folder, device)
        return VideoPrior(folder, device, resolution)
    except Exception as error:  # a damaged or foreign file can fail in many ways
        raise AuditError(
            f"{folder} does not hold a whole prior. Check `prior`; if it was downloaded, delete "
            f"the folder and run again. {type(error).__name__}: {str(error)[:300]}"
        ) from error


def protect(
    settings: GaitProtector,
    source: Silhouettes,
    target: Silhouettes | None,
    random: np.random.Generator,
    setup: Setup,
) -> np.ndarray:
    parts = pieces(source, target, settings.window, random, setup.hardware.torch_device())
    return joined(parts, lambda piece: search(settings, piece, setup))
