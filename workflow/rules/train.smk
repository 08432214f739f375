rule train:
    """Trains one recognizer. One thread, as the last digits of a sum depend on the thread count."""
    input:
        needs("train"),
    output:
        receipt("train"),
    log:
        "logs/train/{job}.{key}.log",
    priority: 1  # long jobs first, so that short ones fill the gaps
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=by_model("train", network=8000, other=2000),
        runtime=by_model("train", network=480, other=15),
        gpu=gpus("train"),
        gpu_model=gpu_model("train"),
    params:
        command=stage_command("train"),
    shell:
        "{params.command} --log {log:q}"
