rule pair:
    """Measures one anonymizer's keypoint displacement and frame coverage."""
    input:
        needs("pair"),
    output:
        receipt("pair"),
    log:
        "logs/pair/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        command=stage_command("pair"),
    shell:
        "{params.command} --log {log:q}"
