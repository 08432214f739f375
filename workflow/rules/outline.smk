rule outline:
    """Takes the walker's silhouettes from the masks of a batch of videos."""
    input:
        needs("outline"),
    output:
        receipt("outline"),
    log:
        "logs/outline/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        command=stage_command("outline"),
    shell:
        "{params.command} --log {log:q}"
