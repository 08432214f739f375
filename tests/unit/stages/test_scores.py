"""From embeddings to accuracy rows, and on to the evidence for a verdict."""

import numpy as np
import pytest

from gaitprivacy.core.attacks import control
from gaitprivacy.core.clips import Clip
from gaitprivacy.stages.evaluate.scores import Comparison
from gaitprivacy.stages.judge import measures
from gaitprivacy.stages.judge.evidence import Cohort, Result, fuse, votes_of
from gaitprivacy.stages.judge.rule import decide
from gaitprivacy.stages.tabulate.stage import pool_folds
from gaitprivacy.study import splits
from gaitprivacy.study.settings.recognizers import PathAttack


def clips(people, scenes, sequences="1", path=None):
    return [
        Clip(str(subject), scene, sequence, path or f"{subject}{scene}", view=sequence)
        for scene in scenes
        for subject in people
        for sequence in sequences
    ]


GALLERY, PROBES = clips("1234", "a"), clips("1234", "bc")
TEST = splits.TestClips(GALLERY, PROBES, "nearest")


def embedded(clips):
    """Everyone lies at their own number, except in scene c, where all look like person 1."""
    return {clip: np.array([[1.0 if clip.scene == "c" else float(clip.subject)]]) for clip in clips}


def compare(gallery=GALLERY, probes=PROBES, test=TEST):
    return Comparison(test, PathAttack(), embedded(gallery), embedded(probes))


def by_scene(gallery, probes):
    return {row["scene"]: row for row in compare(gallery, probes).accuracy()}


def result(comparison, centred=False):
    distances = comparison.to_people(centred)[None]
    return Result(control(), "x", centred, Cohort([comparison.test]), distances)


def test_accuracy_per_scene_with_its_null_control():
    rows = by_scene(GALLERY, PROBES)
    assert {scene: row["rank1"] for scene, row in rows.items()} == {"all": 0.625, "b": 1, "c": 0.25}
    assert [rows["all"][name] for name in ("chance", "probes", "lost_probes")] == [0.25, 8, 0]
    assert rows["b"]["permuted"] == pytest.approx(0.25, abs=0.03)


def test_lost_clips_are_counted_and_never_scored_as_misses():
    rows = by_scene(GALLERY[:3], PROBES[1:4])
    assert (rows["b"]["rank1"], rows["b"]["probes"], rows["b"]["lost_probes"]) == (1, 2, 2)
    assert rows["b"]["chance"] == pytest.approx(1 / 3)
    assert "rank1" not in rows["c"]
    found = measures.summary(result(compare(GALLERY[:3], PROBES[1:4])))
    assert (found["rank1"], found["blocks"], found["lost_probes"]) == (1, 2, 6)


@pytest.mark.parametrize(
    ("gallery", "probes"), [(GALLERY, []), ([], PROBES), (GALLERY[:1], PROBES)]
)
def test_nothing_to_compare_gives_no_accuracy(gallery, probes):
    row = by_scene(gallery, probes)["all"]
    assert "rank1" not in row
    assert (row["probes"], row["lost_probes"]) == (0, 8)
    assert row["note"].startswith("not measured")


def test_ranks_and_people():
    found = result(compare())
    assert [row["accuracy"] for row in measures.ranks(found)] == [5 / 8, 6 / 8, 7 / 8, 1]
    assert measures.summary(found)["person_map"] == pytest.approx((5 + 1 / 2 + 1 / 3 + 1 / 4) / 8)
    rows = {(row["subject"], row["scene"]): row for row in measures.people(found)}
    assert (rows["2", "b"]["rank1"], rows["2", "c"]["rank1"], rows["1", "c"]["named"]) == (
        1,
        0,
        5 / 8,
    )


def test_verification_measures():
    impostors = np.arange(200) + 0.5
    assert measures.verification(np.array([-2.0, -1]), impostors) == (0, 1)
    assert measures.verification(np.arange(200.0), impostors)[0] == pytest.approx(0.5, abs=0.01)
    errors, accepted = measures.verification(np.array([0, 1, 30, 100.0]), impostors)
    assert (errors, accepted) == (0.25, 0.5)


def test_a_block_counts_once_however_many_walks_it_has():
    probes = clips("1234", "b") + clips("1234", "c", "123")
    found = result(compare(probes=probes, test=splits.TestClips(GALLERY, probes, "nearest")))
    assert (measures.summary(found)["rank1"], votes_of([found]).rank1[0, 0]) == pytest.approx(
        (0.625, 0.625)
    )


def test_scenes_cut_from_one_video_are_one_block():
    one_video = clips("1234", "bc", path="day.mp4")
    assert len(Cohort([splits.TestClips(GALLERY, one_video, "nearest")]).blocks) == 4
    assert len(Cohort([TEST]).blocks) == 8


def test_views_follow_the_cross_view_protocol():
    gallery, probes = clips("12", "a", "xy"), clips("12", "b", "xy")
    side = embedded(gallery)
    side[gallery[1]], side[gallery[3]] = side[gallery[3]], side[gallery[1]]  # swapped in view y
    rows = Comparison(
        splits.TestClips(gallery, probes, "nearest"), PathAttack(), side, embedded(probes)
    ).views()
    found = {(row["probe_view"], row["gallery_view"]): row["rank1"] for row in rows}
    assert found == {
        ("x", "x"): 1,
        ("y", "x"): 1,
        ("x", "y"): 0,
        ("y", "y"): 0,
        ("all", "other"): 0.5,
    }


def test_centring_sees_through_a_constant_shift_of_all_probes():
    test = splits.TestClips(clips(range(50), "a"), clips(range(50), "bcd"), "nearest")
    for seed in range(20):
        random = np.random.default_rng(seed)
        people, shift = random.normal(size=(50, 16, 1)), 1000 * random.normal(size=(16, 1))
        gallery, probes = (
            {c: people[int(c.subject)] + random.normal(0, 0.5, (16, 1)) + moved for c in side}
            for side, moved in ((test.gallery, 0), (test.probes, shift))
        )
        both = [result(Comparison(test, PathAttack(), gallery, probes), c) for c in (False, True)]
        assert measures.summary(both[0])["rank1"] < 0.08
        assert decide(votes_of(both), None, 0.1, []).name == "identifiable"


def test_fusion_joins_what_each_recognizer_knows_whatever_its_scale():
    people = np.arange(4)
    halves, parity = (np.not_equal.outer(key, key)[None] * 1.0 for key in (people // 2, people % 2))
    assert list(fuse([1000 * halves, parity], [1, 1]).argmin(2)[0]) == [0, 1, 2, 3]


def test_folds_are_pooled_by_probes():
    first = {"scene": "all", "fold": 1, "rank1": 1.0, "probes": 1, "lost_probes": 0, "note": ""}
    rows = [
        first,
        first | {"fold": 2, "rank1": 0.0, "probes": 3},
        {"scene": "all", "fold": 3, "probes": 0, "lost_probes": 5, "note": "lost"},
    ]
    assert pool_folds(rows) == [
        {
            "scene": "all",
            "rank1": 0.25,
            "probes": 4,
            "lost_probes": 5,
            "note": "in some folds, lost",
        }
    ]
