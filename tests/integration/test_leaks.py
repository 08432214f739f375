"""A whole audit of poses, with scenes named for each person, seeds and attributes."""

from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gaitprivacy.data.formats.poses import read_poses, write_poses
from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan.plan import Plan
from gaitprivacy.study.plan.selection import Selection
from helpers.builders import person, poses_of
from helpers.workflow import run_study, table

PEOPLE, DAYS = 12, 3
ATTRIBUTE = "<i>tall</i>"
SCENES = [[f"p{number}-day{day}" for number in range(PEOPLE)] for day in range(DAYS)]
VENDOR = {"method": "precomputed", "path": "vendor/{subject}/{scene}/{sequence}.parquet"}
STUDY = {
    "input": "poses",
    "recordings": "walks.csv",
    "recognizers": {"linear": {"model": "linear"}},
    "splits": {"cv": {"folds": 2, "gallery": SCENES[0], "probe": SCENES[1] + SCENES[2]}},
}


def write_walk(path, poses):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_poses(Path(path), poses)


def write_cohort():
    """People differ in height and build. The vendor draws one figure, but in the true boxes."""
    random, rows = np.random.default_rng(0), [f"subject,scene,sequence,path,{ATTRIBUTE},height"]
    for number in range(PEOPLE):
        height, build = 78 + 4 * number, random.normal(0, 3, (17, 3)) * [1, 1, 0]
        for day in range(DAYS):
            true, other = (poses_of(person(range(12), height=h), frames=12) for h in (height, 100))
            clip, noise = f"p{number}/p{number}-day{day}/1", random.normal(0, 0.3, (2, 12, 17, 3))
            noise[..., 2] = 0
            write_walk(f"{clip}.parquet", replace(true, joints=true.joints + build + noise[0]))
            write_walk(f"vendor/{clip}.parquet", replace(true, joints=other.joints + noise[1]))
            rows.append(f"{clip.replace('/', ',')},{clip}.parquet,secret {height > 100},{height}")
    Path("walks.csv").write_text("\n".join(rows))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaks")
    study = STUDY | {
        "attributes": [ATTRIBUTE, "height"],
        "anonymizers": {"vendor": VENDOR, "noise": {"method": "jitter", "seeds": [0, 1]}},
    }
    with chdir(folder):
        write_cohort()
        run_study(study)
    return folder


def test_seeds_give_one_verdict_though_nobody_shares_a_scene(folder):
    assert [row["anonymizer"] for row in table(folder, "verdicts")] == ["vendor", "noise"]
    (row,) = table(folder, "verdicts", anonymizer="noise")
    assert (row["verdict"], row["seeds"], row["blocks"]) == ("identifiable", "2", "24")
    recognizer, attack, *centred = row["attack"].split(", ")
    own = {"recognizer": recognizer, "attack": attack, "centred": str(bool(centred))}
    seeds = [table(folder, "attacks", anonymizer=n, **own)[0] for n in ("noise", "noise-seed-1")]
    assert float(row["rank1"]) == pytest.approx(np.mean([float(own["rank1"]) for own in seeds]))
    assert table(folder, "pooling", anonymizer="noise", walks="2")[0]["people"] == "12"


def test_seeds_share_their_jobs(folder):
    with chdir(folder):
        plan = Plan(load_study([Path("study.yaml")]))
    wanted = Selection(plan).named_targets()["anonymizer_noise-seed-1"]()
    assert [(job.stage, job.name, len(job.parts)) for job in wanted] == [
        ("pair", "noise", 2),
        ("contact", "noise", 2),
    ]
    assert [len(need.parts) for need in wanted[0].needs if need.stage == "anonymize"] == [2]


def test_centring_does_not_erase_people_who_have_scenes_of_their_own(folder):
    (row,) = table(folder, "attacks", anonymizer="original", recognizer="linear", centred="True")
    assert float(row["rank1"]) > 0.5


@pytest.mark.parametrize("pairing", ["all-frames", "common-run"])
def test_someone_who_is_left_as_they_were_is_noticed(here, pairing):
    """The attacks miss p3 on the originals too. The vendor gives every other clip one walk, and
    moves p3's probes by a pixel, so that no frame counts as exposed."""
    write_cohort()
    write_walk("p3/p3-day0/1.parquet", poses_of(person(range(12), height=140), frames=12))
    write_walk("stranger.parquet", poses_of(person(range(12), height=101), frames=12))
    for path in Path("vendor").rglob("*.parquet"):
        is_left = path.parent.name in ("p3-day1", "p3-day2")
        poses = read_poses(path.relative_to("vendor") if is_left else "stranger.parquet")
        write_poses(path, replace(poses, joints=np.add(poses.joints, [1, 0, 0])))
    changes = {"anonymizers": {"vendor": VENDOR}, "attacks": ["naive"], "pairing": pairing}
    run_study(STUDY | changes, until="tabulate")
    (row,) = table(here, "verdicts")
    assert "of 1 of 12 people look just as they did before" in row["reason"]


def test_attributes_that_only_the_boxes_tell(folder):
    rows = table(folder, "attributes", anonymizer="vendor", attack="retrained")
    assert [row["inferred"] for row in rows] == ["True"] * 4


def test_the_report_says_how_bad_and_keeps_the_sheet_to_itself(folder):
    page = (folder / "results/report.html").read_text()
    first = page[: page.index("</section>")]
    assert all(text in first for text in ("lower bound", "the leak is", "&lt;i&gt;tall"))
    assert "secret" not in page + (folder / "results/tables/attributes.csv").read_text()
    assert "-day" not in (folder / "results/figures/tests/cv/pooled/people.csv").read_text()
