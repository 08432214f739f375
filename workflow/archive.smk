# Anonymizes a folder. `gaitprivacy anonymize FOLDER OUT` plans the jobs that are due, and runs this
# in a new directory that holds that plan. A recording's own files, and not these receipts, say
# what is done. docs/releases.md describes the jobs.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/internals.smk"
include: "rules/placement.smk"
include: "rules/archive_jobs.smk"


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
