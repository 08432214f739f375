"""Audits with the manual's plug-ins, with faulty recognizers, and with stored embeddings."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.installation import EXAMPLE_POSE_MODEL
from gaitprivacy.data.formats.poses import read_poses, write_poses
from gaitprivacy.stages.one_video import anonymize_video
from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan.plan import Plan
from gaitprivacy.vision.yolo.network import load_network
from helpers.builders import person, poses_of, save_study, split
from helpers.workflow import run_study, snakemake, table, tiny_study

pytestmark = pytest.mark.usefixtures("here")
MANUAL = Path(__file__).parents[2] / "docs/plugins.md"


def test_the_manuals_package_is_installed_and_audited(monkeypatch):
    files = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL))
    Path("source/my_lab").mkdir(parents=True)
    for name, text in files.items():
        assert len(text.splitlines()) < 30
        Path("source", name).write_text(text)
    offline = "--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"
    install = sys.executable, "-m", "pip", "install", *offline, "--no-cache-dir"
    subprocess.run([*install, "--target", "installed", "./source"], check=True)
    monkeypatch.syspath_prepend(Path("installed").absolute())
    network = load_network(EXAMPLE_POSE_MODEL, "Pose")
    torch.save({"model": network, "train_args": {"task": "pose"}}, "pose.pt")

    study = tiny_study(**yaml.safe_load(files["study.yaml"]))
    study["simulate"] |= {"headings": [90], "frames": 8}
    run_study(study)

    names = ["tinted", "smooth", "thick-3", "thick-5"]
    assert [row["anonymizer"] for row in table(".", "verdicts")] == names
    attacks = {row["attack"] for row in table(".", "attacks", recognizer="limbs")}
    assert attacks == {"control", "naive", "informed", "retrained", "linking"}
    assert [row["value"] for row in table(".", "doses", sweep="thick")] == ["3.0", "5.0"]
    assert read_poses(next(Path("results/poses").rglob("*.parquet"))).extractor == "brightened"
    report = Path("results/report.html").read_text("utf-8")
    assert all(name in report for name in (*names, "limbs", "brightened", "pose.pt"))

    clip = next(Path("results/recordings").rglob("*.mp4"))
    counts = anonymize_video(clip, Path("out.mp4"), "tint", Path("study.yaml"), False, None, False)
    assert counts["frames"] == 8


PEOPLE = [f"{number:02d}" for number in range(1, 9)]
STORED = {"model": "embeddings", "path": "vectors/{domain}/{subject}/{scene}.npy"}


def pose_study(recognizer, **changes):
    for index, (subject, scene) in enumerate((p, s) for p in PEOPLE for s in "abc"):
        if not (path := Path(f"poses/{subject}/{scene}/1.parquet")).exists():
            path.parent.mkdir(parents=True)
            walk = person(range(12), height=100 + 9 * int(subject), step=3 + index / 9, feet=300)
            write_poses(path, poses_of(walk, frames=12))
    return {
        "input": "poses",
        "recordings": "poses/{subject}/{scene}/{sequence}.parquet",
        "anonymizers": {"noisy": {"method": "jitter"}},
        "recognizers": {"theirs": recognizer},
        "splits": {"open": split(PEOPLE[:2], PEOPLE[2:], ["a"], ["b", "c"])},
    } | changes


def store(domain, vector):
    for subject in PEOPLE[2:]:
        Path(f"vectors/{domain}/{subject}").mkdir(parents=True, exist_ok=True)
        for scene in "abc":
            np.save(f"vectors/{domain}/{subject}/{scene}.npy", vector(int(subject)))


def rank1s():
    rows = table(".", "accuracy", recognizer="theirs", scene="all")
    return {row["attack"]: float(row["rank1"]) for row in rows}


@pytest.mark.parametrize("pairing", ["all-frames", "common-run"])
def test_stored_embeddings_are_scored_and_scored_anew(pairing):
    study = pose_study(STORED, pairing=pairing)
    run_study(study, until="anonymize")
    assert len(list(Path("results/poses/noisy").rglob("*.parquet"))) == 24
    store("original", lambda subject: np.eye(9)[subject])
    store("noisy", lambda subject: np.eye(9, dtype=np.float16)[[subject]])
    run_study(study, until="report" if pairing == "common-run" else "tabulate")
    assert rank1s() == {"control": 1, "naive": 1, "informed": 1}
    assert table(".", "verdicts")[0]["verdict"] == "identifiable"

    store("noisy", lambda subject: np.eye(9)[11 - subject])
    run_study(study, until="tabulate")
    assert rank1s() == {"control": 1, "naive": 0, "informed": 1}


def test_vectors_of_an_earlier_release_are_refused():
    run_study(pose_study(STORED), until="anonymize")
    for domain in ("original", "noisy"):
        store(domain, lambda subject: np.eye(9)[subject])
    run_study(pose_study(STORED), until="evaluate")
    weaker = pose_study(STORED, anonymizers={"noisy": {"method": "jitter", "amount": 0.001}})
    with pytest.raises(AuditError, match=r"(?s)18 of 36 files.*noisy/03/a.npy is older than its"):
        run_study(weaker, until="evaluate")
    store("noisy", lambda subject: np.eye(9)[subject])
    run_study(weaker, until="evaluate")


SHIFT = """
from dataclasses import replace
from gaitprivacy.plugins import PoseAnonymizer

class Shift(PoseAnonymizer):
    code = "shift:move"

def move(settings, track, random, setup):
    return replace(track, joints=track.joints + [7, 0, 0])
"""


def test_snakemake_makes_the_clips_first_with_a_module_in_its_directory(here):
    Path("shift.py").write_text(SHIFT)
    save_study(pose_study(STORED, anonymizers={"moved": {"method": "shift:Shift"}}))
    snakemake(here, "all_anonymize", cwd=here.parent)
    before, after = (read_poses(f"results/poses/{d}/01/a/1.parquet") for d in ("original", "moved"))
    np.testing.assert_allclose(after.joints[..., 0], before.joints[..., 0] + 7, atol=1e-3)


def test_all_bad_embeddings_are_listed():
    run_study(study := pose_study(STORED), until="anonymize")
    store("original", lambda subject: np.eye(9)[subject])
    store("noisy", lambda subject: np.ones(9))
    with pytest.raises(AuditError, match="same vector for every clip of noisy"):
        run_study(study)
    Path("vectors/noisy/03/a.npy").unlink()
    Path("vectors/noisy/04/a.npy").write_text("1,2,3")
    np.save("vectors/noisy/05/a.npy", np.full(9, np.nan))
    np.save("vectors/noisy/06/a.npy", np.ones(8))
    np.save("vectors/noisy/07/a.npy", {"a": 1})
    with pytest.raises(AuditError, match=r"5 of 36 files.*all_anonymize") as caught:
        run_study(study)
    assert sorted(re.findall(r"noisy/(\d+)/a.npy", str(caught.value))) == PEOPLE[2:7]
    with pytest.raises(AuditError, match="for both original/01/a/1 and noisy/01/a/1"):
        run_study(pose_study(STORED | {"path": "{subject}/{scene}.npy"}))


def test_attacks_with_a_ready_made_network_are_planned_under_common_run():
    Path("net.pt").touch()
    network = {"model": "gpgait++", "checkpoint": "net.pt", "iterations": 0, "recipe": "casia-b"}
    jobs = Plan(load_study([save_study(pose_study(network, pairing="common-run"))])).jobs
    own = [job for job in jobs if job.stage == "evaluate" and job.name.startswith("theirs")]
    kinds = {attack.kind for job in own for attack in job.task.attacks}
    assert kinds == {"control", "naive", "informed"}


FAULTY = """
import numpy as np
from gaitprivacy.plugins import Model, Outcome, Recognizer

class Faulty(Recognizer):
    code = "faulty:FaultyModel"
    fault: str

class FaultyModel(Model):
    def train(self, data, hardware):
        open(data.checkpoint() + ".npy" * (self.settings.fault == "unsaved"), "w").close()
        return None if self.settings.fault == "silent" else Outcome()

    def embedder(self, walks, hardware):
        good = np.array([np.ptp(walk.joints[0, :, :2], axis=0) for walk in walks])
        return lambda checkpoint: {
            "short": good[1:],
            "flat": good[:, 0],
            "infinite": good * np.inf,
            "constant": good * 0,
            "reversed": good[::-1],
            "sorted": np.sort(good, axis=0),
            "random": np.random.default_rng().random(good.shape),
        }[self.settings.fault]
"""


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("unsaved", "did not write"),
        ("silent", "must return an `Outcome"),
        ("short", r"\(17, 2\) for 18 walks"),
        ("flat", r"\[walks, width\]"),
        ("infinite", "non-finite"),
        ("constant", "the same embedding"),
        ("reversed", "another order"),
        ("sorted", "another order"),
        ("random", "at random"),
    ],
)
def test_a_faulty_recognizer_stops_the_run(fault, message, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("faulty.py").write_text(FAULTY)
    with pytest.raises(AuditError, match=f"faulty:Faulty.*{message}"):
        run_study(pose_study({"model": "faulty:Faulty", "fault": fault}), until="evaluate")
