rule prior:
    """Trains GaitProtector's compact prior anew. To ship it, copy it to resources/prior."""
    output:
        directory("results/prior"),
    log:
        "logs/prior.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
    params:
        command=command("train-prior"),
    shell:
        "{params.command} {output:q} --log {log:q}"
