"""Gives the verdicts of one split, from the last checkpoint of every attack."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaitprivacy.core.attacks import KINDS, control, train_domain
from gaitprivacy.core.clips import ORIGINAL
from gaitprivacy.core.tables import POOLED, Row, read_rows, write_rows
from gaitprivacy.stages.judge import checks, measures
from gaitprivacy.stages.judge.background import (
    background_doubts,
    background_rank1,
    owed_to_background,
)
from gaitprivacy.stages.judge.contrasts import Best, best_attacks, contrasts
from gaitprivacy.stages.judge.evidence import Cohort, Result, gather, votes_of
from gaitprivacy.stages.judge.impersonation import impersonation
from gaitprivacy.stages.judge.rule import decide
from gaitprivacy.stages.judge.shuffles import Votes
from gaitprivacy.stages.judge.strength import strength, strongest
from gaitprivacy.study.blocks import Doubt, has_shortcut

if TYPE_CHECKING:
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import JudgeTask

Tables = dict[str, list[Row]]


def run(task: JudgeTask, hardware: Hardware) -> None:
    tables: Tables = defaultdict(list)
    for test in task.folds[0].tests:
        _judge_test(task, test, tables)
    with task.output.write() as path:
        write_rows(path, tables)


def _judge_test(task: JudgeTask, test: str, tables: Tables) -> None:
    cohort = Cohort([fold.tests[test] for fold in task.folds])
    originals = gather(task.runs, test, cohort, [control()])
    original_votes = votes_of(originals)
    _describe(originals, test, tables)
    _describe_pooling(originals, original_votes, test, tables)
    recognizers = list(dict.fromkeys(run.recognizer for run in task.runs if not run.built_in))
    weak_attackers = list(_attacker_doubts(task, originals, original_votes, recognizers))
    compared = {}
    if original_votes is not None:
        compared[ORIGINAL] = best_attacks(originals, original_votes)
        pooled = {"pooled_rank1": compared[ORIGINAL][POOLED].rank1}
        tables["comparison"].append(
            _by_kind(ORIGINAL, test, {}) | strongest(original_votes, None) | pooled
        )

    for name, domains in task.releases.items():
        results, doubts = [], []
        background = background_rank1(task, test, cohort, domains)
        for domain in domains:
            attacks = [a for a in task.attacks if a.probes.domain == domain and a.kind in KINDS]
            own = gather(task.runs, test, cohort, attacks)
            coverage = read_rows(task.coverage[domain])["coverage"]
            found = [*_data_doubts(task, cohort, coverage), *checks.people_doubts(own)]
            # Under common-run, each anonymizer has models and frames of the originals to itself.
            paired = gather(task.runs, test, cohort, [control(domain)])
            found += checks.unchanged_doubts(own, paired or originals)
            found += checks.attack_doubts(own, task.learns, recognizers)
            if owed := owed_to_background(task, test, own) if background else []:
                own = gather(task.runs, test, cohort, attacks, without=owed)
            found += background_doubts(task.runs, attacks, owed)
            _describe(own + owed, test, tables)
            _describe_imitation(task, domain, originals, own, test, tables)
            where = f"In {domain}: " if len(domains) > 1 else ""
            doubts += [Doubt(where + doubt.reason, doubt.remedy) for doubt in found]
            results += own
        votes = votes_of(results)
        _describe_pooling(results, votes, test, tables)
        compared[name] = best_attacks(results, votes)
        tables["comparison"].append(_by_kind(name, test, compared[name]))
        doubts += weak_attackers
        verdict = decide(votes, original_votes, task.margin, doubts)
        tables["doubts"] += [
            {"anonymizer": name, "test": test} | d._asdict() for d in verdict.doubts
        ]
        shared = any(has_shortcut(fold.gallery, fold.probes) for fold in cohort.folds)
        tables["verdicts"].append(
            {"anonymizer": name, "test": test, "verdict": verdict.name, "p": verdict.p}
            | strength(verdict.name, votes, original_votes)
            | {
                "seeds": len(domains),
                "shortcut": shared or background is not None,
                "background_rank1": background,
                "reason": " ".join(doubt.reason for doubt in verdict.doubts),
                "remedy": " ".join(dict.fromkeys(doubt.remedy for doubt in verdict.doubts)),
            }
        )
    tables["contrasts"] += [{"test": test} | row for row in contrasts(compared)]


def _by_kind(name: str, test: str, best: dict[str, Best]) -> Row:
    return {"anonymizer": name, "test": test} | {k: best[k].rank1 for k in KINDS if k in best}


def _describe_imitation(
    task: JudgeTask,
    domain: str,
    originals: list[Result],
    results: list[Result],
    test: str,
    tables: Tables,
) -> None:
    if domain in task.imitations:
        for table, rows in impersonation(task.imitations[domain], originals, results).items():
            tables[table] += [{"anonymizer": domain, "test": test} | row for row in rows]


def _attacker_doubts(
    task: JudgeTask, originals: list[Result], votes: Votes | None, recognizers: list[str]
) -> Iterator[Doubt]:
    if votes is not None:
        yield from checks.control_doubts(originals, votes, recognizers)
    yield from dict.fromkeys(
        doubt
        for run in task.runs
        if run.training == control().training
        for doubt in checks.learning_doubts(run.recognizer, read_rows(run.record)["loss"])
    )


def _data_doubts(task: JudgeTask, cohort: Cohort, coverage: list[Row]) -> Iterator[Doubt]:
    yield from checks.exposure_doubts(coverage)
    by_id = {f"{row['subject']}/{row['scene']}/{row['sequence']}": row for row in coverage}
    roles = {
        "probe": cohort.probes,
        "gallery": [clip for fold in cohort.folds for clip in fold.gallery],
        "training": list(dict.fromkeys(clip for fold in task.folds for clip in fold.train)),
    }
    for role, clips in roles.items():
        if role == "training" and any(clip.id not in by_id for clip in clips):
            continue  # no attack learns from their copies, so a protector made none
        rows = [by_id[clip.id] for clip in clips]
        if "anonymized_pose_frames" in rows[0]:
            yield from checks.pose_doubts(rows, role)
        if "anonymized_silhouettes" in rows[0]:
            yield from checks.silhouette_doubts(rows, role)


def _describe_pooling(
    results: list[Result], votes: Votes | None, test: str, tables: Tables
) -> None:
    """For the attack that is strongest on pooled walks."""
    if votes is not None:
        name = strongest(votes.pooled, None)["attack"]
        runs = [result for result in results if result.name == name]
        tables["pooling"] += [_columns(runs[0], test) | row for row in measures.pooling(runs)]


def _describe(results: list[Result], test: str, tables: Tables) -> None:
    for result in results:
        attack = result.attack
        columns = _columns(result, test)
        domains = {"train_domain": train_domain(attack.training)}
        domains |= {"gallery_domain": attack.gallery.domain, "probe_domain": attack.probes.domain}
        tables["attacks"].append(columns | domains | measures.summary(result))
        tables["ranks"] += [columns | row for row in measures.ranks(result)]
        tables["people"] += [columns | row for row in measures.people(result)]


def _columns(result: Result, test: str) -> Row:
    return {
        "test": test,
        "anonymizer": result.attack.probes.domain,
        "recognizer": result.recognizer,
        "attack": result.attack.kind,
        "centred": result.centred,
    }
