"""Times a dry run of a CASIA-B-sized study with three anonymizers, and of one ten times as large.

python tests/benchmarks/planning.py
"""

import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import yaml

SCENES = [f"nm-0{i}" for i in range(1, 7)] + ["bg-01", "bg-02", "cl-01", "cl-02"]
VIEWS = [f"{angle:03}" for angle in range(0, 181, 18)]


def dry_run(people, folder):
    subjects = [f"{number:04}" for number in range(people)]
    for subject, scene in product(subjects, SCENES):
        (walks := folder / "videos" / subject / scene).mkdir(parents=True)
        for view in VIEWS:
            (walks / f"{view}.mp4").touch()
    cut = people * 74 // 124
    test = {"subjects": subjects[cut:], "gallery": SCENES[:4], "probe": SCENES[4:]}
    study = {
        "recordings": "videos/{subject}/{scene}/{sequence}.mp4",
        "anonymizers": {name: {"method": name} for name in ("blur", "pixelate", "avatar")},
        "splits": {"open": {"train": {"subjects": subjects[:cut]}, "tests": {"unseen": test}}},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    started = time.perf_counter()
    command = [sys.executable, "-m", "gaitprivacy", "run", "study.yaml", "--dry-run"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    for people in (124, 1240):
        with tempfile.TemporaryDirectory() as scratch:
            clips = people * len(SCENES) * len(VIEWS)
            print(f"{clips:,} clips: {dry_run(people, Path(scratch)):.1f} s")
