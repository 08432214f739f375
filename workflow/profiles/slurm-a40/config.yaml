# The slurm profile, asking for NVIDIA A40 cards, as the industrial study used.
#
# snakemake --profile workflow/profiles/slurm-a40 --configfile STUDY
executor: slurm
jobs: 100
cores: 1000
retries: 2
keep-going: true
latency-wait: 60
resources:
  gpu: 100
default-resources:
  # The name that `sinfo -o %G` shows. Jobs that use a GPU pass it on as their gpu_model.
  card: a40
# A CUDA process needs more of the host's memory, and four threads keep one card supplied.
set-threads:
  poses: 4
  detect: 4
set-resources:
  poses:
    mem_mb: 8000 * 2 ** (attempt - 1)
  detect:
    mem_mb: 8000 * 2 ** (attempt - 1)
