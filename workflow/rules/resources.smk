# What jobs ask for: threads, GPUs, memory and time.

from gaitprivacy.core.hardware import visible_gpus

# One job for each GPU, unless a profile or --resources gives the number.
HAS_GPU = gpu_count(len(visible_gpus()) or int(STUDY.device == "cuda")) > 0

# Megabytes and minutes for each stage: of a job that runs no network, and of one that does.
USUAL = 2000, 30
REQUESTS = {
    "check": [(2000, 60)],
    "simulate": [(1000, 60)],
    "ingest": [(2000, 60)],
    "poses": [(4000, 120)],
    "detect": [(4000, 120)],
    "outline": [(2000, 60)],
    "look": [(2000, 120), (4000, 240)],
    "fit": [USUAL, (8000, 480)],
    "scan": [(4000, 120)],
    "anonymize": [(4000, 120), (8000, 480)],
    "search": [(2000, 120), (4000, 120)],
    "expose": [(2000, 120)],
    "classify": [USUAL, (8000, 480)],
    "infer": [(4000, 60)],
    "train": [(2000, 15), (8000, 480)],
    "evaluate": [(4000, 15), (4000, 120)],
    "judge": [(4000, 30)],
}


def requests(pattern):
    """The resources of the job that makes that file. Memory and time double with each retry."""

    def job(wildcards):
        return planned(pattern.format(**wildcards))

    def growing(column):
        def amount(wildcards, attempt):
            own = job(wildcards)
            options = REQUESTS.get(own.stage, [USUAL])
            return options[-1 if own.gpu else 0][column] * 2 ** (attempt - 1)

        return amount

    def gpu(wildcards):
        wanted = STUDY.device == "cuda" or (STUDY.device == "auto" and HAS_GPU)
        return int(wanted and job(wildcards).gpu)

    def gpu_model(wildcards):
        # Slurm refuses a request for none of a model.
        return default_resource("card") if gpu(wildcards) else None

    return {"mem_mb": growing(0), "runtime": growing(1), "gpu": gpu, "gpu_model": gpu_model}


def threads_for(pattern):
    """Up to 8 for a detector that runs a network. Beside training on a CPU, half of the cores: a
    job that wants them all would wait for it.

    Training gets one thread, as the last digits of a sum depend on the thread count.
    """

    def count(wildcards):
        job = planned(pattern.format(**wildcards))
        if not (job.stage in ("poses", "detect", "scan", "search", "look") and job.gpu):
            return 1
        shared = STUDY.trains_networks and not HAS_GPU and IS_MAIN
        return max(min(core_count() // (2 if shared else 1), 8), 1)

    return count
