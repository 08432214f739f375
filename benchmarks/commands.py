"""`doctor`, and then `export`, `forget`, `walks` and `verify` on a small and a large input."""

import shutil
from contextlib import chdir

from benchmarks import memory
from benchmarks.timing import command, print_table
from helpers.builders import save_study

PEOPLE = 10, 200  # with ten clips of silhouettes each
LENGTHS = 60, 600  # frames at 720p
STUDY = "--study", "study.yaml"


def on_results(folder, people):
    folder.mkdir()
    with chdir(folder):
        memory.write_study(people)
    for stage in ("check", "ingest"):
        command(folder, "gaitprivacy", "stage", stage, *STUDY)
    lines = {
        "export": ["export", "study.yaml", "exported"],
        "forget SUBJECT": ["forget", "p0"],
        "forget --all": ["forget", "--all"],
    }
    return {name: command(folder, "gaitprivacy", *line) for name, line in lines.items()}


def on_video(folder, video, frames):
    recordings, delivered = f"recordings-{frames}", f"{frames}.mp4"
    (folder / recordings).mkdir()
    shutil.copy(video, folder / recordings)
    blur = "anonymize", video, delivered, "--method", "blur", "--no-check"
    command(folder, "gaitprivacy", *blur, *STUDY)  # it also converts the models
    lines = {
        "walks": ["walks", recordings, "--out", f"walks-{frames}"],
        "verify": ["verify", video, delivered, "--out", f"check-{frames}"],
    }
    return {
        name: command(folder, "gaitprivacy", *line, *STUDY, statuses=(0, 3))  # 3: someone shows
        for name, line in lines.items()
    }


def print_sizes(sizes, small, large):
    header = [cell for size in sizes for cell in (f"{size}: seconds", "Peak MB")]
    print_table(["Command", *header], [[f"`{own}`", *small[own], *large[own]] for own in small])


def run(inputs, folder):
    doctor = command(folder, "gaitprivacy", "doctor")
    print_table(["Command", "Seconds", "Peak MB"], [["`doctor`", *doctor]])
    timed = (on_results(folder / str(people), people) for people in PEOPLE)
    print_sizes([f"{people * memory.SCENES:,} clips" for people in PEOPLE], *timed)
    save_study(inputs.detectors(), folder / "study.yaml")
    timed = (on_video(folder, inputs.videos(frames)[0], frames) for frames in LENGTHS)
    print_sizes([f"{frames} frames" for frames in LENGTHS], *timed)
