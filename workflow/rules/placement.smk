# How a job is started, and where: on which device, and under Slurm on which partition and card.

import os
import shlex
import subprocess
import sys
from functools import cache

# A checkout runs its own code, installed or not.
sys.path.insert(0, str(ROOT / "src"))

from gaitprivacy.core import installation
from gaitprivacy.core.hardware import visible_gpus, why_the_cpu

LIMITS, CLUSTER = given_resources()
# One job for each card, unless a profile or --resources gives the number.
CARDS = value_of(LIMITS["gpu"]) if "gpu" in LIMITS else len(visible_gpus())
limit_gpus(CARDS or 1)


def command(*arguments):
    python = "python" if uses_conda() else sys.executable
    launch = ROOT / "workflow/launch.py", installation.PACKAGE
    return shlex.join([python, *map(str, launch), *arguments])


# A node reads this file again for its job, and must not choose the CPU where the run chose a card.
os.environ.setdefault("GAITPRIVACY_CHOSEN_DEVICE", "cuda")


envvars:
    "GAITPRIVACY_CHOSEN_DEVICE",


@cache
def gpu_device(asked):
    """The --device of the jobs that gain from a GPU, where the settings say `device: <asked>`."""
    if IS_MAIN:
        os.environ["GAITPRIVACY_CHOSEN_DEVICE"] = choose_device(asked)
    return os.environ["GAITPRIVACY_CHOSEN_DEVICE"]


def choose_device(asked):
    if asked != "auto" or not CARDS:
        return "cuda" if asked == "cuda" else "cpu"
    if "gpu" in LIMITS:  # the cards are a cluster's, or the user vouches for them
        return "cuda"
    if uses_conda():  # the jobs' PyTorch may not be installed yet, so each tries for itself
        return "auto"
    if problem := subprocess.check_output(command("try-gpu"), shell=True, text=True).strip():
        logger.warning(why_the_cpu(problem))
    return "cpu" if problem else "cuda"


def placed(device, megabytes):
    """A rule's resources. Both are functions of its wildcards: the job's --device, and its memory,
    which doubles with each retry."""

    def gpu(wildcards):
        return int(device(wildcards) != "cpu")

    def memory(wildcards, attempt):
        if gpu(wildcards) and is_on("gpu_without_mem"):
            return 0  # for which the executor leaves --mem out
        return megabytes(wildcards) * 2 ** (attempt - 1)

    def setting(with_gpu, without=None):
        def value(wildcards, input, attempt, threads):
            name = with_gpu if gpu(wildcards) and with_gpu in CLUSTER else without
            return value_of(CLUSTER[name], wildcards, input, attempt, threads) if name in CLUSTER else None

        return value

    return {
        "gpu": gpu,
        "mem_mb": memory,
        "gpu_model": setting("card"),  # Slurm refuses a request for none of a model
        "slurm_account": setting("gpu_account", "slurm_account"),
        "slurm_partition": setting("gpu_partition", "slurm_partition"),
    }


def is_on(name):
    return name in CLUSTER and str(value_of(CLUSTER[name])).lower() not in ("0", "false", "no")
