"""Runs a study through the Slurm profiles on a one-node cluster that the test starts.

It needs root and writes /etc/slurm/slurm.conf, so it runs only when asked to, and never where a
cluster is already configured.
"""

import os
import re
import socket
import subprocess
import time
from contextlib import ExitStack, chdir
from itertools import product
from pathlib import Path

import pytest

from gaitprivacy import api
from gaitprivacy.core.installation import PROFILES
from gaitprivacy.data.formats.poses import write_poses
from helpers import archive
from helpers.builders import person, poses_of, save_study, split
from helpers.workflow import run_study, snakemake, table, tiny_study

pytestmark = pytest.mark.skipif(
    not os.environ.get("GAITPRIVACY_TEST_SLURM"), reason="set GAITPRIVACY_TEST_SLURM=1, as root"
)
CONFIGURATION = Path("/etc/slurm/slurm.conf")  # jobs do not inherit SLURM_CONF
MARK = "# Written by gaitprivacy's tests."
# This cluster has no accounting database to ask.
POLLING = ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"]
POLLING += ["--seconds-between-status-checks", "1"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if CONFIGURATION.exists() and not CONFIGURATION.read_text().startswith(MARK):
        pytest.fail(f"{CONFIGURATION} belongs to a real cluster")
    folder, host = tmp_path_factory.mktemp("slurm"), socket.gethostname().split(".")[0]
    (folder / "key").write_bytes(os.urandom(64))
    (folder / "key").chmod(0o600)
    settings = f"""{MARK}
        ClusterName=test
        SlurmctldHost={host}(127.0.0.1)
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        SlurmUser=root
        AuthInfo=socket={folder}/munge
        StateSaveLocation={folder}/state
        SlurmdSpoolDir={folder}/spool
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/slurmd.pid
        JobCompType=jobcomp/filetxt
        JobCompLoc={folder}/jobs.txt
        ProctrackType=proctrack/linuxproc
        TaskPlugin=task/none
        MpiDefault=none
        SelectType=select/cons_tres
        SchedulerParameters=batch_sched_delay=0,sched_interval=1
        SlurmdParameters=config_overrides
        GresTypes=gpu
        NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000 Gres=gpu:a40:1
        PartitionName=main Nodes=ALL Default=YES State=UP
        PartitionName=plain Nodes=ALL State=UP
        PartitionName=cards Nodes=ALL State=UP
    """
    munge = [f"--{name}={folder}/{name}" for name in ("pid-file", "seed-file")]
    daemons = [
        [
            "munged",
            "--foreground",
            "--force",
            f"--socket={folder}/munge",
            f"--key-file={folder}/key",
            *munge,
        ],
        ["slurmctld", "-D"],
        ["slurmd", "-D"],
    ]
    with ExitStack() as stack:
        CONFIGURATION.parent.mkdir(exist_ok=True)
        # An ordinary device stands in for the card, so that GPU requests can be granted.
        files = {CONFIGURATION: re.sub(r"(?m)^ +", "", settings)}
        files[CONFIGURATION.with_name("gres.conf")] = "Name=gpu Type=a40 File=/dev/zero\n"
        for path, text in files.items():
            path.write_text(text)
            stack.callback(path.unlink)
        log = stack.enter_context((folder / "daemons.log").open("w"))
        for command in daemons:
            daemon = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(daemon.terminate)
            time.sleep(1)
        for _ in range(30):
            if "idle" in subprocess.run(["sinfo"], capture_output=True, text=True).stdout:
                break
            time.sleep(1)
        else:
            pytest.fail((folder / "daemons.log").read_text())
        yield folder


def submitted(cluster):
    """What each finished job was given, such as cpu=1,mem=2000M,node=1."""
    return re.findall(r"Tres=(\S+)", (cluster / "jobs.txt").read_text())


def test_a_study_gives_the_same_tables_on_a_cluster(cluster, tmp_path):
    """It is of poses, which takes the fewest jobs: each starts Snakemake twice more."""
    local, remote = tmp_path / "local", tmp_path / "remote"
    local.mkdir()
    remote.mkdir()
    for number, scene in product(range(1, 5), ("nm-01", "nm-02")):
        walk = poses_of(person(range(12), height=80 + 10 * number), frames=12)
        write_poses(tmp_path / f"0{number}-{scene}_1.parquet", walk)
    study = {
        "input": "poses",
        "recordings": f"{tmp_path}/{{subject}}-nm-{{scene}}_{{sequence}}.parquet",
        "anonymizers": {"noise": {"method": "jitter"}},
        "recognizers": {"linear": {"model": "linear"}},
        "splits": {"open": split(["01", "02"], ["03", "04"], ["01"], ["02"])},
        "attacks": ["informed"],
    }
    save_study(study, remote / "study.yaml")
    with chdir(local):
        run_study(study, until="tabulate")

    profile = ["--profile", PROFILES / "slurm", "--resources", "gpu=0", *POLLING]
    snakemake(remote, *profile, cores=None, timeout=600)
    for name in ("accuracy", "displacement", "coverage", "verdicts"):
        assert table(remote, name) == table(local, name) != []
    assert (remote / "results/report.html").exists()
    assert 8 <= len(submitted(cluster)) <= 14  # however many clips there are


def requests(cluster, before):
    """The partition, the account and the card of each job since, in order."""
    columns = "JobID,Partition,Account,tres-per-job:40"
    listed = subprocess.check_output(["squeue", "-ht", "all", "-S", "i", "-O", columns], text=True)
    return [tuple(line.split()[1:]) for line in listed.splitlines()][
        before - len(submitted(cluster)) :
    ]


def test_gpu_jobs_keep_their_card_and_get_their_own_partition(cluster, tmp_path):
    save_study(tiny_study(anonymizers={}), tmp_path / "study.yaml")
    before = len(submitted(cluster))
    # Each of these options replaces a whole block of the profile.
    options = ["--default-resources", "slurm_partition=plain", "gpu_partition=cards"]
    options += ["--resources", "downloads=1", "--retries", "1", *POLLING]
    profile = ["--profile", PROFILES / "slurm-a40"]
    output = snakemake(
        tmp_path, "all_poses", *profile, *options, cores=None, check=False, timeout=600
    )
    # The stand-in card is none, and the job must not carry on with the CPU instead.
    assert "needs a GPU" in next(tmp_path.glob("logs/poses/original/*.log")).read_text(), output
    asked = [(partition, "a40:1" in card) for partition, _, card in requests(cluster, before)]
    assert asked == [("plain", False), ("cards", True), ("cards", True)]
    first, second = (int(re.search(r"mem=(\d+)", job)[1]) for job in submitted(cluster)[-2:])
    assert second == 2 * first
    assert submitted(cluster)[-1].startswith("cpu=4,")


def test_a_folder_is_anonymized_on_a_cluster(cluster, here, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))  # for its pose model
    save_study(archive.STUDY)
    archive.record("i n/{a}.mp4", archive.walk(8))
    before, options = len(submitted(cluster)), ["--profile", "slurm", "--resources", "gpu=0"]
    done = api.anonymize(
        "i n", "o {u} t", "mask-out", study="study.yaml", options=options + POLLING
    )
    assert (done.made, done.verification.passed) == (["{a}.mp4"], True)
    assert len(submitted(cluster)) > before
