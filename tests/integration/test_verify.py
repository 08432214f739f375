"""`gaitprivacy verify`, and its page."""

import csv
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from gaitprivacy import api
from gaitprivacy.cli.main import app
from gaitprivacy.core.source import Source
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages import one_video
from gaitprivacy.stages.verify import videos
from gaitprivacy.stages.verify.spans import spans
from gaitprivacy.study.dismissals import read_dismissals
from gaitprivacy.vision.detectors import sightings
from helpers.browser import inspect
from helpers.builders import save_study
from helpers.workflow import tiny_study

ORIGINALS = Path("results/recordings")  # where a simulated study's models accept them
FRAMES = 16


@pytest.fixture(autouse=True)
def delivery(here, scene, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    save_study(tiny_study())
    covered = scene.anonymized(method="mask-out")[:FRAMES]
    leaky = covered.copy()
    leaky[6:9] = scene.images[6:9]
    for path, images in (
        (ORIGINALS / "good.mp4", scene.images[:FRAMES]),
        (ORIGINALS / "day/bad.mov", scene.images[:FRAMES]),
        (Path("release/good.mp4"), covered),
        (Path("release/day/bad.mp4"), leaky),
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_video(path, images, scene.video.times[:FRAMES])
    shutil.copy(ORIGINALS / "day/bad.mov", ORIGINALS / "bad.mp4")


def verify(original, delivered):
    arguments = ["verify", str(original), delivered, "--out", "check", "--study", "study.yaml"]
    status = CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code
    with Path("check/exposure.csv").open() as file:
        return status, {name: counts for name, *counts in list(csv.reader(file))[1:]}


def test_a_covered_video_passes():
    assert verify(ORIGINALS / "good.mp4", "release/good.mp4") == (0, {"good.mp4": ["16", *"000"]})


def test_everything_in_a_folder_is_accounted_for_and_can_be_reviewed_by_keyboard(here):
    Path("release/<b>.txt").write_text("Maria")
    shutil.copy(ORIGINALS / "good.mp4", "release/other.mp4")
    status, rows = verify(ORIGINALS, "release")
    assert status == 3
    assert rows == {
        "<b>.txt": ["1", "0", "1", "0"],
        "good.mp4": ["16", "0", "0", "0"],
        "other.mp4": ["16", "0", "16", "0"],
        "day/bad.mp4": ["16", "3", "0", "0"],
    }
    modes = {stat.S_IMODE(path.stat().st_mode) for path in Path("check").iterdir()}
    assert (modes, stat.S_IMODE(Path("check").stat().st_mode)) == ({0o600}, 0o700)

    script = """(() => {
      const press = key => {
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
        return findings.indexOf(document.activeElement.closest("article"));
      };
      const visited = [..."jjkkd"].map(press);
      document.execCommand("insertText", false, "a statue");
      return {
        visited: [...visited, press("j"), press("Enter")],
        titles: [...document.querySelectorAll("h3")].map(title => title.textContent),
        pictures: [...document.images].map(image => image.naturalHeight),
        fetched: performance.getEntriesByType("resource").length,
        lines: document.getElementById("lines").value,
        first: findings[0].id,
      };
    })()"""
    page = inspect(Path("check/review.html"), script, here)
    assert page["visited"] == [0, 1, 0, 0, 0, 0, 1]
    assert page["titles"][:2] == ["exposed day/bad.mp4, 0:00.20 to 0:00.30", "unjudged <b>.txt"]
    assert (page["pictures"], page["fetched"]) == ([170] * 6, 0)
    assert page["lines"] == f"{page['first']},a statue\n"


def test_a_dismissal_holds_for_that_finding_alone(scene):
    paths = ORIGINALS / "bad.mp4", "release/day/bad.mp4"
    found = api.verify(*paths, "check", study="study.yaml")
    assert (found.passed, bool(found), found.exposed_frames) == (False, False, 3)
    name = found.review.read_text().partition('<article tabindex="0" id="')[2][:12]
    Path("check/dismissed.csv").write_text(f"finding;reason\r\n{name};a statue\r\n", "utf-16")
    assert verify(*paths) == (0, {"bad.mp4": ["16", "0", "0", "3"]})
    assert "a statue" in found.review.read_text()
    shutil.copy(paths[0], paths[1])
    assert verify(*paths) == (3, {"bad.mp4": ["16", "16", "0", "0"]})


def anonymize(method, *options):
    arguments = [str(ORIGINALS / "good.mp4"), "out.mp4", "--method", method, *options]
    command = ["anonymize", *arguments, "--study", "study.yaml", "--force"]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def test_anonymize_checks_its_output_and_looks_at_each_video_once(monkeypatch):
    looked_at = []

    def noted(video, *rest):
        looked_at.append(video)
        return sightings(video, *rest)

    for module in (one_video, videos):
        monkeypatch.setattr(module, "sightings", noted)
    done = anonymize("mask-out")
    assert (done.exit_code, len(looked_at)) == (0, 2)
    assert "Frames: 16. Exposed: 0. Unjudged: 0." in done.stdout
    assert stat.S_IMODE(Path("out.mp4.evidence").stat().st_mode) == 0o700
    assert Path("out.mp4.evidence/exposure.csv").read_text().split()[1] == "out.mp4,16,0,0,0"


def test_a_redrawn_release_passes_but_not_with_its_evidence_nor_with_other_pictures(scene):
    assert anonymize("retarget", "--no-check").exit_code == 0
    Path("drawn").mkdir()
    for ending in ("mp4", "parquet", "mp4.evidence"):
        shutil.move(f"out.{ending}", f"drawn/good.{ending}")
    video = Video(Source("drawn/good.mp4"))
    frames = str(len(video))
    assert verify(ORIGINALS, "drawn")[1] == {
        "good.mp4": [frames, *"000"],
        "good.parquet": [*"1000"],
        "good.mp4.evidence": [*"1100"],
    }
    images = list(video)
    images[6:9] = scene.images[6:9]
    write_video(Path("drawn/good.mp4"), images, video.times)
    status, rows = verify(ORIGINALS / "good.mp4", "drawn/good.mp4")
    assert (status, rows) == (3, {"good.mp4": [frames, *"300"], "good.parquet": [*"1010"]})


def test_anonymize_fails_on_a_finding_and_keeps_the_video():
    done = anonymize("none")
    assert done.exit_code == 3
    assert "Exposed: out.mp4, 0:00.00 to 0:00.53: a person shows" in done.stdout
    with pytest.raises(api.ExposureError, match="16 exposed") as raised:
        api.anonymize(ORIGINALS / "good.mp4", "kept.mp4", "none", study="study.yaml")
    assert raised.value.result.verification.review.exists()
    assert Path("kept.mp4").exists()

    done = anonymize("none", "--no-check")
    assert (done.exit_code, list(Path("out.mp4.evidence").iterdir())) == (0, [])
    assert "It is not checked." in done.stdout


def test_the_anonymizers_own_doubts_are_printed_as_few_times(monkeypatch):
    def doubting(method, kind, footage):
        footage.doubts["fog"] = [0, 1, 2, 9, 10]
        return footage.video

    monkeypatch.setattr(one_video, "apply", doubting)
    assert "In doubt (fog): 0:00.00 to 0:00.37\n" in anonymize("none", "--no-check").stdout
    assert spans([0, 1, 5], np.arange(9.0)) == [(0, 2), (5, 6)]


def test_a_dismissal_needs_a_reason():
    Path("dismissed.csv").write_text("f0123456789a,\n")
    with pytest.raises(api.AuditError, match="line 1"):
        read_dismissals(Path("dismissed.csv"))


def test_a_check_that_cannot_run_leaves_no_earlier_result():
    Path("check").mkdir()
    Path("check/exposure.csv").touch()
    Path("empty").mkdir()
    with pytest.raises(api.AuditError, match="nothing to check"):
        api.verify(ORIGINALS, "empty", "check")
    assert not list(Path("check").iterdir())
    with pytest.raises(api.AuditError, match="outside release"):
        api.verify(ORIGINALS, "release", "release/check")
    with pytest.raises(api.AuditError, match="only simulated walkers"):
        api.verify("release", "release", "check", study="study.yaml")
