rule check:
    """Tries every supplied file, and lists all the bad ones before any long job starts."""
    input:
        needs("check"),
    output:
        receipt("check"),
    log:
        "logs/check/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        command=stage_command("check"),
    shell:
        "{params.command} --log {log:q}"
