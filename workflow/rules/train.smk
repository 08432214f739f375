rule train:
    """Trains one recognizer. One thread, as the last digits of a sum depend on the thread count."""
    input:
        needs("train"),
    output:
        receipt("train"),
    log:
        "logs/train/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(8000),
        runtime=growing(480),
        gpu=gpus("train"),
    params:
        command=stage_command("train"),
    shell:
        "{params.command} --log {log:q}"
