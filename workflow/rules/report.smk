rule report:
    """Writes results/report.html and its figures."""
    input:
        needs("report"),
    output:
        receipt("report"),
    log:
        "logs/report/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        command=stage_command("report"),
    shell:
        "{params.command} --log {log:q}"
