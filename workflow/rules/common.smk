# Plans the study's jobs, and gives the rules what they need to know about them.

import contextlib
import functools
import json
import os
import shlex
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError

# A checkout runs its own code, installed or not.
sys.path.insert(0, str(Path(workflow.basedir, "src")))

from gaitprivacy import cache, installation, layout
from gaitprivacy.download import set_aside_damaged, unreachable
from gaitprivacy.errors import AuditError, raise_all
from gaitprivacy.files import keep_private, locked
from gaitprivacy.hardware import visible_gpus
from gaitprivacy.planning.plan import plan_jobs
from gaitprivacy.planning.selection import FINAL_STAGES, downstream, named_targets
from gaitprivacy.study.load import load_study
from gaitprivacy.study.notices import notices

# Snakemake's `config` is not used: its loader turns the id 010 into 8, and accepts repeated keys.
STUDY_FILES = list(workflow.overwrite_configfiles) or [installation.EXAMPLE_STUDY]
OVERRIDES = dict(workflow.config_settings.config)
try:
    STUDY = load_study(STUDY_FILES, OVERRIDES)
    JOBS = plan_jobs(STUDY)
    if workflow.is_main_process:
        set_aside_damaged(file for job in JOBS if job.downloads and not job.is_done() for file in job.downloads)
        # An anonymizer's weights are needed late, and their hosts come and go.
        wanted = [file for method in STUDY.settings.anonymizers.values() for file in method.downloads()]
        raise_all(unreachable(wanted, os.environ.get("GAITPRIVACY_MIRROR")))
except AuditError as error:
    raise WorkflowError(f"The study cannot run.\n{error}") from None
if (
    STUDY.settings.simulate
    and not workflow.overwrite_configfiles
    and Path(layout.OWN_STUDY).exists()
):
    raise WorkflowError(
        "No study was given, and the example would replace the results of the study in this "
        "folder. Name that study, or run the example in another folder."
    )
if STUDY.settings.private:
    keep_private()

JOB = {(job.stage, job.name): job for job in JOBS}

if workflow.is_main_process:
    cache.void_incomplete_receipts(JOBS)
    for notice in notices(STUDY):
        logger.warning(notice)

# One job for each GPU, unless a profile or --resources gives the number.
if "gpu" not in workflow.global_resources:
    workflow.register_resource("gpu", len(visible_gpus()) or int(STUDY.settings.device == "cuda"))
HAS_GPU = workflow.global_resources["gpu"].value > 0


wildcard_constraints:
    key="[0-9a-f]+",


def receipt(stage):
    return f"{layout.RECEIPTS}/{stage}/{{job}}.{{key}}"


@functools.cache
def forced_jobs():
    """The jobs that --forceall or --forcerun asks for, and all that follow from them."""
    request = workflow.dag_settings
    named = [job for job in JOBS if request.forceall or job.stage in request.forcerun]
    return downstream(named, JOBS)


def needs(stage):
    def files(wildcards):
        job = JOB[stage, wildcards.job]
        paths = [need.receipt for need in job.needs] + job.downloads
        if job in forced_jobs() or not os.path.exists(job.receipt):
            return paths
        # It is done. Had its own clips changed in a batch that reruns, it would have another key.
        return [ancient(path) for path in paths if os.path.exists(path)]

    return files


def detector_threads(wildcards):
    """Up to 8. Beside training on a CPU, half: a job that wants every core would wait for it."""
    trains = STUDY.splits and any(model.gpu for model in STUDY.settings.recognizers.values())
    shared = trains and not HAS_GPU and workflow.is_main_process
    return max(min(workflow.cores // 2 if shared else workflow.cores, 8), 1)


def gpus(stage):
    def count(wildcards):
        device = STUDY.settings.device
        wanted = device == "cuda" or (device == "auto" and HAS_GPU)
        return int(wanted and JOB[stage, wildcards.job].gpu)

    return count


def gpu_model(stage):
    """The profile's card, for jobs that use one. Slurm refuses a request for none of a model."""
    defaults = workflow.resource_settings.default_resources or {}
    model = defaults["card"].raw if "card" in defaults else None
    return lambda wildcards: model if gpus(stage)(wildcards) else None


def growing(amount):
    """A request for memory or time that doubles with each retry."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


def by_model(stage, network, other):
    """One value for jobs that run a network, and one for the others, which take seconds."""

    def value(wildcards, attempt):
        return growing(network if JOB[stage, wildcards.job].gpu else other)(wildcards, attempt)

    return value


def command(*arguments):
    in_conda = "conda" in {
        method.name.lower() for method in workflow.deployment_settings.deployment_method
    }
    python = "python" if in_conda else sys.executable
    return shlex.join(
        [
            python,
            str(Path(workflow.basedir, "workflow/launch.py")),
            str(installation.PACKAGE),
            *arguments,
        ]
    )


def stage_command(stage):
    def line(wildcards, threads, resources):
        options = [f"--study={file}" for file in STUDY_FILES]
        options += [f"--config={json.dumps(OVERRIDES)}"] if OVERRIDES else []
        options += [f"--key={wildcards.key}", f"--threads={threads}"]
        on_gpu = resources.get("gpu") or STUDY.settings.device == "cuda"
        options += ["--device=cuda" if on_gpu else "--device=cpu"]
        return command("stage", stage, wildcards.job, *options)

    return line


HELD = contextlib.ExitStack()


def lock_folder():
    """In place of Snakemake's lock, which outlives a run that was killed."""
    try:
        HELD.enter_context(locked(f"{layout.LOCKS}/run.lock", wait=False))
    except BlockingIOError:
        raise WorkflowError("Another run is at work in this folder. Wait for it.") from None


def discard_outdated_results():
    """A run that fails must not leave the last study's tables and report looking current."""
    starting = {str(file) for job in workflow.dag.needrun_jobs() for file in job.output}
    outdated = [job for job in forced_jobs() if job.receipt in starting]
    outdated += [job for job in JOBS if job.stage in FINAL_STAGES and not job.is_done()]
    for job in outdated:
        for output in job.outputs:
            output.discard()


def mark_own_study():
    if not STUDY.settings.simulate:
        Path(layout.OWN_STUDY).parent.mkdir(parents=True, exist_ok=True)
        Path(layout.OWN_STUDY).touch()


def announce_report():
    if JOB["report", "study"].is_done():
        logger.info(f"The report is at {Path(layout.REPORT).absolute()}")
