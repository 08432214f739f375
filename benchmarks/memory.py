"""The peak memory of recognizers' jobs at two sizes, beside what they would ask of a cluster."""

import json
import os
import subprocess
import sys
from contextlib import chdir
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.formats.silhouettes import SilhouetteClip, write_silhouettes
from gaitprivacy.data.silhouettes import align
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.simulate.walk import simulate_walk
from gaitprivacy.stages.runner import run_job
from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan.memory import data_megabytes
from gaitprivacy.study.plan.plan import Plan
from gaitprivacy.study.settings.cohort import Cohort

FRAMES, SCENES, SIZES = 90, 10, (20, 120)  # the sizes are people, of whom half are tested
NETWORK = {"model": "gaitset", "size": "small", "iterations": 2, "batch_walks": 2}


def write_study(people):
    """Everyone has the same walk, slightly moved: equal ones would be measured only once."""
    walk = simulate_walk(Cohort(frames=FRAMES), 0, "nm-01", 90)
    aligned = (align(mask * np.uint8(255)) for _, mask in walk.frames())
    clip = SilhouetteClip.of(aligned, VideoInfo(320, 180, np.arange(FRAMES) / 30))
    names, scenes = [f"p{own}" for own in range(people)], [f"s{own}" for own in range(SCENES)]
    for number, (person, scene) in enumerate(product(names, scenes)):
        moved = replace(clip, box=clip.box + number / 1000)
        write_silhouettes(Path(f"{person}-{scene}-1.parquet"), moved)
    test = {"subjects": names[1::2], "gallery": scenes[:2], "probe": scenes[2:]}
    study = {
        "input": "silhouettes",
        "recordings": "{subject}-{scene}-{sequence}.parquet",
        "recognizers": {"gei": {"model": "gei"}, "network": NETWORK},
        "splits": {"open": {"train": {"subjects": names[::2]}, "tests": {"unseen": test}}},
        "device": "cpu",
    }
    Path("study.yaml").write_text(json.dumps(study))


def peak_megabytes(job):
    command = [sys.executable, "-m", "gaitprivacy", "stage", job.stage, job.name]
    child = subprocess.Popen([*command, "--study=study.yaml"], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, job.name
    return usage.ru_maxrss * 1024 / 1e6


def run(inputs, folder):
    measured = {}
    for people in SIZES:
        (folder / str(people)).mkdir()
        with chdir(folder / str(people)):
            write_study(people)
            for job in Plan(load_study([Path("study.yaml")])).jobs:
                if job.stage in ("check", "ingest"):
                    run_job(job, Hardware())
                elif job.stage in ("train", "evaluate"):
                    name = f"{job.stage} {job.name.partition('/')[0]}"
                    measured.setdefault(name, []).append((peak_megabytes(job), data_megabytes(job)))
    rows = [
        [name, *(f"{value:.0f}" for value in (low, high, high - low, more - less))]
        for name, ((low, less), (high, more)) in measured.items()
    ]
    peaks = [f"Peak MB, {people // 2 * SCENES} walks" for people in SIZES]
    print_table(["Job", *peaks, "Growth of the peak", "Growth of the request"], rows)
