"""The verdict rule on the simulated distances of 72 correlated attacks, with one probe a block.

That is what eight recognizers and their fusion make. Each attack is also made on pooled walks.
"""

from collections import Counter
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pytest

from gaitprivacy.core.attacks import KINDS, attacks_on
from gaitprivacy.core.clips import Clip
from gaitprivacy.stages.judge import checks, measures, rule
from gaitprivacy.stages.judge.evidence import Cohort, Result, levelled, votes_of
from gaitprivacy.stages.judge.rule import decide
from gaitprivacy.stages.judge.shuffles import interval, p_recognized
from gaitprivacy.stages.judge.strength import strength
from gaitprivacy.study import splits
from gaitprivacy.study.blocks import Doubt

ATTACKS = 72
MARGIN = 0.1
BY_KIND = {attack.kind: attack for attack in attacks_on("method", KINDS, False)}


@cache
def design(people, scenes, folds=1, dated=False, cameras=1, walks=1):
    """With `dated`, nobody shares a scene. Each camera has scenes of its own."""

    def clip(person, scene, camera=0, walk=0):
        name = f"{person if dated else ''}-{scene}-{camera}"
        path = f"{person}/{name}/{walk}"
        return Clip(str(person), name, str(walk), path, camera=f"camera {camera}")

    return Cohort(
        [
            splits.TestClips(
                [clip(person, "gallery") for person in own],
                [
                    clip(person, *rest)
                    for person in own
                    for rest in np.ndindex(scenes, cameras, walks)
                ],
                "nearest",
            )
            for own in np.array_split(np.arange(people), folds)
        ]
    )


def attack(random, cohort, known=0.0, nearer=0.0, taken_for=None, attacks=ATTACKS, copies=1):
    """Half of the noise is common to all attacks. With probability `known`, a probe's person, or
    `taken_for`, is the nearest by a hair. `nearer` is in standard deviations, and always holds.
    Each run of `copies` probes is one walk."""
    person, people = cohort.person[::copies], len(cohort.people)
    noise = random.standard_normal((1 + attacks, len(person), people), np.float32)
    distances = (noise[0] + noise[1:]) / np.sqrt(2, dtype=np.float32)
    inside = np.zeros((len(cohort.probes), people), bool)
    for fold in range(len(cohort.folds)):
        inside[cohort.cells(fold)] = True
    distances[:, ~inside[::copies]] = np.nan
    cells = np.s_[:, np.arange(len(person)), person if taken_for is None else taken_for[person]]
    distances[cells] -= np.broadcast_to(nearer, people)[person]
    knows = random.random(len(person)) < np.broadcast_to(known, people)[person]
    distances[cells] = np.where(knows, np.nanmin(distances, 2) - 1e-3, distances[cells])
    return [
        Result(BY_KIND["naive"], str(number), False, cohort, own.repeat(copies, 0)[None])
        for number, own in enumerate(distances)
    ]


def verdicts(count, cohort, seeds=1, **options):
    random, found = np.random.default_rng(0), Counter()
    control = votes_of(attack(random, cohort, known=0.9, attacks=1))
    for _ in range(count):
        results = [own for _ in range(seeds) for own in attack(random, cohort, **options)]
        found[decide(votes_of(results), control, MARGIN, []).name] += 1
    return Counter({name: number / count for name, number in found.items()})


def identifiable(count, cohort, **options):
    """Doubts take most of the time, and only ever stand between the other two verdicts."""
    with patch.object(rule, "_statistical_doubts", return_value=[]):
        return verdicts(count, cohort, **options)["identifiable"]


def test_no_signal_is_rarely_identifiable():
    sizes = [(3, 3), (8, 3), (13, 2), (8, 5)]
    shares = [identifiable(250, design(*size)) for size in sizes]
    assert 0.01 < np.mean(shares) <= 0.07


def test_lost_people_and_levelling_raise_no_false_alarms():
    cohort, random, alarms = design(18, 3), np.random.default_rng(0), []
    for _ in range(200):
        results = attack(random, cohort, attacks=8)
        for own in results:
            own.distances[:, cohort.person < 9] = own.distances[..., :9] = np.nan
        results += [replace(own, distances=levelled(own.distances)) for own in results]
        alarms.append(p_recognized(votes_of(results)) <= 0.05)
    assert np.mean(alarms) <= 0.07


def test_a_perfect_anonymizer_is_usually_cleared():
    assert verdicts(100, design(50, 3))["not-identified"] >= 0.75


LEAKS = {
    "spread evenly": (design(50, 3), {"known": 0.2 / 0.98}),
    "held by a few": (design(50, 3), {"known": np.arange(50) < 10}),
    "one person": (design(50, 3), {"known": np.arange(50) == 7}),
    "everyone swapped": (design(50, 3), {"known": 1, "taken_for": np.roll(np.arange(50), 1)}),
    "one of 80, always named": (design(80, 2), {"known": np.arange(80) == 7}),
    "one of 80, in folds": (design(80, 2, folds=2), {"known": np.arange(80) == 7}),
    # As near as people are to their own walks where rank-1 is about 85 %.
    "one of 80, as before": (design(80, 2), {"nearer": 3.5 * (np.arange(80) == 7)}),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_is_not_cleared(leak):
    cohort, options = LEAKS[leak]
    assert verdicts(20, cohort, **options)["not-identified"] == 0


def test_a_leak_that_shows_only_when_walks_are_pooled():
    cohort, random = design(50, 3, walks=8), np.random.default_rng(0)
    results = attack(random, cohort, nearer=0.4, attacks=2)
    row = strength("identifiable", votes_of(results), None)
    assert row["rank1"] < 0.08 < 0.25 < row["pooled_rank1"]
    assert verdicts(20, cohort, nearer=0.4, attacks=2)["identifiable"] == 1
    hits, people = round(row["pooled_rank1"] * 50), np.array(50)
    assert row["pooled_high"] == pytest.approx(interval(hits / people, people)[1])

    curve, whole = measures.pooling(results[:1]), measures.summary(results[0])
    assert [point["walks"] for point in curve] == [1, 2, 3, 4, 5, 6, 7, 8, 16, 24]
    assert curve[0]["rank1"] == pytest.approx(whole["rank1"], abs=0.02)
    assert curve[-1]["rank1"] == pytest.approx(whole["pooled_rank1"])


def test_levelling_frees_the_probes_that_a_common_walker_draws():
    (result,) = attack(np.random.default_rng(0), design(30, 3), nearer=5, attacks=1)
    result.distances[..., :3] -= 7
    result.distances[:, 0] = np.nan
    after = replace(result, distances=levelled(result.distances))
    assert measures.summary(result)["rank1"] < 0.2 < 0.9 < measures.summary(after)["rank1"]
    assert (after.scored == result.scored).all()


def test_three_people_can_be_identifiable():
    # 95 % right, with the guesses.
    assert verdicts(100, design(3, 3), known=0.925)["identifiable"] >= 0.85


def test_scenes_named_for_each_person_get_the_same_verdicts():
    assert verdicts(5, design(30, 2, dated=True), known=1, attacks=4)["identifiable"] == 1
    assert identifiable(200, design(8, 3, dated=True), attacks=8) <= 0.07
    assert verdicts(40, design(50, 3, dated=True), attacks=8)["not-identified"] >= 0.75


def test_a_walk_seen_by_three_cameras_is_one_block():
    cohort = design(13, 2, cameras=3)
    assert len(cohort.blocks) == 13 * 2
    assert identifiable(200, cohort, copies=3, attacks=8) <= 0.07


def test_several_seeds_steady_the_verdict_on_a_faint_leak():
    one, five = (verdicts(30, design(50, 3), seeds, nearer=0.3, attacks=2) for seeds in (1, 5))
    assert one["identifiable"] < 0.8 < five["identifiable"]


def test_a_person_who_is_lost_altogether_is_a_doubt():
    cohort = design(80, 2)
    (result,) = attack(np.random.default_rng(0), cohort, attacks=1)
    for lost, doubts in ((np.s_[:14:2], 0), (cohort.person == 7, 1)):
        distances = result.distances.copy()
        distances[:, lost] = np.nan
        partial = Result(result.attack, "", False, cohort, distances)
        assert len(list(checks.people_doubts([result, partial]))) == doubts


@pytest.mark.parametrize(
    ("made", "reason"),
    [
        ({"own": KINDS, "ready": KINDS[:2], "path": KINDS}, ""),
        ({"own": KINDS, "ready": (), "path": KINDS}, "ready did not make these attacks: naive, in"),
        (
            {"own": KINDS[:3], "ready": KINDS[:2], "path": KINDS},
            "own did not make these attacks: l",
        ),
        ({"own": KINDS, "path": KINDS[:3]}, "path did not make these attacks: linking."),
        ({"ready": KINDS[:2], "path": KINDS}, "These attacks were not made: retrained, linking."),
    ],
)
def test_every_recognizer_must_make_every_attack_that_it_can(made, reason):
    results = [Result(BY_KIND[k], name, False, None, None) for name in made for k in made[name]]
    learns, configured = {name: name != "ready" for name in made}, list(made.keys() - {"path"})
    doubts = list(checks.attack_doubts(results, learns, configured))
    assert [reason in doubt.reason for doubt in doubts] == [True] * bool(reason)


@pytest.mark.parametrize(("people", "scenes"), [(19, 9), (200, 1)])
def test_small_designs_are_never_cleared(people, scenes):
    assert verdicts(10, design(people, scenes), attacks=2)["not-identified"] == 0


@pytest.mark.parametrize(
    ("people", "scenes", "known"), [(3, 3, 0.9), (8, 3, 0.4), (50, 3, 0), (50, 3, 0.2)]
)
def test_intervals_cover_the_truth(people, scenes, known):
    random, truth = np.random.default_rng(0), known + (1 - known) / people
    results = [attack(random, design(people, scenes), known, attacks=1)[0] for _ in range(300)]
    rows = [measures.summary(result) for result in results]
    assert np.mean([row["low"] <= truth <= row["high"] for row in rows]) >= 0.9


def test_interval_values():
    low, high = interval(np.array([0, 0.5, 1]), 10)
    np.testing.assert_allclose([low, high], [[0, 0.1871, 0.6915], [0.3085, 0.8129, 1]], atol=1e-4)


def test_any_doubt_or_weak_control_prevents_clearing_but_not_a_finding():
    random, cohort, doubt = np.random.default_rng(1), design(50, 5), [Doubt("Something.", "Fix.")]
    strong, weak = (votes_of(attack(random, cohort, known, attacks=2)) for known in (0.9, 0.04))
    blinds = (votes_of(attack(random, cohort, attacks=2)) for _ in range(10))
    blind = next(own for own in blinds if decide(own, strong, MARGIN, []).name == "not-identified")
    for control, doubts in ((strong, doubt), (weak, []), (blind, []), (None, [])):
        assert decide(blind, control, MARGIN, doubts).name == "inconclusive"
        assert decide(strong, control, MARGIN, doubts).name == "identifiable"
    assert decide(None, strong, MARGIN, []).name == "inconclusive"
