rule example_model:
    """Trains the example's pose model anew. To ship it, copy it to resources/example."""
    output:
        "results/example_model/pose.safetensors",
    log:
        "logs/example_model.log",
    conda:
        "../../envs/gaitprivacy.yaml"
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
    params:
        command=command("train-example-model"),
    shell:
        "{params.command} {output:q} --log {log:q}"
