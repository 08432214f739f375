rule ingest:
    """Reads a batch of the user's own poses or silhouettes."""
    input:
        needs("ingest"),
    output:
        receipt("ingest"),
    log:
        "logs/ingest/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        command=stage_command("ingest"),
    shell:
        "{params.command} --log {log:q}"
