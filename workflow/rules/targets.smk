# Targets such as all_poses and results/report.html stand for the receipts of their jobs. As plain
# files, tables and the report would count as finished even after the study had changed.
for target, jobs in named_targets(JOBS).items():

    rule:
        name:
            target
        input:
            [job.receipt for job in jobs],
