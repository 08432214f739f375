rule expose:
    """Finds the frames of a batch of anonymized clips that still show the original person."""
    input:
        needs("expose"),
    output:
        receipt("expose"),
    log:
        "logs/expose/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(120),
    params:
        command=stage_command("expose"),
    shell:
        "{params.command} --log {log:q}"
