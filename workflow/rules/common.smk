# Plans the study, and gives the rules their files and commands.

import os
from contextlib import contextmanager
from dataclasses import replace

from snakemake.exceptions import WorkflowError

from gaitprivacy.core import builds, errors, installation, layout, workspace
from gaitprivacy.study.load import load_study
from gaitprivacy.study.notices import notices
from gaitprivacy.study.plan import handover, jobs, plan, recipes
from gaitprivacy.study.plan.estimate import estimate
from gaitprivacy.study.plan.run import Run


@contextmanager
def explaining():
    try:
        yield
    except Exception as error:
        if expected := errors.explained(error):
            raise WorkflowError(f"The study cannot run.\n{expected}") from None
        raise


def plan_run():
    files, overrides = study_as_given()
    study = load_study(files or [installation.EXAMPLE_STUDY], overrides)
    if study.settings.simulate and not files and os.path.exists(layout.OWN_STUDY):
        raise errors.AuditError(
            "No study was given, and the example would replace the results of the study in this "
            "folder. Name that study, or run the example in another folder."
        )
    run = Run(replace(study, pins=recipes.conda_pins() if uses_conda() else {}), is_asked_again)
    left = run.unfinished()
    has_gpu = any(job.gpu for job in left) and gpu_device(study.settings.device) != "cpu"
    expected = estimate(run.footage, left, core_count(), has_gpu) if left else ()
    for notice in [*notices(study), *expected]:
        logger.warning(notice)
    return run


with explaining():
    RUN = plan_run() if IS_MAIN else None
    STUDY = RUN.overview if RUN else handover.read_overview()
    ENVIRONMENT = str(builds.environment_file() if uses_conda() else installation.ENVIRONMENT)

if STUDY.private:
    os.umask(workspace.OWNER_ONLY)


def start_run():
    with explaining():
        RUN.start(starting_targets())


def end_run():
    RUN.end()
    if os.path.exists(layout.REPORT):
        logger.info(f"The report is at {Path(layout.REPORT).absolute()}")
        logger.info(f"Its summary is at {Path(layout.SUMMARY_PDF).absolute()}")


def planned(target):
    """The job that makes a file; on a node, only its ticket."""
    with explaining():
        return RUN.selection.job(target) if RUN else handover.read_ticket(target)


def filled(pattern):
    return lambda wildcards: pattern.format(**wildcards)


def needs(pattern):
    def files(wildcards):
        if not RUN:
            return []
        job = planned(pattern.format(**wildcards))
        paths = [path for need in job.needs for path in need.targets] + job.downloads
        if RUN.is_due(job):
            remake(RUN.to_remake(job))
            return paths
        # Had its own clips changed in a batch that reruns, it would have another key.
        return [ancient(path) for path in paths if os.path.exists(path)]

    return files


def device_of(pattern):
    def device(wildcards):
        return gpu_device(STUDY.device) if planned(pattern.format(**wildcards)).gpu else "cpu"

    return device


def job_command(pattern):
    def line(wildcards, threads):
        target = pattern.format(**wildcards)
        options = f"--threads={threads}", f"--device={device_of(pattern)(wildcards)}"
        return command("job", target, planned(target).key, *options)

    return line


def figure_files(name):
    picture, *others = layout.figure(name)
    return [report(picture, category="Figures", labels={"figure": name}), *others]


def targets_of(find_jobs):
    return lambda wildcards: [path for job in find_jobs() for path in job.targets]
