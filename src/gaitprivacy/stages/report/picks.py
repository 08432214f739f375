"""Picks and totals the rows that the report shows."""

import pandas as pd

from gaitprivacy.core.attacks import CONTROL, TRANSFER
from gaitprivacy.core.clips import ORIGINAL
from gaitprivacy.core.tables import ALL
from gaitprivacy.stages.judge.strength import SEVERITIES, WITHOUT_A_LEAK
from gaitprivacy.study.blocks import shared_scenes

ATTACK = ["anonymizer", "recognizer", "attack", "centred"]


def headlines(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Each anonymizer's worst test: one leak is not made good by another test's all-clear."""
    worst_first = [*SEVERITIES, *WITHOUT_A_LEAK.values()]
    ranked = verdicts.assign(
        order=verdicts.severity.map(worst_first.index), lead=verdicts.chance - verdicts.rank1
    ).sort_values(["order", "lead"], kind="stable")
    return ranked.drop_duplicates("anonymizer").drop(columns=["order", "lead"])


def best_inferences(attributes: pd.DataFrame) -> pd.DataFrame:
    """For each attribute and domain the best attack, of those that beat guessing if any does."""
    sign = attributes.measure.map({"mean_error": -1, "balanced_accuracy": 1})
    ranked = attributes.assign(
        merit=sign * attributes.value,
        place=attributes.groupby(["attribute", "anonymizer"], sort=False).ngroup(),
    ).sort_values(["place", "inferred", "merit"], ascending=[True, False, False])
    return ranked.drop_duplicates("place")


def by_shared_scene(people: pd.DataFrame) -> pd.DataFrame:
    """Scenes that few people share are numbered within each person. Their own names would fill
    a figure, and may tell who is who."""
    scenes = people[["subject", "scene"]].drop_duplicates()
    is_rare = [not name for name in shared_scenes(list(scenes.subject), list(scenes.scene))]
    rare = scenes.loc[is_rare]
    names = [f"visit {number + 1}" for number in rare.groupby("subject").cumcount()]
    visits = dict(zip(rare.itertuples(index=False, name=None), names, strict=True))
    pairs = zip(people.subject, people.scene, strict=True)
    return people.assign(scene=[visits.get(pair, pair[1]) for pair in pairs])


def strongest(attacks: pd.DataFrame) -> pd.DataFrame:
    """In one test, the attack furthest above chance on the originals and on each anonymizer."""
    lead = (attacks.rank1 - attacks.chance).round(6)
    return attacks.loc[lead.groupby(attacks.anonymizer, sort=False).idxmax()]


def of_attacks(table: pd.DataFrame, attacks: pd.DataFrame) -> pd.DataFrame:
    return attacks[ATTACK].merge(table, on=ATTACK)


def last_checkpoint(accuracy: pd.DataFrame) -> pd.DataFrame:
    """Over all scenes, averaged over seeds."""
    last = accuracy.iteration == accuracy.groupby("recognizer").iteration.transform("max")
    keys = ["recognizer", "attack", "train_domain", "gallery_domain", "probe_domain", "paired_with"]
    groups = accuracy[last & (accuracy.scene == ALL)].groupby(keys, sort=False, as_index=False)
    return groups.agg(
        **{name: (name, "mean") for name in ("rank1", "chance", "permuted", "map")},
        **{name: (name, "first") for name in ("probes", "lost_probes", "note")},
    )


def cells_of(accuracy: pd.DataFrame, anonymizer: str, trimmed: bool) -> pd.DataFrame:
    """The rows that compare one anonymizer with the originals."""
    own = (
        (accuracy.probe_domain == anonymizer)
        | (accuracy.attack == CONTROL)
        | ((accuracy.attack == TRANSFER) & (accuracy.train_domain == anonymizer))
    )
    return accuracy[own & (accuracy.paired_with == (anonymizer if trimmed else ""))]


def best_views(views: pd.DataFrame) -> pd.DataFrame:
    """For each probe domain, all pairs of views of the attack with the best cross-view mean."""
    keys = ["probe_domain", "recognizer", "attack", "paired_with"]
    views = views[
        (views.attack != TRANSFER) & ((views.probe_domain != ORIGINAL) | (views.paired_with == ""))
    ]
    means = views.groupby([*keys, "probe_view", "gallery_view"], sort=False, as_index=False)[
        ["rank1", "chance"]
    ].mean()
    across = means[(means.probe_view == ALL) & (means.gallery_view == "other")]
    best = across.loc[across.groupby("probe_domain", sort=False).rank1.idxmax()]
    cells = means.drop(across.index)
    return best[keys].assign(cross_view=best.rank1).merge(cells, on=keys)


def coverage_totals(coverage: pd.DataFrame) -> pd.DataFrame:
    counted = coverage.assign(
        clips=1,
        unmeasured=coverage.exposed_frames.isna(),
        original_lost=(coverage.original_used_frames == 0) | (coverage.original_silhouettes == 0),
        anonymized_lost=(coverage.anonymized_used_frames == 0)
        | (coverage.anonymized_silhouettes == 0),
    )
    groups = counted.groupby("anonymizer", sort=False)
    totals = groups.sum(numeric_only=True, min_count=1)
    return totals.assign(
        longest_exposure=groups.longest_exposure.max(),
        original_share=totals.original_pose_frames / totals.frames,
        anonymized_share=totals.anonymized_pose_frames / totals.anonymized_frames,
    ).reset_index()


def coverage_notes(coverage: pd.DataFrame) -> pd.DataFrame:
    """How many clips of each anonymizer have each note. It names no clip, and so no person."""
    notes = coverage.assign(note=coverage.note.str.split("; ")).explode("note")
    counts = notes[notes.note != ""].groupby(["anonymizer", "note"], sort=False).size()
    return counts.reset_index(name="clips")
