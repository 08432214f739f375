# The tables, the figures, the report and its summary. Other rules may take them as inputs.

# Tables are made in groups, so that displacement, say, need not wait for training.
for group, names in plan.TABLES.items():
    first = layout.table(names[0])

    rule:
        name:
            "tabulate" if group == "attacks" else f"tabulate_{group}"
        input:
            needs(first),
        output:
            [report(layout.table(name), category="Tables", labels={"table": name}) for name in names],
            plan.LATEX.get(group, []),
        log:
            f"{layout.LOGS}/tabulate/{group}.log",
        conda:
            ENVIRONMENT
        resources:
            **requests(first),
        params:
            planned_target=filled(first),
            command=job_command(first),
        shell:
            "{params.command} --log {log:q}"


use rule tabulate as report with:
    input:
        needs(layout.REPORT),
    output:
        report(layout.REPORT, category="Report"),
        report(layout.SUMMARY_HTML, category="Report"),
        report(layout.SUMMARY_PDF, category="Report"),
        [file for name in STUDY.figures for file in figure_files(name)],
    log:
        f"{layout.LOGS}/report/study.log",
    resources:
        **requests(layout.REPORT),
    params:
        planned_target=filled(layout.REPORT),
        command=job_command(layout.REPORT),
