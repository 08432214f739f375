# snakemake --profile workflow/profiles/slurm --configfile STUDY
#
# Leave out `--cores all`: it would cap every job at the login node's core count.
# Each rule asks for its own memory, time and GPU; memory and time double with each retry.
executor: slurm
jobs: 100
cores: 1000
retries: 2
keep-going: true
latency-wait: 60
# GPUs in use at once. On a cluster without any, add `--resources gpu=0`.
resources:
  gpu: 100
# default-resources:
#   slurm_account: my-project
#   slurm_partition: cpu
# set-resources:
#   train:
#     slurm_partition: gpu
