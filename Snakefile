# Audits a study: snakemake --cores all [--use-conda] [--configfile STUDY]
#
# Results are cached clip by clip, and jobs work on batches of clips. So each rule declares one
# receipt, whose name changes with anything that the job depends on (src/gaitprivacy/cache.py).

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/resources.smk"
include: "workflow/rules/hooks.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/check.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/ingest.smk"
include: "workflow/rules/poses.smk"
include: "workflow/rules/detect.smk"
include: "workflow/rules/outline.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/anonymize.smk"
include: "workflow/rules/expose.smk"
include: "workflow/rules/pair.smk"
include: "workflow/rules/contact.smk"
include: "workflow/rules/classify.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/judge.smk"
include: "workflow/rules/tabulate.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/example_model.smk"
include: "workflow/rules/prior.smk"
include: "workflow/rules/targets.smk"


rule all:
    default_target: True
    input:
        [job.receipt for job in JOBS],


onstart:
    lock_folder()
    discard_outdated_results()
    mark_own_study()


onsuccess:
    announce_report()
