# What jobs ask for: threads, GPUs, memory and time.

# Megabytes and minutes for each stage: of a job that runs no network, and of one that does.
# Recognizers also get the memory for their walks, and jobs on video that for their pictures.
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
CUDA_MEGABYTES = 4000  # of the host's memory, for its libraries


def requests(pattern):
    """The resources of the job that makes that file. Memory and time double with each retry."""

    def usual(wildcards):
        job = planned(pattern.format(**wildcards))
        return REQUESTS.get(job.stage, [USUAL])[-1 if job.gpu else 0]

    def megabytes(wildcards):
        # Snakemake asks again when the job is about to start, and its inputs' sizes are known.
        data = RUN.megabytes(planned(pattern.format(**wildcards))) if RUN else 0
        return usual(wildcards)[0] + data + CUDA_MEGABYTES * (device_of(pattern)(wildcards) != "cpu")

    def minutes(wildcards, attempt):
        return usual(wildcards)[1] * 2 ** (attempt - 1)

    return placed(device_of(pattern), megabytes) | {"runtime": minutes}


def threads_for(pattern):
    """Up to 8 for a detector that runs a network. Beside training on a CPU, half of the cores: a
    job that wants them all would wait for it.

    Training gets one thread, as the last digits of a sum depend on the thread count.
    """

    def count(wildcards):
        job = planned(pattern.format(**wildcards))
        if not (job.stage in ("poses", "detect", "scan", "search", "look") and job.gpu):
            return 1
        shared = STUDY.trains_networks and IS_MAIN and gpu_device(STUDY.device) == "cpu"
        return max(min(core_count() // (2 if shared else 1), 8), 1)

    return count
