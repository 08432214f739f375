"""What a run says of its time and disk."""

import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan.estimate import Footage, estimate, footage_of
from gaitprivacy.study.plan.plan import Plan
from helpers.builders import encode, numbered_frames, save_study
from helpers.workflow import tiny_study

pytestmark = pytest.mark.usefixtures("here")


def said(cores=1, gpu=False, **changes):
    cohort = tiny_study()["simulate"] | {"frames": 2000} | changes.pop("simulate", {})
    study = load_study([save_study(tiny_study(simulate=cohort, **changes))])
    return " ".join(estimate(footage_of(study), Plan(study).jobs, cores, gpu))


def minutes(**changes):
    number, unit = re.search(r"roughly \d+ to (\d+) (\w+)", said(**changes)).groups()
    return int(number) * {"minutes": 1, "hours": 60, "days": 1440}[unit]


def test_the_time_follows_the_work_and_the_cores():
    usual = minutes()
    assert minutes(simulate={"frames": 4000}) == pytest.approx(2 * usual, rel=0.3)
    assert minutes(pose={"weights": "yolo11m-pose.pt"}) > 10 * usual
    assert minutes(recognizers={"net": {"model": "gpgait++"}}) > 100 * usual
    assert usual / 64 < minutes(cores=64) < usual / 2  # a job waits for those before it


def test_what_is_not_timed_is_named():
    assert "leaves out" not in said()
    command = {"theirs": {"method": "command", "command": ["cp", "{input}", "{output}"]}}
    assert "leaves out the method command, the work on the GPU" in said(
        gpu=True, anonymizers=command
    )


def test_a_small_disk_is_warned_of(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e9))
    assert "too small" not in said()
    assert "only 1.0 GB are free" in said(simulate={"width": 1920, "height": 1080})


def test_recordings_are_measured_and_bad_ones_are_left_to_the_first_job():
    Path("1-a-1.mp4").write_text("no video")
    study = {
        "recordings": "{subject}-{scene}-{sequence}.mp4",
        "anonymizers": {"a": {"method": "none"}},
    }
    assert not footage_of(load_study([save_study(study)])).is_known
    encode("2-a-1.mp4", numbered_frames(30))
    assert footage_of(load_study([save_study(study)])) == Footage(64, 48, 30)
