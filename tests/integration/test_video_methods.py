"""The methods that learn or have weights, through the stages of an audit on video."""

from dataclasses import replace
from pathlib import Path

import pytest

from gaitprivacy.core.source import Source
from gaitprivacy.data.video.reader import Video
from gaitprivacy.stages.one_video import anonymize_video
from gaitprivacy.study.weights import published
from helpers.builders import placeholder_study
from helpers.wired_weights import DESIGN, NARROW, write_weights
from helpers.workflow import run_study, snakemake, table, tiny_study

pytestmark = pytest.mark.usefixtures("here")
COHORT = {"people": 4, "scenes": ["nm-01", "nm-02"], "headings": [90], "frames": 8}


def test_gaitprotector_and_the_mask_generator_go_through_a_whole_audit(
    monkeypatch, tmp_path_factory
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    surrogate = {"model": "gaitset", "size": "small", "iterations": 2, "batch_walks": 2}
    anonymizers = {
        "protector": {"method": "gaitprotector", "surrogates": [surrogate], "iterations": 2},
        "figure": {"method": "mask-generator", "iterations": 3, "width": 2},
    }
    recognizers = {"linear": {"model": "linear"}, "gei": {"model": "gei"}}
    run_study(tiny_study(simulate=COHORT, anonymizers=anonymizers, recognizers=recognizers))
    assert {row["exposed_frames"] for row in table(".", "coverage")} == {"0"}
    assert all(int(row["frames"]) for row in table(".", "displacement", anonymizer="protector"))
    assert {row["recognizer"] for row in table(".", "impersonation")} == set(recognizers)
    page = Path("results/report.html").read_text()
    for fact in ("drawn back into the video", "not DeepPrivacy2", "AGPL-3.0"):
        assert fact in page
    clip = Path("results/recordings/03/nm-01/090.mp4")
    anonymize_video(clip, Path("out.mp4"), "figure", Path("study.yaml"), False, None, False)
    assert len(Video(Source("out.mp4"))) == 8


def test_deepprivacy2_that_finds_nobody_fails_closed_unless_told_otherwise():
    Path("weights").mkdir()
    write_weights(Path("weights"), NARROW, replace(NARROW, groups=1), DESIGN)
    method = {"method": "deepprivacy2", "weights": "weights", "window": True}
    method["generator"] = f"weights/{published.GENERATOR}"
    anonymizers = {"closed": method, "open": method | {"fail_closed": False}}
    cohort = COHORT | {"people": 1, "scenes": ["nm-01"], "individuality": 0}
    study = tiny_study(simulate=cohort, anonymizers=anonymizers, recognizers={}, splits={})
    run_study(study, until="tabulate")
    counts = [(row["exposed_frames"], row["erased_frames"]) for row in table(".", "coverage")]
    assert counts == [("0", "8"), ("8", "")]


def test_without_weights_no_job_starts(site, here, monkeypatch):
    monkeypatch.setenv("GAITPRIVACY_MIRROR", site)
    placeholder_study(anonymizers={"dp2": {"method": "deepprivacy2"}})
    output = snakemake(here, check=False)
    for name in (published.MASK_RCNN, published.CSE_RCNN, published.GENERATOR):
        assert f"save it as resources/weights/{name}" in output
    assert {path.suffix for path in Path("results").rglob("*") if path.is_file()} <= {".lock"}
    assert not Path("logs").exists()
