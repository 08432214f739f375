# All that this workflow takes from Snakemake's internals, where nothing public serves.

from pathlib import Path

from snakemake.cli import get_argument_parser

# Another process of a run, such as a cluster node's, reads this Snakefile for one job only.
IS_MAIN = workflow.is_main_process
# Not `basedir`, which is that of a Snakefile that includes this one.
ROOT = Path(str(workflow.current_basedir)).parents[1]


def study_as_given():
    """Snakemake's `config` will not do: it turns the id 010 into 8, and accepts repeated keys."""
    return list(workflow.overwrite_configfiles), dict(workflow.config_settings.config)


def uses_conda():
    methods = workflow.deployment_settings.deployment_method
    return "conda" in {method.name.lower() for method in methods}


def is_asked_again(job):
    """By --forceall, --forcerun or --force."""
    request = workflow.dag_settings
    names = {*map(str, request.forcerun), *map(str, request.targets if request.forcetargets else ())}
    files = {output.path for output in job.outputs} if job.declared else set()
    return request.forceall or not names.isdisjoint({job.stage, *files})


def remake(files):
    """Has files made again though they exist. Times cannot tell whether a key has changed, and
    deleting them would change the folder in a dry run."""
    workflow.dag.forcefiles.update(files)


def starting_targets():
    """Of this workflow's jobs that are about to run."""
    params = (job.params for job in workflow.dag.needrun_jobs())
    return [own.planned_target for own in params if "planned_target" in own.keys()]


def core_count():
    """`workflow.cores` raises where none are given, as for --summary or --rulegraph."""
    return workflow.global_resources["_cores"].value or 1


def limit_gpus(count):
    if "gpu" not in workflow.global_resources:
        workflow.register_resource("gpu", count)


def given_resources():
    """The values of --resources, and those of --default-resources, each over the profile's.

    Snakemake itself drops a profile's whole block as soon as the command line has that option.
    """
    profiles = get_argument_parser().parse_known_args()[0].profile if IS_MAIN else None
    layers = [workflow.resource_settings]
    if profiles and profiles != ["none"]:
        layers.insert(0, get_argument_parser(profiles).parse_args([]))
    return [
        {name: own for layer in layers for name, own in (getattr(layer, kind) or {}).items()}
        for kind in ("resources", "default_resources")
    ]


def value_of(resource, wildcards=None, input=(), attempt=1, threads=1):
    """A given resource may be an expression."""
    known = {"input": input, "attempt": attempt, "threads": threads}
    return resource.evaluate(wildcards, **known, rulename="", async_run=workflow.async_run).value
