"""Gathers one test's distances from all models, pools its folds, and fuses the recognizers."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gaitprivacy.core.attacks import Attack
from gaitprivacy.core.tables import ALL
from gaitprivacy.data.formats.distances import read_distances
from gaitprivacy.stages.judge.shuffles import Votes
from gaitprivacy.study.blocks import occasions, shared_scenes

if TYPE_CHECKING:
    from gaitprivacy.study.plan.tasks import Run
    from gaitprivacy.study.splits import TestClips

FUSION = "fusion"
MIN_SPREAD = 1e-3  # of fused distances; any less is rounding


class Cohort:
    """The P probes and K people of a test, over all its folds."""

    def __init__(self, folds: list[TestClips]) -> None:
        self.folds = folds
        self.probes = [clip for fold in folds for clip in fold.probes]
        self.people = [subject for fold in folds for subject in fold.people]
        number = {subject: index for index, subject in enumerate(self.people)}
        self.person = np.array([number[clip.subject] for clip in self.probes])  # [P]
        scenes, groups = [], []
        for index, fold in enumerate(folds):
            own = occasions(fold.probes)
            scenes += own
            shared = shared_scenes([clip.subject for clip in fold.probes], own)
            groups += [f"{index}/{scene}" for scene in shared]
        group, scene = (np.unique(names, return_inverse=True)[1] for names in (groups, scenes))
        # [B, 3] group, person and scene of each block, and [P] the block of each probe.
        self.blocks, self.block = np.unique(
            np.column_stack([group, self.person, scene]), axis=0, return_inverse=True
        )

    @cached_property
    def pooled(self) -> Cohort:
        """With one probe a person, which stands for all of theirs."""
        folds = []
        for fold in self.folds:
            each = {clip.subject: clip for clip in fold.probes}.values()
            folds.append(replace(fold, probes=[replace(clip, scene=ALL) for clip in each]))
        return Cohort(folds)

    @cached_property
    def pool(self) -> np.ndarray:
        """[P] each probe's place among the pooled ones."""
        places = {clip.subject: index for index, clip in enumerate(self.pooled.probes)}
        return np.array([places[clip.subject] for clip in self.probes])

    def cells(self, fold: int) -> tuple[slice, slice]:
        """Where a fold's [probes, people] lie in [P, K]."""
        probes = np.cumsum([0, *(len(each.probes) for each in self.folds)])
        people = np.cumsum([0, *(len(each.people) for each in self.folds)])
        return slice(*probes[fold : fold + 2]), slice(*people[fold : fold + 2])


@dataclass(frozen=True)
class Result:
    """One attack by one recognizer, at its last checkpoint."""

    attack: Attack
    recognizer: str
    centred: bool
    cohort: Cohort
    distances: np.ndarray  # [seeds, P, K]; NaN for a lost probe, and for people not in its gallery

    @property
    def name(self) -> str:
        return f"{self.recognizer}, {self.attack.kind}" + (", centred" if self.centred else "")

    @cached_property
    def scored(self) -> np.ndarray:
        """[P] bool"""
        return np.isfinite(self.distances[0]).any(1)

    @cached_property
    def weights(self) -> np.ndarray:
        """[scored probes], summing to 1 in each block."""
        block = self.cohort.block[self.scored]
        return 1 / np.bincount(block)[block]

    @cached_property
    def pooled(self) -> Result:
        """The same attack by someone who knows which probes show one person, though not whom."""
        return self.pooling(self.scored)

    def pooling(self, probes: np.ndarray) -> Result:
        """`probes` [P] bool are those to pool. Their distances to each person are averaged."""
        pool, cohort = self.cohort.pool[probes], self.cohort.pooled
        means = [_means(own[probes], pool, len(cohort.probes)) for own in self.distances]
        return replace(self, cohort=cohort, distances=np.stack(means))

    @cached_property
    def guesses(self) -> np.ndarray:
        """[seeds, scored probes, K] 1 for the nearest person; ties share it."""
        distances = self.distances[:, self.scored]
        nearest = distances == np.nanmin(distances, axis=2, keepdims=True)
        return nearest / nearest.sum(2, keepdims=True)

    @property
    def chance(self) -> np.ndarray:
        """[scored probes]"""
        return 1 / np.isfinite(self.distances[0, self.scored]).sum(1)


def gather(
    runs: list[Run],
    test: str,
    cohort: Cohort,
    attacks: list[Attack],
    without: Sequence[Result] = (),
) -> list[Result]:
    """Every recognizer's results in these attacks, and their fusions."""
    left_out = {(result.recognizer, result.attack) for result in without}
    seeds = sorted({run.seed for run in runs})
    shape = len(seeds), len(cohort.probes), len(cohort.people)
    found: dict[tuple[Attack, bool], dict[str, np.ndarray]] = defaultdict(dict)
    for run in runs:
        for attack in (attack for attack in attacks if attack.training == run.training):
            if (run.recognizer, attack) in left_out:
                continue
            for centred, values in read_distances(run.distances, test, attack).items():
                own = found[attack, centred]
                if run.recognizer not in own:
                    own[run.recognizer] = np.full(shape, np.nan, np.float32)
                own[run.recognizer][seeds.index(run.seed)][cohort.cells(run.fold)] = values

    results, weights = [], {run.recognizer: run.fusion_weight for run in runs}
    for (attack, centred), by_name in sorted(
        found.items(), key=lambda item: attacks.index(item[0][0])
    ):
        own_results = [Result(attack, name, centred, cohort, d) for name, d in by_name.items()]
        results += own_results
        if len(own_results) > 1:
            fused = fuse(list(by_name.values()), [weights[name] for name in by_name])
            fused = levelled(fused) if centred else fused
            results.append(replace(own_results[0], recognizer=FUSION, distances=fused))
    return results


def votes_of(results: list[Result]) -> Votes | None:
    """Results of one name are an attack on several seeds of an anonymizer, and are averaged."""
    if not results:
        return None
    return _votes(results, _votes([result.pooled for result in results], None))


def _votes(results: list[Result], pooled: Votes | None) -> Votes:
    cohort, by_name = results[0].cohort, defaultdict(list)
    for result in results:
        by_name[result.name].append(result)
    shape = len(by_name), len(cohort.blocks), len(cohort.people)
    shares, distances = np.empty(shape, np.float32), np.empty(shape, np.float32)
    for attack, runs in enumerate(by_name.values()):
        block = np.concatenate([cohort.block[run.scored] for run in runs])
        guesses = np.concatenate([run.guesses.mean(0) for run in runs])
        apart = np.concatenate([run.distances[:, run.scored].mean(0) for run in runs])
        shares[attack] = _means(guesses, block, len(cohort.blocks))
        distances[attack] = _means(apart, block, len(cohort.blocks))
    kept = np.isfinite(distances).any((0, 2))
    group, person, _ = cohort.blocks[kept].T
    shares = np.nan_to_num(shares[:, kept], copy=False)
    return Votes(list(by_name), person, group, shares, distances[:, kept], pooled)


def _means(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """[N, K] → [count, K], the means of each group's known values; NaN where it has none."""
    width, known = values.shape[1], np.isfinite(values)
    cells = (groups[:, None] * width + np.arange(width))[known]
    sums, counts = (np.bincount(cells, own, count * width) for own in (values[known], None))
    return (sums / np.where(counts, counts, np.nan)).reshape(count, width)


def levelled(distances: np.ndarray) -> np.ndarray:
    """[seeds, P, K], with each person's distances standardised over all probes. Like centring it
    needs no names. It keeps someone with a common walk from drawing other people's probes."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # lost people
        usual, spread = (own(distances, axis=1, keepdims=True) for own in (np.nanmean, np.nanstd))
    return (distances - usual) / np.maximum(spread, MIN_SPREAD)


def fuse(distances: list[np.ndarray], weights: list[float]) -> np.ndarray:
    """The weighted sum of each recognizer's distances, each on the scale of its own spread."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # rows of lost probes
        centred = [values - np.nanmean(values, axis=2, keepdims=True) for values in distances]
        spreads = [np.nanstd(values, axis=(1, 2), keepdims=True) + 1e-12 for values in centred]
    parts = np.stack(
        [w * values / s for w, values, s in zip(weights, centred, spreads, strict=True)]
    )
    return np.where(np.isnan(parts).all(0), np.float32("nan"), np.nansum(parts, axis=0))
