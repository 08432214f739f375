"""Anonymizes a folder of recordings, in jobs that Snakemake runs here or on a cluster."""
