"""Kills, a full disk, damaged files, and what is done with personal data."""

import os
import random
import shutil
import signal
import stat
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from gaitprivacy.cli.forget import forget_subject
from gaitprivacy.core import layout
from gaitprivacy.core.cache import Entry
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.installation import SNAKEFILE
from gaitprivacy.core.workspace import alone
from gaitprivacy.data.formats.arrays import write_arrays
from gaitprivacy.study.weights.download import DOWNLOADED, set_aside_damaged
from helpers.builders import placeholder_study, save_study
from helpers.workflow import (
    TINY_NETWORK,
    gaitprivacy,
    run_study,
    shared_engines,
    snakemake,
    tiny_study,
)

STUDY = tiny_study(
    simulate=tiny_study()["simulate"] | {"headings": [90]},
    anonymizers={"retarget": {"method": "retarget"}},
    recognizers={"gei": {"model": "gei"}, "net": TINY_NETWORK},
    attacks=["retrained"],
)
WATCH = """
import os, sys
def watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith("study.yaml"):
        with open(os.environ["NETWORK_LOG"] + f".{os.getpid()}", "w") as log:
            log.write("read the study")
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        with open(os.environ["NETWORK_LOG"], "a") as log:
            print(event, arguments[1:] or arguments, file=log)
sys.addaudithook(watch)
open(os.environ["NETWORK_LOG"] + f".{os.getpid()}", "w").close()
"""


def tables(folder):
    return {path.name: path.read_bytes() for path in Path(folder, "results/tables").glob("*.csv")}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """An unbroken run, under a umask that shares everything, with every Python process watched."""
    folder, hooks = tmp_path_factory.mktemp("whole"), tmp_path_factory.mktemp("hooks")
    (hooks / "sitecustomize.py").write_text(WATCH)
    save_study(STUDY, folder / "study.yaml")
    watched = os.environ | {"PYTHONPATH": str(hooks), "NETWORK_LOG": str(folder / "network")}
    snakemake(folder, env=watched, umask=0)
    with shared_engines(folder):
        return folder


@pytest.fixture
def copy(whole, tmp_path, monkeypatch):
    shutil.copytree(whole, tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")
    return tmp_path / "copy"


def test_no_job_uses_the_network(whole):
    assert len(list(whole.glob("network.*"))) > 15  # the processes that were watched
    assert not (whole / "network").exists()


def test_results_are_for_their_owner_alone_unless_the_study_says_otherwise(whole, tmp_path):
    made = [path for name in ("results", "logs") for path in (whole / name).rglob("*")]
    assert len(made) > 200
    assert [path for path in made if path.stat().st_mode & 0o077] == []
    save_study(STUDY | {"private": False}, tmp_path / "study.yaml")
    snakemake(tmp_path, "all_simulate", umask=0o022)
    assert next(tmp_path.rglob("*.mp4")).stat().st_mode & stat.S_IROTH


def test_a_run_that_is_killed_again_and_again_ends_with_the_same_tables(whole, tmp_path):
    save_study(STUDY, tmp_path / "study.yaml")
    command = [sys.executable, "-m", "snakemake", "--cores=2", "--configfile=study.yaml"]
    moments, kills = random.Random(0), 0
    for _ in range(int(os.environ.get("GAITPRIVACY_KILLS", 4))):
        with subprocess.Popen(
            [*command, "-s", SNAKEFILE], cwd=tmp_path, stderr=subprocess.DEVNULL, process_group=0
        ) as run:
            time.sleep(moments.uniform(1, 7))
            assert run.poll() in (None, 0)
            if run.poll() is None:
                os.killpg(run.pid, signal.SIGKILL)
                kills += 1
    assert kills
    with shared_engines(tmp_path):
        snakemake(
            tmp_path, "all_tabulate" if "GAITPRIVACY_KILLS" in os.environ else "all_anonymize"
        )
    with chdir(tmp_path):  # four kills reach none of the later jobs, which would each import anew
        run_study(STUDY, until="tabulate")
    assert tables(tmp_path) == tables(whole) != {}


def test_a_full_disk_under_arrays_is_the_error_that_the_command_explains():
    with pytest.raises(OSError, match="No space"):
        write_arrays(Path("/dev/full"), {"a": np.zeros(3)})


def test_two_runs_cannot_share_a_folder(copy):
    Path("results/report.html").unlink()
    with alone("run", ""):
        assert "Another run is at work" in snakemake(copy, check=False)


def test_a_job_leaves_anothers_damaged_result_to_that_job(copy):
    video = Path("results/videos/retarget/03/nm-01/090.mp4")
    before = spoil(video, keep_time=True)
    Path("results/poses/retarget/03/nm-01/090.parquet").unlink()
    assert "First run the job `anonymize retarget/0`" in snakemake(copy, "all_poses", check=False)
    assert video.read_bytes() != before
    snakemake(copy, "all_anonymize")
    assert video.read_bytes() == before


def test_no_job_reads_the_study_again(whole):
    readers = [path for path in whole.glob("network.*") if path.read_text()]
    assert len(readers) == 1


def test_a_dry_run_asks_no_host_and_sets_no_download_aside(here, whole):
    weights = Path("resources/weights/yolo11m-pose.pt")
    with Entry(str(weights), DOWNLOADED).write() as path:
        path.write_text("weights")
    spoil(weights)
    placeholder_study(anonymizers={"painted": {"method": "deepprivacy2"}})
    Path("sitecustomize.py").write_text(WATCH)
    watched = {
        "PYTHONPATH": str(here),
        "NETWORK_LOG": "network",
        "GAITPRIVACY_MIRROR": "http://127.0.0.1:9",
    }
    assert f"output: {weights}" in snakemake(here, "-n", env=os.environ | watched)
    assert list(here.glob("network.*"))
    assert (Path("network").exists(), Path("results").exists(), weights.exists()) == (
        False,
        False,
        True,
    )


def spoil(path, keep_time=False):
    before, status = path.read_bytes(), path.stat()
    middle = len(before) // 2
    path.write_bytes(before[:middle] + bytes([before[middle] ^ 1]) + before[middle + 1 :])
    if keep_time:
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    return before


def test_damaged_results_checkpoints_and_engines_are_made_again(copy, whole):
    names = (
        "poses/original/03/nm-01/090.parquet",
        "videos/retarget/03/nm-01/090.mp4",
        "models/net/original/*/seed-0/000003.safetensors",
        "tables/verdicts.csv",
        ".cache/engines/*/*/trunk.bin",
    )
    before = {path: spoil(path) for name in names for path in Path("results").glob(name)}
    assert len(before) == len(names)
    snakemake(copy, "all_tabulate")
    assert {path: path.read_bytes() for path in before} == before


def test_silent_damage_is_mended_before_the_file_is_used(copy, whole):
    poses = Path("results/poses/retarget/03/nm-01/090.parquet")
    before = spoil(poses, keep_time=True)
    Path("results/pairs/retarget.json").unlink()
    snakemake(copy, "all_tabulate")
    assert (poses.read_bytes(), tables(copy)) == (before, tables(whole))


def test_a_damaged_download_is_set_aside(here):
    for name in ("good.pt", "bad.pt"):
        with Entry(name, DOWNLOADED).write() as path:
            path.write_text("weights")
    spoil(Path("bad.pt"))
    Path("own.pt").touch()
    set_aside_damaged(["good.pt", "bad.pt", "own.pt"])
    assert sorted(path.name for path in here.glob("[!.]*")) == [
        "bad.pt.damaged",
        "good.pt",
        "own.pt",
    ]


def result_files():
    return {str(path) for path in Path("results").rglob("*") if path.is_file()}


@pytest.mark.parametrize(("subject", "was_trained_on"), [("01", True), ("03", False)])
def test_forget_deletes_all_that_derives_from_someone(copy, subject, was_trained_on):
    before = result_files()
    listed = list(forget_subject(subject, dry_run=True))
    assert result_files() == before
    assert list(forget_subject(subject)) == listed
    left = result_files()
    assert {name for name in left if f"/{subject}/" in name} == {
        name for name in before if name.startswith(f"results/recordings/{subject}/")
    }
    assert any("results/models" in name for name in left) != was_trained_on
    assert not any(f'"{subject}"'.encode() in Path(name).read_bytes() for name in left)
    assert not any(
        word in name for name in left for word in ("/tables/", "/scores/r", "report.html")
    )
    assert "results/poses/original/02/nm-01/090.parquet" in left
    assert not any("/retarget/" in name for name in left)  # its floor is fitted to everyone
    with pytest.raises(AuditError, match="No result here is of '5'"):
        list(forget_subject("5"))


def test_every_file_of_a_run_is_of_a_kind_that_forget_knows(whole):
    stamped = ("results/.report.html.key", "results/.cache/.checked.json.key")
    files = (path.relative_to(whole) for path in whole.glob("results/**/*") if path.is_file())
    assert [f for f in files if not any(map(f.is_relative_to, (*layout.KINDS, *stamped)))] == []


def test_forgetting_everyone_leaves_only_what_is_of_nobody(copy):
    Path("results/mine.csv").touch()
    output = gaitprivacy("forget", "--all")
    assert "Left results/mine.csv" in output
    nobodys = "results/recordings/", "results/.cache/engines/", "results/.cache/locks/"
    assert {name for name in result_files() if not name.startswith(nobodys)} == {"results/mine.csv"}
    assert not Path("logs").exists()
    assert not any(b"nm-01" in p.read_bytes() for p in Path(".snakemake").rglob("*") if p.is_file())
