"""Joins jobs that take seconds, so that they share one process and one place in a queue."""

from collections import defaultdict

from gaitprivacy.cache import Job


def bundle_jobs(jobs: list[Job]) -> list[Job]:
    """The plan with each bundle in place of its members, still in an order that can run."""
    groups: dict[tuple[str, str], list[Job]] = defaultdict(list)
    for job in jobs:
        if job.bundle:
            groups[job.stage, job.bundle].append(job)
    holder: dict[Job, Job] = {}
    for (stage, name), members in groups.items():
        outputs = [output for member in members for output in member.outputs]
        needs = [need for member in members for need in member.needs]
        holder |= dict.fromkeys(members, Job(stage, name, None, outputs, needs, members=members))

    # A bundle stands where its last member stood, after all that any of them needs.
    planned = list(dict.fromkeys(holder.get(job, job) for job in reversed(jobs)))[::-1]
    for job in planned:
        job.needs = list(dict.fromkeys(holder.get(need, need) for need in job.needs))
    return planned
