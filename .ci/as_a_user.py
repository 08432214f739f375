"""Uses the installed command in the working directory, and checks what it writes."""

import importlib
import json
import pkgutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import gaitprivacy

FRAMES, CLIPS, CLIP = 12, 8, "03/nm-02/090"
NETWORK = {"widths": [8] * 4, "embedding": 8, "batch_walks": 2, "frames": 6, "iterations": 4}
STUDY = {
    "simulate": {"people": 4, "scenes": ["nm-01", "nm-02"], "headings": [90], "frames": FRAMES},
    "pose": {"weights": "example", "imgsz": 320},
    "segmentation": {"method": "background"},
    "anonymizers": {"blur": {"method": "blur"}},
    "recognizers": {"linear": {"model": "linear"}, "net": {"model": "gpgait++", **NETWORK}},
    "splits": {
        "open": {
            "train": {"subjects": ["01", "02"]},
            "tests": {
                "unseen": {"subjects": ["03", "04"], "gallery": ["nm-01"], "probe": ["nm-02"]}
            },
        }
    },
}


def command(*arguments: str) -> str:
    program = Path(sys.executable).with_name("gaitprivacy")
    done = subprocess.run(
        [program, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def frames(path: str) -> np.ndarray:
    """[frames, height, width, 3], by another decoder than the product's."""
    video, images = cv2.VideoCapture(path), []
    while (image := video.read()[1]) is not None:
        images.append(image)
    return np.array(images, int)


def check_package() -> None:
    assert Path(gaitprivacy.__file__).is_relative_to(sys.prefix)
    assert command("--version") == f"gaitprivacy {version('gaitprivacy')}\n"
    for module in pkgutil.walk_packages(gaitprivacy.__path__, "gaitprivacy."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)


def check_study() -> None:
    Path("study.yaml").write_text(json.dumps(STUDY))
    command("run", "study.yaml")
    found = pd.read_parquet(f"results/poses/original/{CLIP}.parquet").query("walker")
    truth = pd.read_parquet(f"results/truth/poses/{CLIP}.parquet")
    assert list(found["frame"]) == list(range(FRAMES))
    error = np.abs(found.filter(regex="_[xy]$").values - truth.filter(regex="_[xy]$").values)
    assert np.median(error) < 3, error

    tables = {path.stem: pd.read_csv(path) for path in Path("results/tables").glob("*.csv")}
    assert list(tables["coverage"]["frames"]) == [FRAMES] * CLIPS
    assert (tables["coverage"]["exposed_frames"] == 0).all()
    assert tables["displacement"]["median"].between(0, 10, "neither").all()
    assert set(tables["accuracy"]["recognizer"]) >= set(STUDY["recognizers"])
    assert np.isfinite(tables["loss"]["loss"]).all()
    assert list(tables["verdicts"]["verdict"]) == ["inconclusive"]  # two people are too few
    assert "inconclusive" in Path("results/report.html").read_text("utf-8").lower()


def check_anonymize() -> None:
    source = f"results/recordings/{CLIP}.mp4"
    command("anonymize", source, "out.mp4", "--method", "mask-out", "--study", "study.yaml")
    before, after = frames(source), frames("out.mp4")
    assert after.shape == before.shape
    assert len(after) == FRAMES
    truth = pd.read_parquet(f"results/truth/poses/{CLIP}.parquet")
    x, y = (truth.filter(regex=f"_{axis}$").values.round().astype(int) for axis in "xy")
    joints = np.arange(FRAMES)[:, None], y, x
    assert np.ptp(before[joints]) > 60
    assert np.ptp(after[joints]) < 20  # one flat grey
    assert np.median(np.abs(after - before)) < 5  # and the scene is kept


if __name__ == "__main__":
    check_package()
    if sys.argv[1] == "wheel":
        check_study()
        check_anonymize()
    else:
        assert "Job stats" in command("run", "--dry-run")
