rule download:
    """Fetches official weights. It is the only job that needs a network, and it runs locally."""
    output:
        "resources/weights/{weights}",
    log:
        "logs/download/{weights}.log",
    localrule: True
    conda:
        "../../envs/gaitprivacy.yaml"
    params:
        command=command("download"),
    shell:
        "{params.command} {output:q} --log {log:q}"
