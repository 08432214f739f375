"""Whole audits of a cohort that is large enough to be cleared, with one thing broken in each.

The perfect anonymizer shows one and the same stand-in's walk for everyone in a scene. It is
cleared, so each of the other tests can fail. Walks drawn at random would be called identifiable
one time in twenty; that rate has tests of its own, on distances.
"""

import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.formats.exposure import read_exposure
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.simulate.walk import simulate_walk
from gaitprivacy.stages.runner import run_job
from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan.plan import Plan
from gaitprivacy.study.settings.cohort import Cohort
from gaitprivacy.vision.solid import NEUTRAL
from gaitprivacy.vision.yolo.detector import PoseDetector
from helpers.builders import encode, save_study
from helpers.workflow import TINY_NETWORK, empty_figures, shared_engines, table

FRAMES, FPS = 12, 20
SCENES = ["nm-01", "nm-02", "cl-01", "ch-01"]
COHORT = {"people": 24, "scenes": SCENES, "headings": [90], "frames": FRAMES, "fps": FPS}
# For the faults that touch every clip. These tests ask for the doubt by its words.
FEW = COHORT | {"people": 4}
STUDY = {
    "simulate": COHORT,
    # Without windows, which follow the original, equal clips give equal poses.
    "pose": {"weights": "example", "imgsz": 320, "window": False},
    "segmentation": {"method": "background"},
    "recognizers": {"linear": {"model": "linear"}},
    "splits": {"cv": {"folds": 2, "gallery": SCENES[:1], "probe": SCENES[1:]}},
}


def videos(name):
    return {name: {"method": "precomputed", "path": name + "/{subject}/{scene}/{sequence}.mp4"}}


def run(stages=None, **changes):
    jobs = Plan(load_study([save_study(STUDY | changes)])).jobs
    with shared_engines("."):
        for job in jobs:
            if job.stage in stages if stages else job.stage not in ("report", "contact"):
                run_job(job, Hardware())


def verdict(name, **changes):
    run(**{"anonymizers": videos(name)} | changes)
    (row,) = table(".", "verdicts")
    return row["verdict"], row["reason"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sabotage")
    with chdir(folder):
        run(["simulate"])
        for scene in SCENES:
            walk = simulate_walk(Cohort(**COHORT, individuality=0), COHORT["people"], scene, 90)
            images = (image for image, _ in replace(walk, look=NEUTRAL).frames())
            write_video(Path(f"{scene}.mp4"), images, np.arange(FRAMES) / FPS)
        shutil.copytree(
            "results/recordings",
            "perfect",
            ignore=shutil.ignore_patterns(".*"),
            copy_function=lambda clip, to: shutil.copyfile(f"{Path(clip).parent.name}.mp4", to),
        )
        encode("black.mp4", np.zeros((FRAMES, 180, 320, 3), np.uint8), fps=FPS)
    return folder


@pytest.fixture(autouse=True)
def _inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.fixture(scope="module")
def reviewed(folder):
    """The setting of a user who has dismissed the perfect release's false alarms of exposure.

    Its figure is drawn as the originals are, so now and then its legs or head lie on theirs.
    """
    with chdir(folder):
        run(["check", "poses", "detect", "search", "expose"], anonymizers=videos("perfect"))
        files = Path("results/exposure/perfect").rglob("*.json")
        findings = [finding for file in files for finding in read_exposure(file).findings]
        lines = [f"{finding.id},the stand-in\n" for finding in findings]
        Path("dismissed.csv").write_text("".join(["finding,reason\n", *lines]))
    flagged = sum(len(finding.frames) for finding in findings)
    assert flagged <= 0.003 * COHORT["people"] * len(SCENES) * FRAMES
    return {"dismissed": "dismissed.csv"}


@pytest.fixture
def spoil():
    """Replaces clips of the perfect release for one test, so that only those are measured again."""
    spoiled = []

    def replace_clips(clips, replacement):
        for clip in clips:
            spoiled.append(clip.rename(clip.with_suffix(".kept")))
            shutil.copyfile(replacement(clip.relative_to("perfect")), clip)

    yield replace_clips
    for kept in spoiled:
        kept.replace(kept.with_suffix(".mp4"))


def perfect_clips(subject="*"):
    return sorted(Path("perfect").glob(f"{subject}/*/*.mp4"))


def test_a_perfect_anonymizer_is_cleared(reviewed):
    assert verdict("perfect", **reviewed) == ("not-identified", "")
    assert float(table(".", "verdicts")[0]["control"]) > 0.5


def test_attacks_left_out(reviewed):
    assert verdict("perfect", attacks=["naive", "informed"], **reviewed) == (
        "inconclusive",
        "These attacks were not made: retrained, linking.",
    )


def test_one_clip_left_as_it_was(reviewed, spoil):
    spoil(perfect_clips()[:1], lambda clip: "results/recordings" / clip)
    name, reason = verdict("perfect", **reviewed)
    assert name == "inconclusive"
    assert "The original person still shows in 12 frames." in reason


def test_one_person_lost_within_the_allowance(reviewed, spoil):
    spoil(perfect_clips("07"), lambda _: "black.mp4")
    name, reason = verdict("perfect", **reviewed)
    assert name == "inconclusive"
    assert reason == (
        "1 of 24 people could not be attacked, because all their probes or all their gallery "
        "clips were lost."
    )


def test_shuffled_joints(monkeypatch):
    run(["poses"], simulate=FEW)  # the originals' stay whole
    detect, order = PoseDetector.__call__, np.random.default_rng(0).permutation(17)

    def garble(detector, *arguments):
        found = detect(detector, *arguments)
        return replace(found, joints=found.joints[:, order])

    monkeypatch.setattr(PoseDetector, "__call__", garble)
    Path("garbled").symlink_to("perfect")
    name, reason = verdict("garbled", simulate=FEW)
    assert name == "inconclusive"
    assert "no human shape" in reason


def test_an_untrained_network():
    network = TINY_NETWORK | {"iterations": 20, "checkpoint_every": 20, "learning_rate": 1e-12}
    name, reason = verdict("perfect", simulate=FEW, recognizers={"net": network})
    assert name == "inconclusive"
    assert "net hardly learned" in reason


def test_a_non_finite_loss():
    network = TINY_NETWORK | {"learning_rate": 1e30}
    with pytest.raises(AuditError, match="not finite"):
        verdict("perfect", simulate=FEW, recognizers={"net": network})


def test_half_the_clips_missing(spoil):
    spoil(perfect_clips("0[13]"), lambda _: "black.mp4")
    name, reason = verdict("perfect", simulate=FEW)
    assert name == "inconclusive"
    assert "6 of 12 probe clips gave no usable poses" in reason
    perfect_clips()[0].unlink()
    with pytest.raises(AuditError, match="No such file"):
        verdict("perfect", simulate=FEW)


def test_black_frames(spoil):
    spoil(perfect_clips("0[1-4]"), lambda _: "black.mp4")
    name, reason = verdict("perfect", simulate=FEW)
    assert name == "inconclusive"
    assert "12 of 12 probe clips gave no usable poses" in reason


@pytest.mark.parametrize("individuality", [0, 1])
def test_anonymized_recordings_alone_are_never_cleared(here, individuality):
    cohort = COHORT | {"people": 6, "individuality": individuality}
    name, reason = verdict("delivered", simulate=cohort, anonymizers={}, originals=False)
    # By design, one cohort in twenty that has no signal is called identifiable.
    assert name == "identifiable" or (not individuality and "Without original recordings" in reason)
    with empty_figures():
        run(["contact", "report"], simulate=cohort, originals=False)
    assert name in Path("results/report.html").read_text()
