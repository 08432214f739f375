"""The accuracy rows of one test, in one cell, at one checkpoint."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from gaitprivacy.clips import Clip
from gaitprivacy.evaluate.protocols import Labels, Trials, run_trials
from gaitprivacy.matching import distances
from gaitprivacy.tables import Row

if TYPE_CHECKING:
    from gaitprivacy.study.splits import TestClips

ALL_SCENES = "all"
PERMUTATIONS = 1000

Embeddings = dict[Clip, np.ndarray]  # [width, parts], for the clips that have a walk


def score(test: TestClips, gallery_side: Embeddings, probe_side: Embeddings) -> list[Row]:
    """One row for all probes, and one for each scene.

    A probe without a walk, or whose person has none in the gallery, is lost, not wrong: counted
    as a miss, a failure to find poses would look like privacy.
    """
    gallery = [clip for clip in test.gallery if clip in gallery_side]
    people = {clip.subject for clip in gallery}
    probes = [clip for clip in test.probes if clip in probe_side and clip.subject in people]
    if len(people) < 2:
        return unmeasured(test, "fewer than two people have usable poses in the gallery")
    if not probes:
        return unmeasured(test, "no probe has usable poses")

    distance = distances(
        np.stack([probe_side[clip] for clip in probes]),
        np.stack([gallery_side[clip] for clip in gallery]),
    )
    probe_labels, gallery_labels = _labels(probes), _labels(gallery)
    trials = run_trials(test.protocol, distance, probe_labels, gallery_labels)
    values = _per_trial(trials, probe_labels, gallery_labels)
    scenes = np.array([clip.scene for clip in probes])[trials.probe]
    rows: list[Row] = []
    for row in unmeasured(test, "no probe could be compared with its person's gallery"):
        chosen = (scenes == row["scene"]) | (not rows)
        if scored := len(np.unique(trials.probe[chosen])):
            row |= {name: trials.mean(value, chosen) for name, value in values}
            lost = row["lost_probes"] - scored
            row |= {"probes": scored, "lost_probes": lost, "people": len(people), "note": ""}
        rows.append(row)
    return rows


def unmeasured(test: TestClips, reason: str) -> list[Row]:
    counts = [(ALL_SCENES, len(test.probes)), *Counter(clip.scene for clip in test.probes).items()]
    return [
        {"scene": scene, "probes": 0, "lost_probes": count, "note": f"not measured: {reason}"}
        for scene, count in counts
    ]


def _per_trial(trials: Trials, probes: Labels, gallery: Labels) -> list[tuple[str, np.ndarray]]:
    people, identities = np.unique(gallery.subject, return_inverse=True)
    truth = np.searchsorted(people, probes.subject[trials.probe])

    def hits(names: np.ndarray) -> np.ndarray:
        return names[identities][trials.nearest] == truth

    values = {
        "rank1": hits(np.arange(len(people))),
        "chance": trials.chance,
        # The null control: the same scoring, with the gallery's people renamed at random.
        "permuted": sum(map(hits, _permutations(len(people)))) / PERMUTATIONS,
        "map": trials.precision,
        "minp": trials.penalty,
    }
    return [(name, np.asarray(value)) for name, value in values.items() if value is not None]


def _permutations(count: int) -> Iterator[np.ndarray]:
    ordered = np.tile(np.arange(count), (PERMUTATIONS, 1))
    return iter(np.random.default_rng(0).permuted(ordered, axis=1))


def _labels(clips: list[Clip]) -> Labels:
    return Labels(np.array([c.subject for c in clips]), np.array([c.view for c in clips]))
