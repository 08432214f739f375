# The slurm profile, asking for NVIDIA A40 cards, as the industrial study used. That profile lists
# the other settings.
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
  card: a40
# Four threads keep one card supplied.
set-threads:
  poses: 4
  detect: 4
