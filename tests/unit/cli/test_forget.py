"""What `forget` reaches, and when it may run."""

import os
from pathlib import Path

import pytest

from gaitprivacy.cli.forget import forget_subject
from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.workspace import at_work
from gaitprivacy.data.formats.poses import write_poses
from gaitprivacy.stages import ingest
from helpers.builders import person, poses_of
from helpers.workflow import run_study

pytestmark = pytest.mark.usefixtures("here")
STUDY = {"recordings": "walks.csv", "input": "poses", "anonymizers": {"j": {"method": "avatar"}}}


def write_sheet(**paths):
    for name in "abc":
        write_poses(Path(f"{name}.parquet"), poses_of(person(range(20))))
    rows = (f"{subject},s,1,{path}" for subject, path in paths.items())
    Path("walks.csv").write_text("\n".join(["subject,scene,sequence,path", *rows]))


def subjects_left():
    return sorted(path.parts[-3] for path in Path("results").rglob("*.parquet"))


@pytest.mark.parametrize("spelling", ["c", "./c", "{here}/c", "other/../c", "link", "hard"])
def test_other_peoples_clips_of_the_same_recording_go_too(here, spelling):
    write_sheet(
        a="a.parquet", b="b.parquet", c="c.parquet", d=f"{spelling.format(here=here)}.parquet"
    )
    Path("other").mkdir()
    Path("link.parquet").symlink_to("c.parquet")
    os.link("c.parquet", "hard.parquet")
    run_study(STUDY, until="anonymize")
    list(forget_subject("c"))
    assert subjects_left() == ["a", "a", "b", "b"]


def test_it_is_refused_while_a_stage_runs(monkeypatch):
    def forget_meanwhile(task, hardware):
        list(forget_subject("a"))

    write_sheet(a="a.parquet", b="b.parquet")
    monkeypatch.setattr(ingest, "run", forget_meanwhile)
    with pytest.raises(AuditError, match="A run is at work"):
        run_study(STUDY, until="ingest")


@pytest.mark.parametrize("subject", ["a", None])
@pytest.mark.parametrize("holds", [layout.Holds.CLIPS, layout.Holds.EVERYONE])
def test_a_new_kind_of_result_cannot_escape(monkeypatch, subject, holds):
    monkeypatch.setitem(layout.KINDS, "results/new", holds)
    for kind in ("new", "poses"):
        Path(f"results/{kind}/original/a/s").mkdir(parents=True)
    list(forget_subject(subject))
    assert not Path("results/new/original/a").exists()


def test_results_behind_a_link_to_another_disk_go_too():
    write_sheet(a="a.parquet", b="b.parquet")
    Path("disk").mkdir()
    Path(layout.POSES).mkdir(parents=True)
    Path(layout.POSES, "original").symlink_to(Path("disk").absolute())
    run_study(STUDY, until="ingest")
    assert list(Path("disk").rglob("*.parquet"))
    list(forget_subject(None))
    assert not Path("disk").exists()
    assert Path("a.parquet").exists()


def test_raw_frames_of_a_killed_job_go_but_not_what_they_link_to():
    write_sheet(a="a.parquet", b="b.parquet")
    run_study(STUDY, until="ingest")
    Path("models").mkdir()
    Path(layout.SCRATCH, "killed").mkdir(parents=True)
    Path(layout.SCRATCH, "killed/link").symlink_to(Path("models").absolute())
    list(forget_subject("a"))
    assert (Path(layout.SCRATCH).exists(), Path("models").exists()) == (False, True)


@pytest.mark.parametrize("subject", ["a", None])
def test_the_thumbnails_of_found_walks_go_too_but_not_the_sheet(subject):
    Path("found-walks/day").mkdir(parents=True)
    for name in ("name-walks.html", "walks.csv"):
        Path(name).touch()
    if subject:  # everyone can be forgotten before any study has run
        Path(layout.POSES, "original/a/s").mkdir(parents=True)
    list(forget_subject(subject))
    assert [path.name for path in Path().glob("*walks*")] == ["walks.csv"]


def test_a_refusal_deletes_nothing():
    Path(layout.TABLES).mkdir(parents=True)
    with at_work(), pytest.raises(AuditError, match="A run is at work"):
        list(forget_subject(None))
    assert Path(layout.TABLES).exists()
