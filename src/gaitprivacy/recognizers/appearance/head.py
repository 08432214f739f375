"""The linear head on stored features: for each group, a metric as the other linear attackers'."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.looks import Looks
from gaitprivacy.nn.matching import group_means, unit_length
from gaitprivacy.recognizers.base import Model, Outcome, TrainingSet
from gaitprivacy.recognizers.metric import Description, fit, read_metrics, write_metrics
from gaitprivacy.study.settings.appearance import PixelRecognizer

MIN_LASTING = 4.0  # levels of Lab by which people's backgrounds differ, if they are to matter


class Head(Model):
    settings: PixelRecognizer

    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        spans = len(data.walks[0].features)
        people, scenes = data.labels.repeat(spans), data.scenes.repeat(spans)
        features = np.concatenate([walk.features for walk in data.walks])
        views = np.repeat([walk.view for walk in data.walks], spans, axis=0)
        metrics = []
        for group in features.swapaxes(0, 1):
            described = Description(group.astype(np.float64), views)
            metric = fit(described, people, scenes, self.settings.shrinkage, self.settings.floor)
            metrics.append(metric._replace(projection=metric.projection.astype(np.float32)))
        write_metrics(data.checkpoint(), metrics)
        return Outcome()

    def embedder(self, walks: list[Looks], hardware: Hardware) -> Callable[[str], np.ndarray]:
        groups = np.stack([walk.features[0] for walk in walks], axis=1)
        views = np.stack([walk.view for walk in walks])

        def embed(checkpoint: str) -> np.ndarray:
            pairs = zip(read_metrics(checkpoint), groups, strict=True)
            projected = np.hstack(
                [metric.project(Description(own, views)) for metric, own in pairs]
            )
            scaled = unit_length(projected) if self.settings.unit else projected
            return scaled[..., None].astype(np.float32)

        return embed


class AppearanceHead(Head):
    """An outline depends on what lies behind it. So where people have backgrounds of their own,
    fine features would name the background, and only the coarse ones are used."""

    def train(self, data: TrainingSet, hardware: Hardware) -> Outcome:
        light = np.array([walk.stored["light"].ravel() for walk in data.walks])
        if not have_own_backgrounds(light, data.labels, data.scenes):
            return super().train(data, hardware)
        super().train(replace(data, walks=_coarse(data.walks)), hardware)
        note = "only coarse colours and sizes: people have backgrounds of their own"
        return Outcome(note=note, coarse=True)

    def embedder(self, walks: list[Looks], hardware: Hardware) -> Callable[[str], np.ndarray]:
        fine, coarse = super().embedder(walks, hardware), super().embedder(_coarse(walks), hardware)

        def embed(checkpoint: str) -> np.ndarray:
            is_fine = len(read_metrics(checkpoint)[0].mean) == walks[0].features.shape[2]
            return (fine if is_fine else coarse)(checkpoint)

        return embed


def have_own_backgrounds(light: np.ndarray, people: np.ndarray, scenes: np.ndarray) -> bool:
    """Whether the background's colour, [walks, 3], follows the person from scene to scene."""
    cells, first, cell = np.unique(
        np.c_[people, scenes], axis=0, return_index=True, return_inverse=True
    )
    colours = group_means(light, cell)[first]
    if len(np.unique(scenes)) < len(cells):  # unless each person has scenes of their own
        colours -= group_means(colours, cells[:, 1])
    repeats = max(len(cells) - len(np.unique(people)), 1)
    passing = ((colours - group_means(colours, cells[:, 0])) ** 2).sum() / repeats
    return bool(colours.var(0).sum() - passing > max(passing, MIN_LASTING**2))


def _coarse(walks: Sequence[Looks]) -> list[Looks]:
    return [replace(walk, features=walk.stored["coarse"]) for walk in walks]
