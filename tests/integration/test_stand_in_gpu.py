"""Every network, detector and anonymizer runs on a stand-in GPU, which finds planted faults."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from gaitprivacy.anonymizers.deepprivacy2.pipeline import Pipeline, load_networks
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.data.video.reader import Video
from gaitprivacy.recognizers.silhouette.learner import SilhouetteLearner, crop
from gaitprivacy.stages.doctor.checks import examine
from gaitprivacy.stages.doctor.networks import NETWORKS, try_network
from gaitprivacy.study.settings.appearance import DINOv2
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.study.settings.classifiers import ScoNet
from gaitprivacy.study.settings.detectors import Detr, MaskModel
from gaitprivacy.study.settings.generators import DeepPrivacy2
from gaitprivacy.study.settings.silhouette_networks import GaitSet
from gaitprivacy.study.weights import published
from gaitprivacy.study.weights.download import fetch_weights
from gaitprivacy.vision.cutouts import cut_out
from gaitprivacy.vision.detectors import load_finder
from helpers.pixels import film, tiny_dinov2
from helpers.stand_in_gpu import WrongDeviceError, stand_in_gpu
from helpers.wired_weights import DESIGN, NARROW, picture, write_weights
from helpers.workflow import run_study, tiny_study

pytestmark = pytest.mark.usefixtures("here")
GPU = Hardware(device="cuda")


@pytest.fixture
def card():
    with stand_in_gpu() as card:
        yield card
    assert card.operations


def on_card(*shape):
    return torch.ones(shape, device="cuda")


@pytest.mark.parametrize(
    "fault",
    [
        lambda: on_card(3) + torch.ones(3),
        lambda: torch.cat([on_card(3)[:1], torch.zeros(1)]),
        lambda: torch.nn.Linear(3, 1)(on_card(3)),
        lambda: torch.nn.Linear(3, 1).to("cuda")(torch.ones(3)),
        lambda: torch.ones(3)[on_card(1).long()],
        lambda: on_card(3).sin().numpy(),
        lambda: np.asarray(on_card(3)),
        lambda: torch.randn(3, device=on_card(1).device, generator=torch.Generator()),
    ],
)
def test_the_stand_in_refuses_what_cuda_does(card, fault):
    assert (on_card(3)[torch.arange(2)] * torch.tensor(2)).cpu().numpy().tolist() == [2, 2]
    with pytest.raises(WrongDeviceError):
        fault()


@pytest.mark.parametrize("model", NETWORKS)
def test_recognizers(card, model):
    assert "gradients within 0.0%" in try_network(model, GPU)


def test_a_walk_that_is_left_on_the_host_is_found(card, monkeypatch):
    def whole(self, walk, device):
        return crop(self.prepare(walk))[None] / 255

    monkeypatch.setattr(SilhouetteLearner, "whole", whole)
    with pytest.raises(WrongDeviceError):
        try_network(GaitSet, GPU)


def test_the_doctor_finds_a_card_that_computes_something_else(card, monkeypatch):
    def wrong(frames):
        return crop(frames).roll(8, -2) if frames.is_cuda else crop(frames)

    monkeypatch.setattr("gaitprivacy.recognizers.silhouette.learner.crop", wrong)
    with pytest.raises(AuditError, match="too far"):
        try_network(GaitSet, GPU)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_the_doctor_stops_at_a_card_that_is_missing():
    found = {own.name: own.passed for own in examine(None, "cuda", None)}
    assert found == dict.fromkeys(("versions", "cache", "weights", "codecs"), True) | {
        "card": False
    }


def test_the_clinical_classifier(card):
    frames = np.random.default_rng(0).integers(256, size=(4, 8, 64, 64), dtype=np.uint8)
    walks = [
        Silhouettes(own, np.arange(8) / 25, np.tile([0, 0, 64.0, 64], (8, 1))) for own in frames
    ]
    settings, labels = ScoNet(size="small", iterations=2), np.arange(4) % 2
    predict = invoke(settings, walks, labels, np.arange(4), 25, "model", GPU)
    assert set(predict(walks)) <= {0, 1}


def test_published_detectors(card, shared):
    (image,) = Video(Source(str(shared / "data/crowds/campus.mp4"), 0, 0))
    fetch_weights(Path(Detr().downloads()[0]), None)
    weights = str(shared / "weights/yolo11n-seg.pt")
    for settings in (MaskModel(weights=weights, imgsz=160), Detr(imgsz=192)):
        assert len(load_finder(settings, GPU)([image], None)) >= 3


def test_dinov2(card):
    images, poses = film("tinted", 0, 0)
    measure = invoke(DINOv2(weights=tiny_dinov2()).features, GPU)
    assert np.isfinite(measure(cut_out(images, poses, poses.box)[0])["walker"]).all()


@pytest.mark.parametrize("window", [False, True])
def test_deepprivacy2(card, window):
    write_weights(Path(), NARROW, replace(NARROW, groups=1), DESIGN)
    settings = DeepPrivacy2(weights=".", generator=f"./{published.GENERATOR}", window=window)
    networks = load_networks.__wrapped__(settings.files, True, False, GPU)
    image, people = picture(180, 0.5)
    result, replaced = Pipeline(settings, networks, np.zeros(1))(image, people)
    assert (result != image)[replaced].mean() > 0.8


def test_poses_and_the_anonymizers_that_learn(card):
    surrogate = {"model": "gaitset", "size": "small", "iterations": 1, "batch_walks": 2}
    search = {"surrogates": [surrogate], "iterations": 1}
    anonymizers = {
        "protector": {"method": "gaitprotector", **search},
        "pgd": {"method": "contour-pgd", **search},
        "figure": {"method": "mask-generator", "iterations": 1, "width": 2},
    }
    study = tiny_study(anonymizers=anonymizers, attacks=["naive"])
    study["simulate"] |= {"headings": [90], "frames": 6}
    run_study(study, until="anonymize")
    assert len(list(Path("results/videos").glob("*/*/*/*.mp4"))) >= 3 * 2
