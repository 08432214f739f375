"""What is reported about one attack beside its verdict: ranks, verification, and each person."""

from itertools import product

import numpy as np

from gaitprivacy.core.tables import Row
from gaitprivacy.stages.judge.evidence import Result
from gaitprivacy.stages.judge.shuffles import interval

MAX_RANK = 20
FALSE_ACCEPTS = 0.01
DRAWS = 20  # of the walks that are pooled


def summary(result: Result) -> Row:
    """Means are over blocks, and then over seeds."""
    by_seed = np.average(hits(result), axis=1, weights=result.weights)
    blocks = round(result.weights.sum())
    low, high = interval(by_seed.mean(), np.array(blocks))
    better, tied = standing(result)
    errors, accepted = np.mean(
        [verification(*_trials(result, seed)) for seed in range(len(by_seed))], axis=0
    )
    values = {
        "rank1": by_seed.mean(),
        "low": low,
        "high": high,
        "chance": _mean(result, result.chance),
        "pooled_rank1": hits(result.pooled).mean(),
        "lowest_seed": by_seed.min(),
        "highest_seed": by_seed.max(),
        "person_map": _mean(result, (1 / (better + (tied + 1) / 2)).mean(0)),
        "eer": errors,
        "tar_at_1_percent_far": accepted,
    }
    counts = {
        "people": len(set(result.cohort.person[result.scored])),
        "blocks": blocks,
        "probes": int(result.scored.sum()),
        "lost_probes": int((~result.scored).sum()),
    }
    return {name: float(value) for name, value in values.items()} | counts


def ranks(result: Result) -> list[Row]:
    """The share of probes whose person is among the nearest k people."""
    better, tied = standing(result)
    return [
        {
            "rank": k,
            "accuracy": _mean(result, ((k - better) / tied).clip(0, 1).mean(0)),
            "chance": _mean(result, (k * result.chance).clip(max=1)),
        }
        for k in range(1, min(round(1 / result.chance.min()), MAX_RANK) + 1)
    ]


def pooling(runs: list[Result]) -> list[Row]:
    """One attack's rank-1 against the number of each person's walks that are pooled, or all of
    them for those who have fewer. People count equally, and so do the anonymizer's seeds."""
    random, pool = np.random.default_rng(0), runs[0].cohort.pool
    most = int(np.bincount(pool).max())
    rank1 = dict.fromkeys(sorted({*range(1, min(most, 8)), *_doublings(most), most}), 0.0)
    for run, _ in product(runs, range(DRAWS)):
        order = np.lexsort((random.random(len(pool)), ~run.scored, pool))
        turn = np.empty_like(order)  # of each probe, among its person's
        turn[order] = np.arange(len(pool)) - np.searchsorted(pool[order], pool[order])
        for walks in rank1:
            rank1[walks] += hits(run.pooling(run.scored & (turn < walks))).mean()
    people = min(int(run.pooled.scored.sum()) for run in runs)
    chance = float(np.mean([run.pooled.chance.mean() for run in runs]))
    shares = np.array(list(rank1.values())) / (DRAWS * len(runs))
    return [
        {"walks": walks, "rank1": float(share), "low": float(low), "high": float(high)}
        | {"chance": chance, "people": people}
        for walks, share, low, high in zip(
            rank1, shares, *interval(shares, np.array(people)), strict=True
        )
    ]


def _doublings(limit: int) -> list[int]:
    return [2**power for power in range(limit.bit_length())]


def people(result: Result) -> list[Row]:
    """Each person's rank-1 in each scene, and the share of all probes that were given to them."""
    cohort, right, chance = result.cohort, hits(result).mean(0), result.chance
    named = np.average(result.guesses.mean(0), axis=0, weights=result.weights)
    cells: dict[tuple[int, str], list[int]] = {}
    for row, probe in enumerate(np.flatnonzero(result.scored)):
        cells.setdefault((cohort.person[probe], cohort.probes[probe].scene), []).append(row)
    return [
        {"subject": cohort.people[person], "scene": scene, "rank1": float(right[rows].mean())}
        | {"chance": float(chance[rows].mean()), "probes": len(rows), "named": float(named[person])}
        for (person, scene), rows in cells.items()
    ]


def verification(genuine: np.ndarray, impostor: np.ndarray) -> tuple[float, float]:
    """The equal error rate, and the true accepts at 1 % false accepts, from distances."""
    thresholds = np.concatenate([[-np.inf], np.unique(np.concatenate([genuine, impostor]))])
    true, false = (
        np.searchsorted(np.sort(d), thresholds, "right") / len(d) for d in (genuine, impostor)
    )
    equal = np.interp(0, false - (1 - true), false)
    return float(equal), float(true[false <= FALSE_ACCEPTS].max())


def _own(result: Result, values: np.ndarray) -> np.ndarray:
    """[seeds, scored probes, K] → each probe's entry for its own person."""
    return values[:, np.arange(values.shape[1]), result.cohort.person[result.scored]]


def hits(result: Result) -> np.ndarray:
    """[seeds, scored probes]"""
    return _own(result, result.guesses)


def standing(result: Result) -> tuple[np.ndarray, np.ndarray]:
    """[seeds, scored probes] how many people are nearer than the right one, and as near."""
    distances = result.distances[:, result.scored]
    own = _own(result, distances)[..., None]
    return (distances < own).sum(2), (distances == own).sum(2)


def _trials(result: Result, seed: int) -> tuple[np.ndarray, np.ndarray]:
    distances = result.distances[seed, result.scored]
    own = np.arange(distances.shape[1]) == result.cohort.person[result.scored, None]
    return distances[own], distances[~own & np.isfinite(distances)]


def _mean(result: Result, values: np.ndarray) -> float:
    return float(np.average(values, weights=result.weights))
