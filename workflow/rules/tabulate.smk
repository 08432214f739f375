rule tabulate:
    """Gathers the rows of the other jobs into results/tables."""
    input:
        needs("tabulate"),
    output:
        receipt("tabulate"),
    log:
        "logs/tabulate/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        command=stage_command("tabulate"),
    shell:
        "{params.command} --log {log:q}"
