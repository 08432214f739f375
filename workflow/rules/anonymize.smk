rule anonymize:
    """Anonymizes a batch of recordings with one method."""
    input:
        needs("anonymize"),
    output:
        receipt("anonymize"),
    log:
        "logs/anonymize/{job}.{key}.log",
    priority: 2
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=by_model("anonymize", network=8000, other=2000),
        runtime=by_model("anonymize", network=480, other=120),
        gpu=gpus("anonymize"),
        gpu_model=gpu_model("anonymize"),
    params:
        command=stage_command("anonymize"),
    shell:
        "{params.command} --log {log:q}"
