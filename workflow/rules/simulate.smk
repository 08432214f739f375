rule simulate:
    """Renders a batch of simulated walks, with their true joints and masks."""
    input:
        needs("simulate"),
    output:
        receipt("simulate"),
    log:
        "logs/simulate/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    params:
        command=stage_command("simulate"),
    shell:
        "{params.command} --log {log:q}"
