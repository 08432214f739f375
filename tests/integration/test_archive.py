"""`gaitprivacy anonymize` on a folder. Its jobs run in this process."""

import json
import os
import shutil
import stat
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from gaitprivacy import api
from gaitprivacy.anonymizers.retarget.reading import read_description
from gaitprivacy.cli.main import app
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import sha256
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.data.video.reader import Video
from gaitprivacy.stages.archive import planning, running, worker
from helpers.archive import STUDY, record, red, walk
from helpers.builders import save_study


@pytest.fixture(autouse=True)
def steps(here, monkeypatch):
    """Those that have run."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(here / "cache"))
    save_study(STUDY)
    done = []

    def run_jobs(order, jobs, options):
        for number, job in enumerate(jobs):
            assert all(need < number for need in job.needs)
            worker.work(order, job, Hardware(), here / "progress")
            done.extend((step.stage, step.item.name, step.piece) for step in job.steps)
        return True

    monkeypatch.setattr(running, "_run_jobs", run_jobs)
    return done


def anonymize(method="mask-out", source="in", target="out", **options):
    return api.anonymize(source, target, method, study="study.yaml", **options)


def failing(kind, *arguments, **options):
    with pytest.raises(kind) as caught:
        anonymize(*arguments, **options)
    return caught.value.result


def tree(folder="out"):
    return {str(own.relative_to(folder)) for own in Path(folder).rglob("*") if own.is_file()}


def manifest():
    return json.loads(Path("out.evidence/manifest.json").read_bytes())


def frames(path):
    return np.array(list(Video(Source(path))))


def test_the_tree_is_kept_a_bad_file_is_listed_and_verify_accepts_the_release():
    odd = os.fsdecode(b"\xff.mp4")
    for name in ("hall 1/a.mp4", "hall 1/a.mov", "-{ü} $x.MOV", ".hidden/b.mp4", odd):
        record(f"in/{name}", walk(12))
    Path("in/stills").mkdir()
    for number, image in enumerate(frames("in/hall 1/a.mp4")):
        cv2.imwrite(f"in/stills/{number}.png", image)
    for name in ("bad.avi", "-{ü} $x.srt", "._a.mp4"):
        Path("in", name).write_text("Maria")

    done = failing(api.IncompleteError)
    assert tree() == {"hall 1/a.mp4", "hall 1/a.mov.mp4", "-{ü} $x.mp4", "stills.mp4", odd}
    assert (list(done.failed), done.left_out) == (["bad.avi"], ["-{ü} $x.srt"])
    assert "cannot be decoded" in manifest()["failed"]["bad.avi"]
    assert not manifest()["complete"]
    [row] = [own for own in manifest()["videos"] if own["recording"] == "hall 1/a.mov"]
    assert row["recording_sha256"] == sha256("in/hall 1/a.mov")
    assert row["sha256"] == {"hall 1/a.mov.mp4": sha256("out/hall 1/a.mov.mp4")}
    made_with = manifest()["made_with"][row["made_with"]]
    assert made_with["settings"]["anonymizer"]["method"] == "mask-out"
    assert made_with["versions"]["numpy"] == np.__version__
    assert stat.S_IMODE(Path("out.evidence").stat().st_mode) == 0o700
    assert not tree("out.evidence/work")
    found = api.verify("in", "out", "check", study="study.yaml")
    assert (found.passed, len(found.videos)) == (True, 5)


def test_only_what_has_changed_is_made_again(monkeypatch, steps):
    for name in "abc":
        record(f"in/{name}.mp4", walk(8))
    assert len(anonymize(check=False).made) == 3
    steps.clear()
    Path("in").rename("moved")
    assert anonymize(source="moved").verification.passed
    assert {stage for stage, *_ in steps} == {"check", "publish"}
    shutil.copytree("moved", "in", copy_function=shutil.copy)
    steps.clear()
    assert (anonymize().skipped, steps) == (["a.mp4", "b.mp4", "c.mp4"], [])

    record("in/a.mp4", walk(9))
    os.utime("in/a.mp4", (0, 0))
    Path("out/b.mp4").write_text("damaged")
    assert anonymize(check=False).made == ["a.mp4", "b.mp4"]
    assert len(frames("out/a.mp4")) == 9
    assert len(anonymize("blur", check=False).made) == 3
    assert len(anonymize("blur", check=False, force=True).made) == 3
    of = planning.Recipe.of
    monkeypatch.setattr(planning.Recipe, "of", lambda *a, **k: replace(of(*a, **k), key="new"))
    assert len(anonymize("blur", check=False).made) == 3


def test_a_video_that_failed_its_check_fails_each_run_until_that_is_dismissed(steps):
    record("in/a.mp4", walk(10))
    found = failing(api.ExposureError, "none").verification
    assert found.exposed_frames == 10
    steps.clear()
    assert failing(api.ExposureError, "none", check=False).verification.exposed_frames == 10
    Path("in/a.mp4").rename("in/a.mov.txt")
    record("in/b.mp4", [None] * 5)
    Path("out/notes.txt").write_text("Maria")
    arguments = ["anonymize", "in", "out", "--method", "none", "--study", "study.yaml"]
    assert CliRunner().invoke(app, arguments).exit_code == 3
    assert [own["status"] for own in manifest()["videos"]] == ["exposed", "unjudged"]
    assert (manifest()["passed"], manifest()["strays"]) == (False, ["notes.txt"])

    Path("out/notes.txt").unlink()
    ids = [own["id"] for row in manifest()["videos"] for own in row["findings"]]
    Path("out.evidence/dismissed.csv").write_text("".join(f"{own},a statue\n" for own in ids))
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert {name for _, name, _ in steps} == {"b.mp4"}


def test_an_outdated_video_does_not_pass_for_the_one_that_failed():
    record("in/a.mp4", walk(8))
    anonymize()
    Path("in/a.mp4").write_text("cut short")
    done = failing(api.ExposureError)
    assert (list(done.failed), manifest()["strays"]) == (["a.mp4"], ["a.mp4"])


def test_nothing_of_the_users_is_overwritten():
    record("in/day/a.mp4", walk(8))
    record("other/day/a.mp4", walk(9))
    Path("empty").mkdir()
    for source, target, message in (
        ("in", "in", "would hold the recordings"),
        ("in/day", "in", "would hold the recordings"),
        ("in", "in/day", "among the recordings"),
        ("in", "out.mp4", "must be a folder"),
        ("empty", "out", "holds no video"),
    ):
        with pytest.raises(AuditError, match=message):
            anonymize("none", source, target, force=True)
    for target in ("in/release", "in/release", "out"):
        done = anonymize("none", target=target, check=False)
        assert done.made + done.skipped == ["day/a.mp4"]
    done = failing(api.IncompleteError, "none", "other", check=False)
    assert "--force" in done.failed["day/a.mp4"]
    assert len(frames("out/day/a.mp4")) == 8
    Path("other/link.mp4").symlink_to("../out/day/a.mp4")
    done = failing(api.IncompleteError, "none", "other", check=False, force=True)
    assert "never overwritten" in done.failed["day/a.mp4"]


def test_pieces_keep_every_frame_and_time_and_whoever_the_detector_has_lost(steps):
    """They stand unseen from long before the second seam until long after it."""
    times = np.cumsum(np.random.default_rng(0).choice([0.04, 0.08, 0.4], 303, p=[0.6, 0.35, 0.05]))
    places = [*walk(20, 50, 80), *[80] * 283]
    record("in/a.mp4", places, blind=range(60, 303), times=times - times[0])
    anonymize(job_frames=150, check=False)
    assert ("cover", "a.mp4", 2) in steps
    np.testing.assert_allclose(Video(Source("out/a.mp4")).times, times - times[0], atol=1e-4)
    assert not any(red(image).any() for image in frames("out/a.mp4"))


def test_a_finding_in_a_later_piece_has_its_true_time_and_a_quiet_piece_has_none():
    record("in/a.mp4", [*[None] * 150, *walk(10, 60, 80)])
    [entry] = failing(api.ExposureError, "none", job_frames=150).verification.findings
    assert entry.finding.frames == list(range(150, 160))
    assert entry.span.start == pytest.approx(10)


def test_a_figure_does_not_jump_at_a_seam():
    """Each chunk displaces it anew, and fades from the one before."""
    record("in/a.mp4", [*[None] * 70, *walk(25, 70, 82), *[None] * 65])
    save_study(
        STUDY | {"anonymizers": {"far": {"method": "jitter", "kind": "offset", "amount": 0.2}}}
    )
    anonymize("far", job_frames=150, check=False)
    before, seam = (abs(np.diff(frames("out/a.mp4")[78:81].astype(int), axis=0)) > 40).sum(
        (1, 2, 3)
    )
    assert 0 < seam < 2 * before


def test_a_route_goes_on_through_a_seam():
    record("in/a.mp4", [*[None] * 50, *walk(60), *[None] * 50])
    assert anonymize("retarget", job_frames=150).verification.passed
    anonymize("retarget", "in/a.mp4", "whole.mp4", check=False)
    [split], [whole] = map(read_description, map(Path, ("out/a.parquet", "whole.parquet")))
    assert len(split.visits) == 1
    np.testing.assert_allclose(split.visits[0].times, whole.visits[0].times, atol=0.1)
    np.testing.assert_allclose(split.visits[0].places, whole.visits[0].places)
    assert api.verify("in", "out", "check", study="study.yaml").passed


def test_a_camera_is_told_by_its_picture_and_shares_its_scene_and_floor():
    record("in/monday/a.mp4", walk(15))
    record("in/monday/other.mp4", walk(15), camera=1)
    record("in/tuesday/a.mp4", [80] * 15)  # alone, it never shows what is behind them
    done = anonymize("retarget", check=False)
    assert sorted(done.cameras.values()) == [
        ["monday/a.mp4", "tuesday/a.mp4"],
        ["monday/other.mp4"],
    ]
    record("in/wednesday.mp4", walk(15, 30, 90))
    assert anonymize("retarget", check=False).made == ["wednesday.mp4"]
    first, other, still, later = (own["scenes"] for own in manifest()["videos"])
    assert first == still == later != other
    assert len({read_description(own)[0].floor for own in Path("out").rglob("[aw]*.parquet")}) == 1

    done = anonymize("retarget", check=False, cameras="{camera}/*")
    assert done.cameras["monday of 160×96"] == ["monday/a.mp4", "monday/other.mp4"]
    assert "2 different scenes" in done.notes[0]
    assert len({own["scenes"][0] for own in manifest()["videos"][:2]}) == 2


def test_a_dry_run_tells_what_is_due_and_writes_nothing(steps):
    record("in/a.mp4", walk(10))
    done = anonymize(dry_run=True)
    assert (done.made, steps, list(Path().glob("*out*"))) == (["a.mp4"], [], [])
    assert "The 10 frames that are due" in done.notes[0]
    assert anonymize(dry_run=True, check=False).estimate.seconds < done.estimate.seconds
    anonymize(check=False)
    assert anonymize(dry_run=True, check=False).estimate == (0, 0, 0, 0)
