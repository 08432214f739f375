rule fit:
    """Learns what an anonymizer needs, from people who are not tested as unseen."""
    input:
        needs("fit"),
    output:
        receipt("fit"),
    log:
        "logs/fit/{job}.{key}.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=by_model("fit", network=8000, other=2000),
        runtime=by_model("fit", network=480, other=30),
        gpu=gpus("fit"),
        gpu_model=gpu_model("fit"),
    params:
        command=stage_command("fit"),
    shell:
        "{params.command} --log {log:q}"
