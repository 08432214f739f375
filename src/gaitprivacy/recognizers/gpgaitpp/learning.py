"""Trains GPGait++ on walks, and embeds walks with its checkpoints."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from gaitprivacy.errors import AuditError
from gaitprivacy.recognizers.base import Outcome, TrainingSet
from gaitprivacy.recognizers.gpgaitpp import descriptors
from gaitprivacy.recognizers.gpgaitpp.network import Network
from gaitprivacy.recognizers.gpgaitpp.toolbox import read_toolbox_checkpoint
from gaitprivacy.training import loop
from gaitprivacy.training.batches import Sampler, padded_batches
from gaitprivacy.training.losses import cross_entropy, triplet
from gaitprivacy.training.schedule import OneCycle

if TYPE_CHECKING:
    from gaitprivacy.recognizers.gpgaitpp.recognizer import GPGaitPlusPlus
    from gaitprivacy.walks import Walk


def train(settings: GPGaitPlusPlus, data: TrainingSet, device: torch.device) -> Outcome:
    people = int(data.labels.max()) + 1
    torch.manual_seed(data.seed)
    if settings.checkpoint:
        network = load(Path(settings.checkpoint), settings.mask)
        if settings.iterations:
            network.head.reset_classifier(people)  # the file's classes are other people
    else:
        network = Network(settings.widths, settings.embedding, people, settings.mask)
    network.to(device)

    walks = [_normalised(walk, settings.upright) for walk in data.walks]
    points = torch.cat(walks).to(device)
    batch = min(settings.batch_people, people), settings.batch_walks, settings.frames
    sampler = Sampler([len(walk) for walk in walks], data.labels, *batch)

    def losses(random: np.random.Generator) -> dict[str, Tensor]:
        frames, labels = (torch.from_numpy(part).to(device) for part in sampler.draw(random))
        chosen = descriptors.augment(points[frames]) if settings.augment else points[frames]
        projected, _, cosines = network(descriptors.describe(chosen))
        return {
            "triplet": triplet(projected, labels, settings.mining).mean(),
            "cross-entropy": cross_entropy(cosines, labels, settings.label_smoothing).mean(),
        }

    schedule = OneCycle(settings.iterations, settings.learning_rate)
    history = loop.train(network, losses, schedule, settings.checkpoints(), data.seed, data.folder)
    fewer = settings.iterations and people < settings.batch_people
    note = f"batches hold all {people} people, not {settings.batch_people}" if fewer else ""
    return Outcome(device.type, history, note)


def embedder(
    settings: GPGaitPlusPlus, walks: list[Walk], device: torch.device
) -> Callable[[str], np.ndarray]:
    inputs = [descriptors.describe(_normalised(walk, settings.upright)) for walk in walks]
    batches = padded_batches(inputs, device)

    @torch.inference_mode()
    def embed(checkpoint: str) -> np.ndarray:
        network = load(Path(checkpoint), settings.mask).to(device).eval()
        embeddings = torch.cat(
            [network(x, present[..., None, None])[1] for _, x, present in batches]
        )
        order = np.concatenate([members for members, _, _ in batches])
        return embeddings.cpu().numpy()[np.argsort(order)]

    return embed


def load(path: Path, masked: bool) -> Network:
    """A network with the widths, depth and classes that the file's shapes imply."""
    state = load_file(path) if path.suffix == ".safetensors" else read_toolbox_checkpoint(path)
    try:
        blocks = [f"pose.{group}.{i}" for group in ("trunk", "branches.whole") for i in range(64)]
        keys = (f"{block}.lateral.weight" for block in blocks)
        widths = [state[key].shape[1] for key in keys if key in state]
        _, embedding, classes = state["head.classifier"].shape
        network = Network(widths, embedding, classes, masked)
        network.load_state_dict(state)
    except (KeyError, IndexError, RuntimeError) as error:
        raise AuditError(f"{path} does not hold a whole GPGait++ network: {error}") from error
    return network


def _normalised(walk: Walk, upright: bool) -> Tensor:
    points = torch.from_numpy(walk.joints[..., :2])
    return descriptors.normalise(descriptors.upright(points) if upright else points)
