# Anonymizes a folder. `gaitprivacy anonymize FOLDER OUT` plans the jobs that are due, and runs this
# in a new directory that holds that plan. A recording's own files, and not these receipts, say
# what is done. docs/archives.md describes the jobs.

import json
from collections import Counter
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")


include: "rules/internals.smk"


PLAN = json.loads(Path("jobs.json").read_bytes())
JOBS = PLAN["jobs"]
HAS_GPU = gpu_count(PLAN["gpus"] or int(PLAN["device"] == "cuda")) > 0
USES_GPU = PLAN["device"] == "cuda" or (PLAN["device"] == "auto" and HAS_GPU)
PEERS = Counter(job["rule"] for job in JOBS)


def receipt(number):
    return f"done/{JOBS[number]['rule']}/{number}"


def planned(wildcards):
    return JOBS[int(wildcards.number)]


def needs(wildcards):
    return [receipt(number) for number in planned(wildcards)["needs"]]


def threads_for(wildcards):
    """Up to 8 for a network. On a CPU, several jobs of one thread get more done than one of many."""
    job = planned(wildcards)
    share = core_count() // (1 if USES_GPU else PEERS[job["rule"]])
    return max(min(share, 8), 1) if job["network"] else 1


def growing(plain, network):
    def amount(wildcards, attempt):
        return (network if planned(wildcards)["network"] else plain) * 2 ** (attempt - 1)

    return amount


def gpu(wildcards):
    return int(USES_GPU and planned(wildcards)["network"])


def gpu_model(wildcards):
    # Slurm refuses a request for none of a model.
    return default_resource("card") if gpu(wildcards) else None


def command(wildcards, threads, resources):
    device = "cuda" if resources.get("gpu") else "cpu"
    return f"{PLAN['command']} {wildcards.number} --threads={threads} --device={device}"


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
            mem_mb=growing(4000, 8000),
            runtime=growing(120, 480),
            gpu=gpu,
            gpu_model=gpu_model,
        params:
            command=command,
        shell:
            "({params.command}) >> {log:q} 2>&1"
