"""Times functions side by side, and commands as users run them."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from typing import Any, NamedTuple

CORES = len(os.sched_getaffinity(0))
JOB_END = re.compile(r" (\w+) (\S+): done in ([\d.]+) s, peak memory (\d+) MB")

# A child of this large process would start with its peak memory, so a small one stands between.
_WATCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timing(NamedTuple):
    seconds: float
    result: Any


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the peak of its largest process
    output: str


def alternate(contenders, rounds=3, warm_up=True):
    """Each function's median time over rounds in which all take turns."""
    seconds, results = defaultdict(list), {}
    for _ in range(warm_up + rounds):
        for name, contender in contenders.items():
            started = time.perf_counter()
            results[name] = contender()
            seconds[name].append(time.perf_counter() - started)
    return {
        name: Timing(statistics.median(own[-rounds:]), results[name])
        for name, own in seconds.items()
    }


def measured(folder, *arguments, program=sys.executable, rounds=1, statuses=(0,)):
    line = [sys.executable, "-Sc", _WATCHER, program, *arguments]

    def run():
        cache = {"XDG_CACHE_HOME": str(folder / "cache")}
        done = subprocess.run(
            line, cwd=folder, env=os.environ | cache, capture_output=True, text=True
        )
        assert done.returncode in statuses, done.stdout + done.stderr
        output, _, kilobytes = done.stdout.rstrip().rpartition("\n")
        return int(kilobytes) / 1000, output

    seconds, rest = alternate({program: run}, rounds, warm_up=False)[program]
    return Run(seconds, *rest)


def cells(run):
    return [f"{run.seconds:.{2 if run.seconds < 10 else 0}f}", f"{run.megabytes:.0f}"]


def command(folder, module, *arguments, **options):
    """Its seconds and its peak memory, as cells of a table."""
    return cells(measured(folder, "-m", module, *arguments, **options))


def jobs(folder, detailed):
    """By stage, the seconds and peak MB in a study's logs; in `detailed` stages, by method."""
    totals = defaultdict(lambda: (0, 0))
    for log in sorted(folder.glob("logs/**/*.log"), key=lambda log: log.stat().st_mtime):
        for stage, job, seconds, megabytes in JOB_END.findall(log.read_text()):
            name = f"{stage}: {job.split('/')[0]}" if stage in detailed else stage
            totals[name] = totals[name][0] + float(seconds), max(totals[name][1], int(megabytes))
    return {name: [f"{seconds:.1f}", peak] for name, (seconds, peak) in totals.items()}


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def print_speeds(title, timings):
    """Each beside the first."""
    first = next(iter(timings.values())).seconds
    rows = [[name, f"{own:.3f}", f"{first / own:.1f}×"] for name, (own, _) in timings.items()]
    print_table([title, "Seconds", "Speed"], rows)
