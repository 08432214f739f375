"""Fits a narrow mask-only generator to put the fitting people back into their own holes.

The loss is the error in the hole, with no discriminator: it learns one average, soft figure.
"""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from gaitprivacy.deepprivacy2.crops import plan_crops
from gaitprivacy.deepprivacy2.generator import Design, Generator
from gaitprivacy.deepprivacy2.paint import masked
from gaitprivacy.errors import AuditError
from gaitprivacy.progress import progress
from gaitprivacy.training.loop import train
from gaitprivacy.training.schedule import OneCycle, every

if TYPE_CHECKING:
    from gaitprivacy.anonymize.examples import Examples
    from gaitprivacy.anonymize.mask_generator import GeneratorLesson

BATCH = 8
RATE = 0.03  # weights are stored at unit scale
STYLE = 8
CHECKPOINT_EVERY = 500
MAX_CROPS = 6000


def fit(lesson: GeneratorLesson, examples: Examples, folder: Path, device: torch.device) -> None:
    widths = tuple(lesson.width * min(2**level, 4) for level in range(lesson.levels + 1))
    design = Design(False, widths, STYLE, STYLE)
    crops = _crops(examples, design.size, lesson.seed).to(device)
    torch.manual_seed(lesson.seed)
    generator = Generator(design).to(device)

    def losses(random: np.random.Generator) -> dict[str, Tensor]:
        batch = crops[torch.from_numpy(random.integers(len(crops), size=BATCH))].float()
        image, kept = (batch.flip(3) if random.random() < 0.5 else batch).split([3, 1], 1)
        error = generator(image, kept, generator.style_net.w_avg) - image
        return {"pixels": error.abs().sum() / (3 * (1 - kept).sum()).clamp(min=1)}

    steps = lesson.iterations
    schedule = OneCycle(steps, RATE, rising=0.1, three_phase=False)
    checkpoints = every(CHECKPOINT_EVERY, steps)
    optimizer = torch.optim.Adam(generator.parameters())
    train(generator, optimizer, losses, schedule, checkpoints, lesson.seed, str(folder))


def _crops(examples: Examples, size: tuple[int, int], seed: int) -> Tensor:
    """[N, 4, *size]: pictures, each with its `kept`: the third of a sample that stands out most."""
    random = np.random.default_rng(seed)
    clips = [examples.clips[i] for i in random.permutation(len(examples.clips))[:MAX_CROPS]]
    found = []
    for clip in progress(clips, "cutting crops", "clip"):
        video, people = examples.video(clip)
        # A mask that the pose model does not confirm may be a coat stand.
        sure = [[one for one in frame if one.mask and one.joints is not None] for frame in people]
        places = [(i, j) for i, frame in enumerate(sure) for j in range(len(frame))]
        chosen = {places[i] for i in random.permutation(len(places))[: MAX_CROPS // len(clips)]}
        for i, image in enumerate(video):
            own = [one for j, one in enumerate(sure[i]) if (i, j) in chosen]
            for crop in plan_crops(masked(own, image.shape), size):
                found.append(torch.cat([crop.image(image), crop.kept()], 1).half())
    if not found:
        raise AuditError(
            "`mask-generator` found nobody large enough to learn from in the clips of the people "
            "under `fit`. Look at their masks and poses, or list other people."
        )
    # The average of everyone can be as pale as the background.
    return torch.cat(sorted(found, key=_contrast, reverse=True)[: math.ceil(len(found) / 3)])


def _contrast(crop: Tensor) -> float:
    image, kept = crop[0, :3].float(), crop[0, 3] > 0
    return float((image[:, ~kept] - image[:, kept].median(1, keepdim=True).values).abs().mean())
