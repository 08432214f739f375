"""The road of docs/guide.md."""

import csv
import shutil
from pathlib import Path

import pytest
import yaml
from pypdf import PdfReader

from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.formats.poses import read_poses
from gaitprivacy.study.load import load_study
from helpers.naming import name_walks
from helpers.uncut import command, crossing, example_pose, pointed_at, record
from helpers.workflow import gaitprivacy, run_study, table

pytestmark = pytest.mark.usefixtures("here")

PEOPLE = 4
DAYS = {"2026-03-02": "nm-01", "2026-03-03": "nm-02", "2026-03-04": "cl-01"}


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_uncut_recordings_become_a_summary():
    truth = {}
    for shift, (day, scene) in enumerate(DAYS.items()):
        # One sets off when the last is halfway, in another order each day.
        walks = [
            crossing((turn + shift) % PEOPLE, 0.5 + 1.7 * turn, scene) for turn in range(PEOPLE)
        ]
        truth[f"recordings/{day}.mp4"] = record(f"recordings/{day}.mp4", walks)

    assert "Camera views: 1. Scenes: 3." in command("init", ".", "--recordings", "recordings")
    # The models become those that need no download, and the rest as few as show a result.
    study = yaml.safe_load(Path("study.yaml").read_text())
    assert study["pose"]["imgsz"] == 640
    study |= {"pose": example_pose("."), "segmentation": {"method": "background"}}
    study["anonymizers"] = {"face": study["anonymizers"]["face"]}
    study["recognizers"] = {"linear": study["recognizers"]["linear"]}
    Path("study.yaml").write_text(yaml.safe_dump(study))

    assert "Walks: 12. Scenes: 3." in command("walks", "recordings", "--out", ".")
    with pytest.raises(AuditError, match="Unnamed rows: 12 of 12"):
        load_study([Path("study.yaml")])
    name_walks(
        Path("name-walks.html"), lambda row: f"p{pointed_at(row, truth[row['path']]).person}"
    )

    # A process for each of the first jobs would double the test's time. `run` makes the rest.
    run_study(study, until="tabulate")
    said = gaitprivacy("run", "study.yaml")
    assert said.index("of disk.") < said.index("Job stats")
    assert said.index("too small ever to be cleared") < said.index("Job stats")
    clips = load_study([Path("study.yaml")]).clips
    assert len({(clip.subject, clip.scene) for clip in clips}) == PEOPLE * len(DAYS)
    for clip in clips:
        poses = read_poses(layout.poses("original", clip))
        walks = truth[f"recordings/{clip.scene}.mp4"]
        _, first, walk = next(own for own in walks if f"p{own.person}" == clip.subject)
        true = walk.joints[poses.frame[poses.walker] + clip.first_frame - first]
        assert len(true) > 0.7 * len(walk.joints)
        assert abs(poses.joints[poses.walker, :, :2] - true).mean((1, 2)).max() < 10
        assert not poses.walker.all()  # others are in view
    (verdict,) = table(".", "verdicts")
    assert verdict["verdict"] != "not-identified"

    Path("delivered").mkdir()
    video = f"{min(DAYS)}.mp4"
    shutil.copy(f"recordings/{video}", "delivered")  # a supplier has forgotten to anonymize it
    check = f"recordings/{video}", f"delivered/{video}", "--out", "check", "--study", "study.yaml"
    command("verify", *check, status=3)
    assert int(rows_of("check/exposure.csv")[0]["exposed_frames"]) > 70

    page, pdf = Path(layout.SUMMARY_HTML).read_text(), PdfReader(layout.SUMMARY_PDF)
    printed = " ".join(own.extract_text() for own in pdf.pages)
    assert len(pdf.pages) <= 2
    for heading in ("In short", "Who stayed visible", "How recognizable", "What to do next"):
        assert heading in page
        assert heading in printed
    assert "4 people" in page
