# What the jobs of archive.smk need and ask for, from the plan that the command has left.

import json
import shlex
from collections import Counter
from pathlib import Path

PLAN = json.loads(Path("jobs.json").read_bytes())
JOBS = PLAN["jobs"]
PEERS = Counter(job["rule"] for job in JOBS)


def receipt(number):
    return f"done/{JOBS[number]['rule']}/{number}"


def planned(wildcards):
    return JOBS[int(wildcards.number)]


def needs(wildcards):
    return [receipt(number) for number in planned(wildcards)["needs"]]


def device(wildcards):
    return gpu_device(PLAN["device"]) if planned(wildcards)["network"] else "cpu"


def threads_for(wildcards):
    """Up to 8 for a network. On a CPU, several jobs of one thread get more done than one of many."""
    job = planned(wildcards)
    rivals = PEERS[job["rule"]] if IS_MAIN and device(wildcards) == "cpu" else 1
    return max(min(core_count() // rivals, 8), 1) if job["network"] else 1


def megabytes(wildcards):
    job = planned(wildcards)
    return (8000 if job["network"] else 4000) + job["picture_megabytes"]


def minutes(wildcards, attempt):
    return (480 if planned(wildcards)["network"] else 120) * 2 ** (attempt - 1)


def job_command(wildcards, threads):
    """A study's paths and plug-ins are found from where the user gave the command."""
    options = f"--threads={threads}", f"--device={device(wildcards)}"
    job = command("archive-job", PLAN["run"], wildcards.number, *options)
    return f"cd {shlex.quote(PLAN['origin'])} && {job}"
