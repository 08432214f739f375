rule anonymize:
    """Anonymizes a batch of recordings with one method."""
    input:
        needs("anonymize"),
    output:
        receipt("anonymize"),
    log:
        "logs/anonymize/{job}.{key}.log",
    priority: 1
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(120),
    params:
        command=stage_command("anonymize"),
    shell:
        "{params.command} --log {log:q}"
