"""`gaitprivacy anonymize`."""

import os
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pyarrow.parquet as pq
import pytest

from gaitprivacy import api
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.source import Source
from gaitprivacy.data.formats.masks import read_masks
from gaitprivacy.data.video.reader import Video
from gaitprivacy.vision import chunks as chunks
from helpers.builders import numbered_frames
from helpers.workflow import run_study, tiny_study

CLIP = "01/nm-01/090"
STAMPS = [0, 1, 2, 5, 6, 7, 11, 12]


@pytest.fixture(autouse=True)
def _private_cache(here, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


def anonymize(source, target, method, study=None, force=False):
    return api.anonymize(source, target, method, study=study, force=force, check=False)


@pytest.fixture
def phone_video():
    """With sound, a place, and dropped frames."""
    with av.open("phone.mp4", "w") as container:
        container.metadata.update(title="Maria at work", location="+48.1+011.5/")
        video, sound = (
            container.add_stream("libx264", rate=25),
            container.add_stream("aac", rate=8000),
        )
        video.cctx.height, video.cctx.width = 48, 64
        for stamp, image in zip(STAMPS, numbered_frames(len(STAMPS)), strict=True):
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            container.mux(video.encode(frame))
        noise = av.AudioFrame.from_ndarray(np.ones((1, 4096), np.float32), "fltp", "mono")
        noise.sample_rate = 8000
        container.mux([*video.encode(), *sound.encode(noise), *sound.encode()])
    return Path("phone.mp4")


@pytest.mark.parametrize("name", ["out.mp4", "out.MKV", "out.mov"])
def test_the_output_keeps_frames_and_times_and_nothing_else(phone_video, name):
    assert anonymize(phone_video, name, "none")["frames"] == len(STAMPS)
    with av.open(name) as container:
        assert [stream.type for stream in container.streams] == ["video"]
        assert not {"title", "location"} & {tag.lower() for tag in container.metadata}
    with av.open(phone_video) as container:
        assert {"title", "location"} <= container.metadata.keys()
    assert b"Maria" in phone_video.read_bytes()
    assert b"Maria" not in Path(name).read_bytes()
    np.testing.assert_allclose(Video(Source(name)).times, np.array(STAMPS) / 25)


def test_no_file_is_overwritten_unasked_and_the_input_never(phone_video):
    before = phone_video.read_bytes()
    Path("link.mp4").symlink_to(phone_video)
    for target in (phone_video, "link.mp4"):
        with pytest.raises(AuditError, match="never overwritten"):
            anonymize(phone_video, target, "none", force=True)
    anonymize(phone_video, "out.mp4", "none")
    with pytest.raises(AuditError, match="--force"):
        anonymize("out.mp4", phone_video, "none")
    assert phone_video.read_bytes() == before


@pytest.mark.parametrize(
    ("method", "message"),
    [("blurr", "Did you mean 'blur'"), ("mask-generator", "first learns from a study")],
)
def test_a_method_that_cannot_run_says_why(phone_video, method, message):
    with pytest.raises(AuditError, match=message):
        anonymize(phone_video, "out.mp4", method)


def test_a_simulated_study_anonymizes_its_own_videos_and_no_other(phone_video):
    study = tiny_study(anonymizers={"white": {"method": "mask-out", "grey": 255}})
    run_study(study, until="simulate")
    with pytest.raises(AuditError, match="only simulated walkers"):
        anonymize(phone_video, "out.mp4", "mask-out", "study.yaml")
    shutil.copy(f"results/recordings/{CLIP}.mp4", "walk.mp4")
    assert api.anonymize("walk.mp4", "out.mp4", "mask-out", study="study.yaml").verification
    masks = read_masks(f"results/truth/masks/{CLIP}.parquet")
    for image, mask in zip(Video(Source("out.mp4")), masks, strict=True):
        left, top, right, bottom = mask.box
        assert image[top:bottom, left:right][mask.pixels() > 0].min() > 220


def test_retarget_writes_its_description_beside_the_video_and_its_scene_as_evidence():
    run_study(tiny_study(), until="simulate")
    shutil.copy(f"results/recordings/{CLIP}.mp4", "walk.mp4")
    Path("out.parquet").write_text("the user's own")
    with pytest.raises(AuditError, match=r"out\.parquet exists already"):
        anonymize("walk.mp4", "out.mp4", "retarget", "study.yaml")
    done = api.anonymize("walk.mp4", "out.mp4", "retarget", study="study.yaml", force=True)
    assert done.verification.passed
    assert set(pq.read_table("out.parquet")["action"].to_pylist()) == {"walk"}
    assert Path("out.mp4.evidence/scenes/0.jpg").exists()


@pytest.mark.parametrize("spelling", ["release/out.mp4", "shortcut/../release/out.mp4", "link.mp4"])
def test_a_second_run_to_the_same_output_is_refused(phone_video, spelling):
    Path("release").mkdir()
    Path("shortcut").symlink_to("release")
    Path("link.mp4").symlink_to("release/out.mp4")
    os.mkfifo("held.yaml")  # the first run waits for its study, past its check of the output
    command = [sys.executable, "-m", "gaitprivacy", "anonymize", phone_video, "--method", "none"]
    command.append("--no-check")
    with subprocess.Popen([*command, "release/out.mp4", "--study", "held.yaml"]) as first:
        with Path("held.yaml").open("w") as study:
            second = subprocess.run([*command, spelling, "--force"], capture_output=True, text=True)
            study.write("device: cpu")
        assert first.wait() == 0
    assert second.returncode == 1
    assert "Another run is writing" in second.stderr
    assert [path.name for path in Path("release").iterdir()] == ["out.mp4"]
    assert len(Video(Source("release/out.mp4"))) == len(STAMPS)


def test_what_a_killed_run_left_is_no_obstacle_and_a_failure_leaves_nothing(phone_video):
    for name in (".out.mp4.lock", ".out.mp4.part"):
        Path(name).write_text("stale")
    anonymize(phone_video, "out.mp4", "none")
    with pytest.raises(AuditError):
        anonymize(phone_video, "other.mp4", "blurr")
    assert not list(Path().glob(".*"))
