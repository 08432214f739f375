"""Whether the background alone names people. That is a fault of the test, not of the anonymizer."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gaitprivacy.core.attacks import CONTROL, KINDS, Attack
from gaitprivacy.core.tables import read_rows
from gaitprivacy.stages.judge import measures, rule
from gaitprivacy.stages.judge.evidence import Cohort, Result, gather, votes_of
from gaitprivacy.stages.judge.shuffles import p_recognized
from gaitprivacy.study.blocks import Doubt
from gaitprivacy.study.plan.tasks import JudgeTask, Run

SIGNIFICANT = 0.01
REMEDY = "Film everyone in the same places."


def background_rank1(
    task: JudgeTask, test: str, cohort: Cohort, domains: list[str]
) -> float | None:
    """Its strongest attack on the originals or on these domains, if that does name people."""
    attacks = [
        attack
        for attack in task.attacks
        if attack.kind == CONTROL or (attack.kind in KINDS and attack.probes.domain in domains)
    ]
    votes = votes_of(gather(task.background, test, cohort, attacks))
    if votes is None or p_recognized(votes) > SIGNIFICANT:
        return None
    return float(votes.rank1[:, 0].max())


def owed_to_background(task: JudgeTask, test: str, results: list[Result]) -> list[Result]:
    """The attacks on pixels that name people only where the background does too.

    An outline depends on what lies behind it, so they may know the place and not the person.
    """
    fine = {(r.recognizer, r.training) for r in task.runs if r.sees_pixels and not _is_coarse(r)}
    owed = []
    for name, attack in dict.fromkeys((own.recognizer, own.attack) for own in results):
        if (name, attack.training) in fine:
            own = [r for r in results if (r.recognizer, r.attack) == (name, attack)]
            places = gather(task.background, test, own[0].cohort, [attack])
            if _names_people(places) and _names_people(own) and not _sees_more(own, places):
                owed += own
    return owed


def background_doubts(
    runs: list[Run], attacks: list[Attack], owed: list[Result]
) -> Iterator[Doubt]:
    """In either case, a faint leak in the pixels would go unseen."""
    trainings = {attack.training for attack in attacks}
    for name in dict.fromkeys(
        r.recognizer for r in runs if r.training in trainings and _is_coarse(r)
    ):
        yield Doubt(
            f"People have backgrounds of their own, so the recognizer {name} could use only "
            "coarse colours and sizes.",
            REMEDY,
        )
    for name in dict.fromkeys(result.recognizer for result in owed):
        yield Doubt(
            f"The recognizer {name} names people, but only where the background does too.", REMEDY
        )


def _is_coarse(run: Run) -> bool:
    return bool(read_rows(run.record).get("coarse"))


def _names_people(results: list[Result]) -> bool:
    votes = votes_of(results)
    return votes is not None and p_recognized(votes) <= rule.SIGNIFICANT


def _sees_more(results: list[Result], places: list[Result]) -> bool:
    """Whether it beats chance on the probes whose background is more like most other people's.
    On those, whatever knows only the place is at chance or below."""
    for result, place in zip(results, places, strict=True):  # plain, then centred
        better, tied = measures.standing(place)
        misled = np.zeros(len(place.scored), bool)
        misled[place.scored] = (better + tied / 2).mean(0) * place.chance >= 0.5
        if (misled & result.scored).any():
            distances = np.where(misled[:, None], result.distances, np.nan)
            found = measures.summary(replace(result, distances=distances))
            if found["low"] > found["chance"]:
                return True
    return False
