rule evaluate:
    """Scores every checkpoint of one recognizer, in all tests of a split and all its attacks."""
    input:
        needs("evaluate"),
    output:
        receipt("evaluate"),
    log:
        "logs/evaluate/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(4000),
        runtime=by_model("evaluate", network=120, other=15),
        gpu=gpus("evaluate"),
        gpu_model=gpu_model("evaluate"),
    params:
        command=stage_command("evaluate"),
    shell:
        "{params.command} --log {log:q}"
