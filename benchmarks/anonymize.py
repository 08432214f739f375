"""`gaitprivacy anonymize` on a short and a long 720p video, by each method that learns nothing."""

from benchmarks.stages import PLAIN
from benchmarks.timing import cells, measured, print_table
from helpers.builders import save_study

LENGTHS = 60, 600
STATUSES = 0, 3  # the check may find someone exposed, as it must after `none`


def anonymize(folder, video, method, *more):
    options = ["--method", method, "--study", "study.yaml", "--force", *more]
    arguments = "anonymize", video, "out.mp4", *options
    return measured(folder, "-m", "gaitprivacy", *arguments, statuses=STATUSES)


def run(inputs, folder):
    save_study(inputs.detectors(), folder / "study.yaml")
    short, long = (inputs.videos(frames)[0] for frames in LENGTHS)
    anonymize(folder, short, "blur")  # the first run converts the models
    rows = [
        [
            f"`{method}`",
            *cells(anonymize(folder, short, method)),
            *cells(anonymize(folder, long, method)),
        ]
        for method in PLAIN.split()
    ]
    header = [cell for frames in LENGTHS for cell in (f"{frames} frames: seconds", "Peak MB")]
    print_table(["Method", *header], rows)
