rule contact:
    """Draws one anonymizer's contact sheet."""
    input:
        needs("contact"),
    output:
        receipt("contact"),
    log:
        "logs/contact/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        command=stage_command("contact"),
    shell:
        "{params.command} --log {log:q}"
