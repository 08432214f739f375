"""How natural a study's protected silhouettes are: `python -m benchmarks.naturalness FOLDER`.

A small network learns to tell protected frames from their sources, and is tested on other people.
Both kinds are tidied, smoothed and aligned anew first, so that it has to judge the body's shape.
"""

from pathlib import Path

import numpy as np
import torch
import typer
from scipy.stats import mannwhitneyu
from torch import nn

from gaitprivacy.anonymizers.gaitprotector.masks import iou, outline
from gaitprivacy.core import layout
from gaitprivacy.core.clips import ORIGINAL
from gaitprivacy.data.formats.silhouettes import read_silhouettes
from gaitprivacy.data.silhouettes import align
from gaitprivacy.recognizers.silhouette.learner import crop
from gaitprivacy.vision.outlines import blurred, without_specks

STEPS, BATCH, RATE = 300, 16, 0.01
ROUNDS = 2  # each with other folds and other first weights


def shapes(masks):
    """[T, 64, 64] bool to [T, 1, 64, 44] float."""
    smooth = np.uint8(255) * (blurred(without_specks(masks), 1) > 0.5)
    frames = [found.frame if (found := align(np.pad(own, 3))) else own for own in smooth]
    return crop(torch.tensor(np.stack(frames) > 127)).float()[:, None]


def critic(real, protected):
    """It learns from pairs of frames, each [N, 1, 64, 44]."""
    layers = [
        layer
        for inputs, outputs, kernel in ((1, 12, 4), (12, 16, 3), (16, 24, 3))
        for layer in (nn.Conv2d(inputs, outputs, kernel, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU())
    ]
    network = nn.Sequential(*layers, nn.AdaptiveAvgPool2d((4, 1)), nn.Flatten(), nn.Linear(96, 1))
    network.to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    truth = torch.arange(2.0).repeat_interleave(BATCH)[:, None]
    for step in range(STEPS):
        optimizer.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        rows = torch.randint(len(real), (BATCH,))
        optimizer.zero_grad()
        logits = network(torch.cat([real[rows], protected[rows]]))
        nn.functional.binary_cross_entropy_with_logits(logits, truth).backward()
        optimizer.step()
    return network.eval().requires_grad_(False)


def told_apart(real, protected, people):
    """The area under the ROC curve for each fold of each round: 0.5 is guessing."""
    sides = [list(map(shapes, walks)) for walks in (real, protected)]
    names, areas = np.unique(people), []
    for seed in range(ROUNDS):
        torch.manual_seed(seed)
        half = np.isin(people, np.random.default_rng(seed).permutation(names)[::2])
        for tested in half, ~half:
            network = critic(*(_frames(side, ~tested) for side in sides))
            before, after = (
                torch.cat([network(own) for own in _frames(side, tested).split(256)])[:, 0].numpy()
                for side in sides
            )
            areas.append(mannwhitneyu(after, before).statistic / len(before) / len(after))
    return areas


def _frames(walks, chosen):
    return torch.cat([walks[index] for index in np.flatnonzero(chosen)])


def row(name, real, protected, people):
    pairs = [
        (torch.tensor(before).float(), torch.tensor(after).float())
        for before, after in zip(real, protected, strict=True)
    ]
    overlap = np.mean([iou(*pair).mean() for pair in pairs])
    lengths = [outline(after) / outline(before) for before, after in pairs]
    areas = told_apart(real, protected, people)
    figures = overlap, np.mean(lengths), max(lengths), np.mean(areas), min(areas), max(areas)
    return f"| {name} | {len(real)} | {' | '.join(f'{own:.2f}' for own in figures)} |"


def main(folder: Path):
    """FOLDER is where a study on silhouettes has run."""
    domains = folder / layout.SILHOUETTES
    print("| Method | Walks | IoU | Outline | Longest | Told apart, AUC | Lowest | Highest |")
    print("|---" * 8 + "|")
    for domain in sorted(set(domains.iterdir()) - {domains / ORIGINAL}):
        files = sorted(file.relative_to(domain) for file in domain.rglob("*.parquet"))
        real, protected = (
            [read_silhouettes(own / file).pictures > 127 for file in files]
            for own in (domains / ORIGINAL, domain)
        )
        print(row(domain.name, real, protected, [file.parts[0] for file in files]), flush=True)


if __name__ == "__main__":
    typer.run(main)
