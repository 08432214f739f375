from pathlib import Path

import pytest

from gaitprivacy.core.errors import AuditError
from gaitprivacy.study.folders import list_recordings, named_cameras, output_names


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def test_recordings_are_told_from_all_that_lies_among_them(here):
    make("10.MTS", "2.mp4", "2.srt", "._2.mp4", "@eaDir/2.mp4", "run.bag", "shots/1.jpg")
    make("ros/metadata.yaml", "ros/0.db3", "ros/1.db3", *(f"frames/{n}.png" for n in range(5)))
    make("out/2.mp4", "out.evidence/work/0.mp4")
    Path("frames/loop").symlink_to(here)
    assert list_recordings(here) == (
        ["2.mp4", "10.MTS", "frames", "ros", "run.bag"],
        ["2.srt", "shots/1.jpg"],
        {},
    )
    assert list_recordings(here / "ros").recordings == ["."]
    make("frames/day/1.mp4")
    assert list_recordings(here / "frames")[:2] == (["day/1.mp4"], [f"{n}.png" for n in range(5)])


def test_no_two_recordings_get_one_name(here):
    make("a.mp4", "a.mov", "A.avi", "b.x.mkv", "c.db3.zstd", "d/1.png", "d.mp4")
    names = ["a.mov", "a.mp4", "A.avi", "b.x.mkv", "c.db3.zstd", "d", "d.mp4"]
    assert output_names(here, names) == {
        **{"a.mp4": "a.mp4", "a.mov": "a.mov.mp4", "A.avi": "A.avi.mp4"},
        **{"b.x.mkv": "b.x.mp4", "c.db3.zstd": "c.mp4", "d.mp4": "d.mp4"},
    }


def test_a_pattern_names_cameras():
    names = ["may/gate (1)_08_00.mp4", "may/hall_09.mp4", "other.mp4"]
    assert list(named_cameras(names, "*/{camera}_*").values()) == ["gate (1)", "hall"]
    for pattern, message in (("*.mp4", "needs {camera}"), ("june/{camera}", "fits no")):
        with pytest.raises(AuditError, match=message):
            named_cameras(names, pattern)
