"""How much more often one anonymizer's people are named than another's, on the same probes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from gaitprivacy.core.attacks import CONTROL, KINDS
from gaitprivacy.core.tables import POOLED, STRONGEST, Row
from gaitprivacy.stages.judge.evidence import Cohort, Result
from gaitprivacy.stages.judge.measures import hits
from gaitprivacy.stages.judge.shuffles import Votes

RESAMPLES = 500


@dataclass(frozen=True)
class Best:
    """The best of several attacks on one anonymizer."""

    rank1: float
    cohort: Cohort
    hits: np.ndarray  # [P] the mean over all seeds; NaN for a lost probe
    luck: float  # how much of its rank-1 it may owe to being picked as the best


def best_attacks(results: list[Result], votes: Votes | None) -> dict[str, Best]:
    """Of each kind, of all, and on pooled walks. The control stands for every kind."""
    if votes is None or votes.pooled is None:
        return {}
    kinds = {result.name: result.attack.kind for result in results}
    among: dict[str, np.ndarray] = {
        k: np.isin([kinds[name] for name in votes.names], (k, CONTROL)) for k in KINDS
    }
    everything = among[STRONGEST] = np.ones(len(votes.names), bool)
    best = {kind: _best(results, votes, own) for kind, own in among.items() if own.any()}
    return best | {POOLED: _best([own.pooled for own in results], votes.pooled, everything)}


def contrasts(methods: dict[str, dict[str, Best]]) -> Iterator[Row]:
    """`methods` holds the `best_attacks` of each. Every one is compared with all before it."""
    for other, name in combinations(methods, 2):
        for attack, best in methods[name].items():
            if attack in methods[other] and (row := contrast(best, methods[other][attack])):
                yield {"anonymizer": name, "other": other, "attack": attack} | row


def contrast(first: Best, second: Best) -> Row:
    """First minus second, with a 95 % interval. Empty unless they share two people's probes.

    As in rank-1, blocks count equally. A person's blocks rise and fall together, so the t interval
    is over people. Each end then moves out by the luck of the side that may have pulled it in.
    """
    gaps = first.hits - second.hits
    shared = np.isfinite(gaps)
    blocks, block = np.unique(first.cohort.block[shared], return_inverse=True)
    people, person = np.unique(first.cohort.blocks[blocks, 1], return_inverse=True)
    count = len(people)
    if count < 2:
        return {}
    by_block = np.bincount(block, gaps[shared]) / np.bincount(block)
    difference = by_block.mean()
    variance = (np.bincount(person, by_block - difference) ** 2).sum() / len(blocks) ** 2
    # People who all agree by chance prove no certainty: one more might not have.
    variance = variance * count / (count - 1) + 1 / (count * len(blocks))
    reach = stdtrit(count - 1, 0.975) * np.sqrt(variance)
    return {
        "difference": float(difference),
        "low": float(max(difference - reach - first.luck, -1)),
        "high": float(min(difference + reach + second.luck, 1)),
        "people": count,
        "probes": int(shared.sum()),
    }


def _best(results: list[Result], votes: Votes, among: np.ndarray) -> Best:
    """It is picked as for the verdict."""
    leads = np.where(among, votes.rank1[:, 0] - votes.chances, -np.inf)
    chosen = int(leads.round(6).argmax())
    runs = [result for result in results if result.name == votes.names[chosen]]
    sums, counts = np.zeros((2, len(runs[0].cohort.probes)))
    for run in runs:
        sums[run.scored] += hits(run).mean(0)
        counts += run.scored
    means = sums / np.where(counts, counts, np.nan)
    return Best(float(votes.rank1[chosen, 0]), runs[0].cohort, means, _luck(votes, among))


def _luck(votes: Votes, among: np.ndarray) -> float:
    """With people drawn anew, how much better the winner does on them than on everyone."""
    person = np.unique(votes.person, return_inverse=True)[1]
    people = person.max() + 1
    drawn = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), RESAMPLES)
    weights = drawn[:, person].T  # [B, resamples]
    right = votes.shares[:, np.arange(len(person)), votes.person][among]  # [A, B]
    scored = votes.shares.any(2)[among] @ weights
    rank1 = right @ weights / np.maximum(scored, 1)
    winners = (rank1 - votes.chances[among, None]).argmax(0)
    # Against its mean over the draws, so that a lone attack has none.
    gains = rank1 - rank1.mean(1, keepdims=True)
    return max(float(gains[winners, np.arange(RESAMPLES)].mean()), 0)
