rule judge:
    """Gives the verdicts of one split."""
    input:
        needs("judge"),
    output:
        receipt("judge"),
    log:
        "logs/judge/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        command=stage_command("judge"),
    shell:
        "{params.command} --log {log:q}"
