"""`gaitprivacy anonymize` on a folder, through Snakemake, when things go wrong."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gaitprivacy import api
from gaitprivacy.core.errors import AuditError
from helpers.archive import STUDY, record, walk
from helpers.builders import save_study

OUT = Path("o {u} 't'")


def test_a_killed_run_is_resumed_and_a_recording_that_kills_its_job_stops_no_other(
    here, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(here / "cache"))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(Path(__file__).parents[1]), *sys.path]))
    save_study(STUDY | {"anonymizers": {"same": {"method": "helpers.archive:Fragile"}}})
    for name, frames in (("a", 5), ("b", 6), ("c", 7)):
        record(f"in/{name}.mp4", walk(frames))
    command = [sys.executable, "-m", "gaitprivacy", "anonymize", "in", OUT, "--method", "same"]
    command += ["--study", "study.yaml", "--no-check", "--cores", "1"]

    Path("hang").touch()
    with subprocess.Popen(command, start_new_session=True) as first:
        try:
            while not Path("hanging").exists() and first.poll() is None:
                time.sleep(0.1)
            with pytest.raises(AuditError, match="Another run is writing"):
                api.anonymize("in", OUT, "same", study="study.yaml", check=False)
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    assert [own.name for own in OUT.iterdir()] == ["a.mp4"]

    Path("hang").unlink()
    with pytest.raises(api.IncompleteError, match=r"b\.mp4: Its job died") as caught:
        api.anonymize("in", OUT, "same", study="study.yaml", check=False, options=["--cores", "1"])
    assert (caught.value.result.skipped, caught.value.result.made) == (["a.mp4"], ["c.mp4"])
    assert sorted(own.name for own in OUT.iterdir()) == ["a.mp4", "c.mp4"]
