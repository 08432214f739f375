"""With real weights, people whom one look at the frame misses are covered on both roads."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from gaitprivacy.core.source import Source
from gaitprivacy.data.formats.masks import read_masks
from gaitprivacy.data.video.reader import Video
from helpers.workflow import gaitprivacy, run_study

CLIP = "01/yard/1"


@pytest.mark.usefixtures("here")
def test_a_lying_and_a_distant_person_who_never_move(shared, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    image = cv2.resize(cv2.imread(str(shared / "data/cutouts/square.jpg")), (1080, 640))
    cutout = next(iter(np.load(shared / "data/cutouts/worker.npz").values()))
    people = []
    for (left, top), height, turns in [((150, 480), 110, 1), ((760, 280), 36, 0)]:
        scale = height / len(cutout)
        own = np.rot90(
            cv2.resize(cutout, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), turns
        )
        people.append(true := np.zeros(image.shape[:2], bool))
        true[top : top + own.shape[0], left : left + own.shape[1]] = own[..., 3] > 200
        image[true] = own[own[..., 3] > 200, :3]
    (folder := Path("clips", CLIP)).mkdir(parents=True)
    for frame in range(3):
        cv2.imwrite(str(folder / f"{frame}.png"), image)
    study = {
        "recordings": "clips/{subject}/{scene}/{sequence}",
        "pose": {"weights": str(shared / "weights/yolo11n-pose.pt"), "imgsz": 320},
        "segmentation": {"weights": str(shared / "weights/yolo11n-seg.pt"), "imgsz": 320},
        "anonymizers": {"white": {"method": "mask-out", "grey": 255}},
        "recognizers": {},
    }
    run_study(study, until="anonymize")
    assert read_masks(f"results/masks/original/{CLIP}.parquet") == []
    gaitprivacy(
        "anonymize", folder, "out.mp4", "--method", "white", "--study", "study.yaml", "--no-check"
    )
    for path in (f"results/videos/white/{CLIP}.mp4", "out.mp4"):
        for covered in Video(Source(path)):
            white = covered.min(2) > 235
            assert min(white[true].mean() for true in people) > 0.97
            assert white.mean() < 0.04
