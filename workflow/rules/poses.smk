rule poses:
    """Extracts the poses of a batch of clips of one domain."""
    input:
        needs("poses"),
    output:
        receipt("poses"),
    log:
        "logs/poses/{job}.{key}.log",
    priority: 2
    conda:
        "../../envs/gaitprivacy.yaml"
    threads: detector_threads
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
        gpu=gpus("poses"),
        gpu_model=gpu_model("poses"),
    params:
        command=stage_command("poses"),
    shell:
        "{params.command} --log {log:q}"
