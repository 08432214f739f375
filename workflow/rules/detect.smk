rule detect:
    """Finds the person masks of a batch of videos."""
    input:
        needs("detect"),
    output:
        receipt("detect"),
    log:
        "logs/detect/{job}.{key}.log",
    priority: 2
    conda:
        "../../envs/gaitprivacy.yaml"
    threads: detector_threads if STUDY.settings.segmentation.method == "yolo" else 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
        gpu=gpus("detect"),
        gpu_model=gpu_model("detect"),
    params:
        command=stage_command("detect"),
    shell:
        "{params.command} --log {log:q}"
