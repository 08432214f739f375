rule classify:
    """Measures whether the sheet's label survives each anonymizer, in one split."""
    input:
        needs("classify"),
    output:
        receipt("classify"),
    log:
        "logs/classify/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=by_model("classify", network=8000, other=2000),
        runtime=by_model("classify", network=480, other=30),
        gpu=gpus("classify"),
        gpu_model=gpu_model("classify"),
    params:
        command=stage_command("classify"),
    shell:
        "{params.command} --log {log:q}"
