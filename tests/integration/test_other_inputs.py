"""Whole studies on a user's own poses and silhouettes."""

import json
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from safetensors.numpy import load_file

from gaitprivacy.cli.export import export_study
from gaitprivacy.cli.forget import forget_subject
from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.formats.poses import read_poses, write_poses
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.recognizers.classifiers import linear
from gaitprivacy.simulate.walk import simulate_walk
from gaitprivacy.stages.simulate import film, true_poses
from gaitprivacy.study.load import load_study
from gaitprivacy.study.settings.cohort import Cohort
from helpers.builders import save_study, split
from helpers.workflow import run_study, table

PEOPLE = [f"{number:02d}" for number in range(1, 13)]
SCENES = {"nm-01": "free", "nm-02": "free", "ob-02": "loaded"}
SPLITS = {"open": split(PEOPLE[:4], PEOPLE[4:], ["nm-01"], ["nm-02", "ob-02"])}
TINY = {"model": "gaitset", "size": "small", "iterations": 2, "batch_walks": 2, "frames": 4}
POSES = {
    "input": "poses",
    "recordings": "poses/{subject}/{scene}/{label}-{sequence}.parquet",
    "anonymizers": {
        "none": {"method": "none"},
        "retarget": {"method": "retarget"},
        "offset": {"method": "jitter", "kind": "offset", "sweep": {"amount": [0.002, 0.3]}},
    },
    "recognizers": {"linear": {"model": "linear"}},
    "splits": SPLITS,
}
PGD = {"method": "contour-pgd", "surrogates": [TINY], "iterations": 2, "targets": "gallery"}
SILHOUETTES = {
    "input": "silhouettes",
    "recordings": "masks/{subject}/{scene}/{label}-{sequence}",
    "anonymizers": {"none": {"method": "none"}, "pgd": PGD, "other": PGD | {"obfuscation": 0}},
    "recognizers": {"gei": {"model": "gei"}, "set": TINY},
    "splits": SPLITS,
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, cohort = tmp_path_factory.mktemp("data"), Cohort(frames=32)
    for number, subject in enumerate(PEOPLE):
        for scene, label in SCENES.items():
            walk, masks, name = simulate_walk(cohort, number, scene, 90), [], f"{subject}/{scene}"
            for kind in (f"poses/{name}", f"masks/{name}/{label}-1"):
                (folder / kind).mkdir(parents=True)
            for frame, image in enumerate(film(walk, masks)):
                mask, (left, top, right, bottom) = 0 * image[..., 0], masks[frame].box
                mask[top:bottom, left:right] = masks[frame].pixels()
                cv2.imwrite(f"{folder}/masks/{name}/{label}-1/{frame}.png", mask)
            poses = true_poses(walk, masks, VideoInfo(320, 180, np.arange(32) / 30))
            write_poses(folder / f"poses/{name}/{label}-1.parquet", poses)
    return folder


def audit(data, folder, study):
    for kind in ("poses", "masks"):
        (folder / kind).symlink_to(data / kind)
    with chdir(folder):
        run_study(study, renders=study is SILHOUETTES)  # it has figures that no other has
    return folder


@pytest.fixture(scope="module")
def poses(data, tmp_path_factory):
    return audit(data, tmp_path_factory.mktemp("poses"), POSES)


@pytest.fixture(scope="module")
def silhouettes(data, tmp_path_factory):
    return audit(data, tmp_path_factory.mktemp("silhouettes"), SILHOUETTES)


def utility(folder, name):
    return {
        r["measure"]: float(r["anonymized"] or "nan")
        for r in table(folder, "utility", anonymizer=name)
    }


def test_unchanged_data_are_exposed_identifiable_and_as_useful_as_before(poses, silhouettes):
    for folder in (poses, silhouettes):
        assert table(folder, "verdicts", anonymizer="none")[0]["verdict"] == "identifiable"
        assert {row["exposed_frames"] for row in table(folder, "coverage", anonymizer="none")} == {
            "32"
        }
        for row in table(folder, "utility", anonymizer="none"):
            assert row["anonymized"] == row["original"] or float(
                row["anonymized"]
            ) == pytest.approx(float(row["original"]), abs=1e-4)
        assert utility(folder, "none")["label_accuracy"] > 0.9


def test_retarget_is_inconclusive_on_few_people_and_keeps_their_places(poses):
    assert table(poses, "verdicts", anonymizer="retarget")[0]["verdict"] == "inconclusive"
    measures = utility(poses, "retarget")
    assert measures["person_found"] == 1
    assert 0 < measures["position_error"] < min(measures["position_error_p95"], 0.2)
    assert (measures["everyone_found"], measures["invented"]) == (1, 0)
    assert measures["floor_error"] < 0.35
    assert measures["heading_error"] < 10


def test_a_sweep_gives_a_curve_and_a_threshold(poses):
    weak, strong = table(poses, "doses", sweep="offset")
    assert (weak["anonymizer"], weak["verdict"]) == ("offset-0.002", "identifiable")
    assert float(strong["displacement"]) == pytest.approx(0.3, rel=0.2)
    (threshold,) = table(poses, "thresholds")
    assert float(threshold["low"]) >= float(weak["displacement"])
    assert "offset</strong>" in (poses / "results/report.html").read_text()


def test_comparisons_share_their_surrogates_who_know_no_tested_person(silhouettes):
    (record,) = silhouettes.glob("results/fitted/*/fitted.json")
    assert record.read_text() == '{"subjects": ["01", "02", "03", "04"]}'


def test_impersonation_is_scored_and_white_boxes_are_marked(silhouettes):
    rows = table(silhouettes, "impersonation", anonymizer="pgd")
    assert {row["recognizer"]: row["black_box"] for row in rows} == {"gei": "False", "set": "False"}
    for row in rows:
        (control,) = table(
            silhouettes, "accuracy", attack="control", recognizer=row["recognizer"], scene="all"
        )
        assert float(row["rank1_before"]) == pytest.approx(float(control["rank1"]))
        assert float(row["rank1_after"]) + float(row["success"]) <= 1
    shares = table(silhouettes, "rank_shifts", anonymizer="pgd", recognizer="gei", whose="target")
    assert sum(float(row["share"]) for row in shares) == pytest.approx(2)  # before, and after
    for name in ("pgd/rank-shifts", "pgd/map", "doses"):
        assert (silhouettes / f"results/figures/tests/open/unseen/{name}.pdf").exists()
    assert 0.5 < utility(silhouettes, "pgd")["silhouette_iou"] < 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"recognizers": {"set": TINY}}, "every recognizer has the architecture of a surrogate"),
        ({"recognizers": {"a": {"model": "linear"}}}, "this model sees poses"),
        ({"anonymizers": {"a": {"method": "blur"}}}, "this method takes video"),
        ({"anonymizers": {"a": PGD | {"fit": {"subjects": PEOPLE[:5]}}}}, "05 is tested as unseen"),
        ({"splits": {"a": {"folds": 2, "gallery": "nm-01", "probe": "nm-02"}}}, "in no test"),
        ({"anonymizers": {"a": PGD | {"sweep": {"step": "x"}}}}, "one setting and its numbers"),
        ({"anonymizers": {"a": PGD | {"sweep": {"sed": [1]}}}}, "Did you mean 'seed'"),
    ],
)
def test_a_study_that_would_mislead_is_refused(data, here, changes, message):
    Path("masks").symlink_to(data / "masks")
    with pytest.raises(AuditError, match=message):
        load_study([save_study(SILHOUETTES | changes)])


def test_silhouettes_that_are_cropped_on_one_side_only_are_refused(silhouettes, here):
    with chdir(silhouettes):
        export_study(Path("study.yaml"), here / "tree")
    cropped = "tree/silhouettes/original/{subject}/{scene}/{sequence}/{sequence}.pkl"
    study = SILHOUETTES | {
        "anonymizers": {"vendor": {"method": "precomputed", "path": cropped}},
        "recognizers": {"gei": {"model": "gei"}},
    }
    Path("masks").symlink_to(silhouettes / "masks")
    with pytest.raises(AuditError, match="only one is cropped to the walker"):
        run_study(study, until="ingest")
    run_study(study | {"recordings": cropped.replace("{sequence}.pkl", "1.pkl")}, until="tabulate")
    naive, control = (
        table(here, "accuracy", attack=attack, recognizer="gei", scene="all")[0]["map"]
        for attack in ("naive", "control")
    )
    assert naive == control


@pytest.mark.parametrize("kind", ["poses", "silhouettes"])
def test_an_export_is_a_toolbox_tree_that_gives_the_same_accuracy(request, here, kind):
    folder = request.getfixturevalue(kind)
    with chdir(folder):
        export_study(Path("study.yaml"), here / "tree")
    lists = {"partition": "tree/partitions/open/unseen-1.json", "gallery": "nm-01"}
    study = {"poses": POSES, "silhouettes": SILHOUETTES}[kind] | {
        "recordings": f"tree/{kind}/original",
        "anonymizers": {},
        "splits": {"open": lists | {"probe": ["nm-02", "ob-02"]}},
    }
    run_study(study, until="tabulate")
    name = {"poses": "linear", "silhouettes": "set"}[kind]
    ours, theirs = (
        [row["map"] for row in table(place, "accuracy", attack="control", recognizer=name)]
        for place in (folder, here)
    )
    assert ours == theirs != []


def test_openpose_folders_with_unfound_joints_are_audited_like_whole_poses(poses, here):
    order = [0, 0, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3]
    random = np.random.default_rng(0)
    for file in (poses / "results/poses/original").rglob("*.parquet"):
        (folder := Path("tree", *file.with_suffix("").parts[-3:])).mkdir(parents=True)
        for frame, joints in enumerate(read_poses(file).joints[:, order]):
            joints[random.random(18) < 0.05] = 0
            people = [{"pose_keypoints_2d": joints.ravel().tolist()}]
            (folder / f"{frame:012d}_keypoints.json").write_text(json.dumps({"people": people}))
    study = {"recordings": "tree", "anonymizers": {"none": {"method": "none"}}}
    run_study(POSES | study, until="tabulate")
    for name, column in (("verdicts", "verdict"), ("coverage", "original_pose_frames")):
        ours, theirs = (table(place, name, anonymizer="none") for place in (poses, here))
        assert [row[column] for row in ours] == [row[column] for row in theirs] != []


def test_forgetting_someone_deletes_what_an_anonymizer_learned_from_them(silhouettes, here):
    shutil.copytree(silhouettes / "results", "results")
    list(forget_subject("01"))
    assert sorted(path.name for path in Path("results/silhouettes").iterdir()) == [
        "none",
        "original",
    ]
    assert not list(Path("results/fitted").iterdir())


def halve_the_rate(scene):
    for file in (f for subject in PEOPLE[4:] for f in Path("poses", subject, scene).iterdir()):
        poses, rows = read_poses(file), np.r_[0:31:2, 31]
        kept = {n: getattr(poses, n)[rows] for n in ("track", "walker", "box", "score", "joints")}
        video = replace(poses.video, times=poses.video.times[rows])
        write_poses(file, replace(poses, frame=np.arange(len(rows)), video=video, **kept))


def test_a_classifier_gets_all_walks_at_the_rate_that_it_learned(data, here, monkeypatch):
    shutil.copytree(data / "poses", "poses")
    halve_the_rate("ob-02")
    steps, describe = [], linear.describe

    def watched(walks):
        steps.extend(np.median(np.diff(walk.times)) for walk in walks)
        return describe(walks)

    monkeypatch.setattr(linear, "describe", watched)
    run_study(POSES | {"anonymizers": {"none": {"method": "none"}}}, until="classify")
    assert len(steps) > len(PEOPLE) * len(SCENES)
    assert steps == pytest.approx([1 / 30] * len(steps))


def test_probes_at_another_frame_rate_keep_their_distances(data, here):
    """At half the rate, a network would see everyone walk twice as fast."""
    shutil.copytree(data / "poses", "poses")
    network = {"model": "gaittr", "size": "small", "iterations": 20, "frames": 8}
    study = POSES | {"anonymizers": {}, "recognizers": {"net": network}}

    def distances():
        run_study(study, until="evaluate")
        (file,) = Path("results/scores/net").rglob("*.safetensors")
        return load_file(file)["unseen/original/original/plain"]

    before = distances()
    halve_the_rate("nm-02")
    assert 0 < np.abs(distances() - before).mean() < 0.02 * before.mean()
