# Anonymizes a folder. `gaitprivacy anonymize FOLDER OUT` plans the jobs that are due, and runs this
# in a new directory that holds that plan. A recording's own files, and not these receipts, say
# what is done. docs/archives.md describes the jobs.

import json
import shlex
from collections import Counter
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")


include: "rules/internals.smk"
include: "rules/placement.smk"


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
    return 8000 if planned(wildcards)["network"] else 4000


def minutes(wildcards, attempt):
    return (480 if planned(wildcards)["network"] else 120) * 2 ** (attempt - 1)


def job_command(wildcards, threads):
    """A study's paths and plug-ins are found from where the user gave the command."""
    options = f"--threads={threads}", f"--device={device(wildcards)}"
    job = command("archive-job", PLAN["run"], wildcards.number, *options)
    return f"cd {shlex.quote(PLAN['origin'])} && {job}"


rule all:
    input:
        [receipt(number) for number in range(len(JOBS))],


# `batch` is every step of some short recordings. The others are one step on a piece of a long one.
# Later steps go first, so that videos are finished one after another and the disk stays free.
for rank, stage in enumerate(PLAN["rules"]):

    rule:
        name:
            stage
        input:
            needs,
        output:
            touch(f"done/{stage}/{{number}}"),
        log:
            f"logs/{stage}-{{number}}.log",
        priority: rank
        threads: threads_for
        resources:
            **placed(device, megabytes),
            runtime=minutes,
        params:
            command=job_command,
        shell:
            "({params.command}) >> {log:q} 2>&1"
