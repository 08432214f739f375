import json
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.data.tracking import overlap
from gaitprivacy.data.video.reader import Video
from gaitprivacy.study.settings.detectors import Detr
from gaitprivacy.study.weights.download import fetch_weights
from gaitprivacy.vision.detectors import load_finder

pytestmark = pytest.mark.usefixtures("here")


def test_the_published_model_is_downloaded_and_finds_labelled_people(shared):
    settings = Detr(imgsz=320)
    [marker] = settings.downloads()
    fetch_weights(Path(marker), None)
    (image,) = Video(Source(str(shared / "data/crowds/campus.mp4"), 0, 0))
    masks = load_finder(settings, Hardware())([np.zeros_like(image), image], None)
    assert {mask.frame for mask in masks} == {1}
    labels = np.loadtxt(shared / "data/crowds/campus.csv", delimiter=",", skiprows=1)[:3, 2:6]
    labels[:, 2:] += labels[:, :2]
    assert (overlap(labels, np.array([mask.box for mask in masks])).max(1) > 0.6).all()


def test_a_folder_that_holds_something_else_is_refused():
    Path("model").mkdir()
    Path("model/model.safetensors").touch()
    Path("model/config.json").write_text(json.dumps({"model_type": "dinov2"}))
    with pytest.raises(ValidationError, match="holds a dinov2 model, not DETR"):
        Detr(weights="model")
