import numpy as np
import pytest

from gaitprivacy.clips import Clip
from gaitprivacy.evaluate.scores import score
from gaitprivacy.study import splits
from gaitprivacy.tables import write_table

GALLERY = [Clip(subject, "a", "1", "") for subject in "1234"]
PROBES = [Clip(subject, scene, "1", "") for scene in "bc" for subject in "1234"]
TEST = splits.TestClips(GALLERY, PROBES, "nearest")


def embedded(clips):
    """Everyone lies at their own number, except in scene c, where all look like person 1."""
    return {clip: np.array([[1.0 if clip.scene == "c" else float(clip.subject)]]) for clip in clips}


def by_scene(gallery, probes):
    return {row["scene"]: row for row in score(TEST, embedded(gallery), embedded(probes))}


def test_accuracy_per_scene_with_its_null_control():
    rows = by_scene(GALLERY, PROBES)
    assert {scene: row["rank1"] for scene, row in rows.items()} == {"all": 0.625, "b": 1, "c": 0.25}
    assert (rows["all"]["chance"], rows["all"]["probes"], rows["all"]["lost_probes"]) == (
        0.25,
        8,
        0,
    )
    assert rows["b"]["permuted"] == pytest.approx(0.25, abs=0.03)


def test_lost_clips_are_counted_and_never_scored_as_misses():
    rows = by_scene(GALLERY[:3], PROBES[1:4])
    assert (rows["b"]["rank1"], rows["b"]["probes"], rows["b"]["lost_probes"]) == (1, 2, 2)
    assert rows["b"]["chance"] == pytest.approx(1 / 3)
    assert "rank1" not in rows["c"]


@pytest.mark.parametrize(
    ("gallery", "probes"), [(GALLERY, []), ([], PROBES), (GALLERY[:1], PROBES)]
)
def test_nothing_to_compare_gives_no_accuracy(gallery, probes):
    row = by_scene(gallery, probes)["all"]
    assert "rank1" not in row
    assert (row["probes"], row["lost_probes"]) == (0, 8)
    assert row["note"].startswith("not measured")


def test_ids_never_become_spreadsheet_formulas(tmp_path):
    write_table(tmp_path / "t.csv", "splits", [{"subject": "=1+1", "scene": "007"}])
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == ",,,'=1+1,007,"
