# Audits a study: snakemake --cores all [--use-conda] [--configfile STUDY]
#
# Each result is cached under a key of its own (src/gaitprivacy/core/cache.py). A whole study runs
# in batches of clips, which declare receipts. Single clips, tables, figures and the report are
# declared as themselves. docs/workflow.md has the rule graph and the targets.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/internals.smk"
include: "workflow/rules/placement.smk"
include: "workflow/rules/common.smk"
include: "workflow/rules/resources.smk"
include: "workflow/rules/prepare.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/attack.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/targets.smk"
include: "workflow/rules/models.smk"


rule all:
    default_target: True
    input:
        [path for job in RUN.plan.jobs for path in job.targets] if RUN else [],


onstart:
    start_run()


onsuccess:
    end_run()


onerror:
    end_run()
