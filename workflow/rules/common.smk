"""Plans the study's jobs, and gives the rules what they need to know about them."""

import json
import os
import shlex
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError

# A checkout runs its own code, installed or not.
sys.path.insert(0, str(Path(workflow.basedir, "src")))

from gaitprivacy import cache, installation, layout
from gaitprivacy.errors import AuditError
from gaitprivacy.hardware import visible_gpus
from gaitprivacy.planning.plan import plan_jobs
from gaitprivacy.planning.selection import downstream, receipts_for
from gaitprivacy.study.load import load_study

# Snakemake's `config` is not used: its loader turns the id 010 into 8, and accepts repeated keys.
STUDY_FILES = list(workflow.overwrite_configfiles) or [installation.EXAMPLE_STUDY]
OVERRIDES = dict(workflow.config_settings.config)
try:
    STUDY = load_study(STUDY_FILES, OVERRIDES)
    JOBS = plan_jobs(STUDY)
except AuditError as error:
    raise WorkflowError(f"The study cannot run.\n{error}") from None
JOB = {(job.stage, job.name): job for job in JOBS}

FORCED = []
if workflow.dag_settings and workflow.is_main_process:
    request = workflow.dag_settings
    cache.void_incomplete_receipts(JOBS)
    # Keys alone decide what reruns. Snakemake's own triggers would queue jobs with nothing to do.
    request.rerun_triggers = frozenset()
    request.targets = receipts_for(request.targets, JOBS)
    FORCED = downstream(
        [job for job in JOBS if request.forceall or job.stage in request.forcerun], JOBS
    )

# One job for each GPU, unless a profile or --resources gives the number.
if "gpu" not in workflow.global_resources:
    workflow.register_resource("gpu", len(visible_gpus()) or int(STUDY.settings.device == "cuda"))
HAS_GPU = workflow.global_resources["gpu"].value > 0


wildcard_constraints:
    key="[0-9a-f]+",


def receipt(stage):
    return f"{layout.RECEIPTS}/{stage}/{{job}}.{{key}}"


def needs(stage):
    def files(wildcards):
        job = JOB[stage, wildcards.job]
        paths = [need.receipt for need in job.needs] + job.downloads
        if job in FORCED or not os.path.exists(job.receipt):
            return paths
        # It is done. Had its own clips changed in a batch that reruns, it would have another key.
        return [ancient(path) for path in paths if os.path.exists(path)]

    return files


def gpus(stage):
    def count(wildcards):
        device = STUDY.settings.device
        wanted = device == "cuda" or (device == "auto" and HAS_GPU)
        return int(wanted and JOB[stage, wildcards.job].gpu)

    return count


def growing(amount):
    """A request for memory or time that doubles with each retry."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


def command(*arguments):
    in_conda = "conda" in {method.name.lower() for method in workflow.deployment_settings.deployment_method}
    python = "python" if in_conda else sys.executable
    return shlex.join([python, str(Path(workflow.basedir, "workflow/launch.py")), str(installation.PACKAGE), *arguments])


def stage_command(stage):
    def line(wildcards, threads, resources):
        options = [f"--study={file}" for file in STUDY_FILES]
        options += [f"--config={json.dumps(OVERRIDES)}"] if OVERRIDES else []
        options += [f"--key={wildcards.key}", f"--threads={threads}"]
        options += ["--device=cuda" if resources.get("gpu") else "--device=cpu"]
        return command("stage", stage, wildcards.job, *options)

    return line


def discard_outdated_results():
    """A run that fails must not leave the last study's tables and report looking current."""
    starting = {str(file) for job in workflow.dag.needrun_jobs() for file in job.output}
    outdated = [job for job in FORCED if job.receipt in starting]
    outdated += [job for job in JOBS if job.stage in ("tabulate", "report") and not job.is_done()]
    for job in outdated:
        for output in job.outputs:
            output.discard()


def announce_report():
    if JOB["report", "study"].is_done():
        logger.info(f"The report is at {Path(layout.REPORT).absolute()}")
