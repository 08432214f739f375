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
# Fill in what your cluster needs, in a copy of this folder. Or give the same names on the command
# line, as in `--default-resources slurm_account=my-project gpu_partition=gpu`.
# default-resources:
#   slurm_account: my-project
#   slurm_partition: cpu
#   gpu_partition: gpu        # for the jobs that use a GPU
#   gpu_account: my-project   # if those have an account of their own
#   card: a40                 # as `sinfo -o %G` names it
#   gpu_without_mem: true     # if the cluster refuses --mem on those jobs
