"""The statistics behind a verdict: each is compared with what shuffled identities give."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import betaincinv

from gaitprivacy.data.tracking import groups

SHUFFLES = 999


@dataclass(frozen=True)
class Votes:
    """Whom A attacks took B blocks for, among K people. A block is one person in one recording."""

    names: list[str]  # [A]
    person: np.ndarray  # [B] the true one
    group: np.ndarray  # [B] a scene of a fold; people are shuffled within these
    shares: np.ndarray  # [A, B, K] of the block's probes given to each person; all 0 if it is lost
    distances: np.ndarray  # [A, B, K] NaN if it is lost, and for people not in its gallery
    pooled: Votes | None  # the same attacks on all of a person's probes at once: a block a person

    @cached_property
    def scored(self) -> np.ndarray:
        """[A] how many blocks each attack could score."""
        return self.shares.any(2).sum(1)

    @cached_property
    def blocks(self) -> np.ndarray:
        """[K] how many each person has."""
        return np.bincount(self.person, minlength=self.shares.shape[2])

    @cached_property
    def labels(self) -> np.ndarray:
        """[1 + shuffles, B] the truth, then the shuffles, which are the same for all attacks."""
        random = np.random.default_rng(int(self.pooled is None))  # apart from the pooled ones
        labels = np.tile(self.person, (1 + SHUFFLES, 1))
        for _, blocks in groups(self.group):
            labels[1:, blocks] = random.permuted(labels[1:, blocks], axis=1)
        return labels

    def totals(self, values: np.ndarray, by_person: bool = False) -> np.ndarray:
        """[N, B, K] → [N, 1 + shuffles], or [N, 1 + shuffles, K] by person: the sums of the
        blocks' values for the people whom they are labelled as."""
        count, blocks, people = values.shape
        cells = self.labels + np.arange(blocks) * people
        sizes = [blocks]
        if by_person:
            cells, sizes = np.take_along_axis(cells, self.by_label, 1), self.blocks.tolist()
        starts = np.r_[0, np.tile(sizes, 1 + SHUFFLES).cumsum()]
        shape = len(starts) - 1, blocks * people
        sums = (
            csr_array((np.ones(cells.size), cells.ravel(), starts), shape)
            @ values.reshape(count, -1).T
        )
        return sums.T.reshape(count, -1, people) if by_person else sums.T

    @cached_property
    def by_label(self) -> np.ndarray:
        """[1 + shuffles, B] the blocks in order of their labels. In that order, the blocks of one
        person stand in the same places in every shuffle."""
        return self.labels.argsort(1, kind="stable")

    @cached_property
    def rank1(self) -> np.ndarray:
        """[A, 1 + shuffles] the mean of the block means."""
        return self.totals(self.shares) / self.scored[:, None]

    @cached_property
    def chances(self) -> np.ndarray:
        """[A]"""
        candidates = np.isfinite(self.distances).sum(2)
        return ((candidates > 0) / np.maximum(candidates, 1)).sum(1) / self.scored

    @cached_property
    def excess(self) -> np.ndarray:
        """[A, 1 + shuffles, K] each person's hit rate, less their share of all answers."""
        named = self.shares.sum(1) / self.scored[:, None]
        return self.totals(self.shares, True) / np.maximum(self.blocks, 1) - named[:, None]


def interval(share: np.ndarray | float, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two-sided 95 % Clopper–Pearson bounds, for a number of hits that need not be whole."""
    hits = np.clip(share, 0, 1) * count
    low = np.where(hits > 0, betaincinv(np.maximum(hits, 1e-9), count - hits + 1, 0.025), 0)
    high = np.where(hits < count, betaincinv(hits + 1, np.maximum(count - hits, 1e-9), 0.975), 1)
    return low, high


def p_recognized(votes: Votes, attacks: np.ndarray | slice = slice(None)) -> float:
    """For the best of the attacks naming people correctly, from single walks or pooled ones.

    Pooled walks are shuffled as whole people, and apart from the blocks. That ignores how alike
    the two outcomes are, which can only raise p.
    """
    rank1 = [own.rank1[attacks] for own in (votes, votes.pooled) if own]
    return _p_value(_standardised(np.vstack(rank1)).max(0))


def p_stands_out(votes: Votes) -> float:
    """For some one person being nearer to their own walks than to other people's.

    Among many people and attacks, someone is named in two scenes out of two by luck. So it also
    counts how near the walks come, in the best attack and in all attacks together.
    """
    nearness = _nearness(votes.distances)
    nearness = np.concatenate([nearness, nearness.mean(0, keepdims=True)])
    nearest = (votes.totals(nearness, True) / np.sqrt(np.maximum(votes.blocks, 1))).max(2)
    signs = [votes.excess.max((0, 2)), _standardised(nearest[:-1]).max(0), nearest[-1]]
    ranks = [np.sort(sign).searchsorted(sign - 1e-5) for sign in signs]
    return _p_value(np.max(ranks, axis=0))


def p_consistent(votes: Votes) -> float:
    """For a person's blocks being given to the same someone, rightly or not."""
    order, people = votes.by_label, np.sort(votes.person)
    first, second = np.nonzero(np.triu(people[:, None] == people, 1))
    pairs = order[:, first] * len(people) + order[:, second]
    agreement = [
        (shares @ shares.T).ravel().take(pairs).sum(1, dtype=np.float64) for shares in votes.shares
    ]
    return _p_value(_standardised(np.array(agreement)).max(0))


def _nearness(distances: np.ndarray) -> np.ndarray:
    """[A, B, K] in standard deviations, beyond what is usual for the block and for the person.
    It is 0 where nothing was compared."""
    known = np.isfinite(distances)

    def mean(values: np.ndarray, axis: int | tuple[int, int]) -> np.ndarray:
        counts = known.sum(axis, keepdims=True, dtype=values.dtype)
        return values.sum(axis, keepdims=True) / np.maximum(counts, 1)

    def scaled(values: np.ndarray, axis: int | tuple[int, int]) -> np.ndarray:
        spread = np.sqrt(mean(values**2, axis))
        return values / np.where(spread > 0, spread, np.inf)

    values = np.where(known, -distances, 0)
    values = scaled(known * (values - mean(values, 2)), 2)
    return scaled(known * (values - mean(values, 1)), (1, 2))


def _standardised(values: np.ndarray) -> np.ndarray:
    """By each row's own spread, so that a noisy attack cannot hide a steady one."""
    spread = values.std(1, keepdims=True)
    return (values - values.mean(1, keepdims=True)) / np.where(spread > 1e-6, spread, np.inf)


def _p_value(values: np.ndarray) -> float:
    """The share of the shuffles, the truth included, that reach the truth. Ties count."""
    return float((values >= values[0] - 1e-5).mean())
