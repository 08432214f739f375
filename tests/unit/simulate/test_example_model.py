import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file

from gaitprivacy.simulate.example_model import ARCHITECTURE, Sample, Sampler, pose_loss, train
from gaitprivacy.simulate.walk import simulate_walk
from gaitprivacy.study.settings.cohort import SCENES, Cohort
from gaitprivacy.vision.lifting import draw_pose
from gaitprivacy.vision.yolo.offline import ultralytics

SHIPPED = Path(__file__).parents[3] / "resources/example/pose.safetensors"
PADDING = 6  # rows above and below a frame in the 192 × 320 letterbox
THRESHOLD = 0.25


def load(path):
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
    assert metadata["trained_on"] == "simulated"
    assert json.loads(metadata["architecture"]) == ARCHITECTURE
    model = ultralytics.nn.tasks.PoseModel(json.loads(metadata["architecture"]), verbose=False)
    model.load_state_dict(load_file(path))
    return model.eval()


@pytest.fixture(scope="module")
def model():
    return load(SHIPPED)


def candidates(model, image):
    """[N, 56] box, score and joints of the cells above the threshold, best first."""
    padded = np.pad(image, ((PADDING, PADDING), (0, 0), (0, 0)), constant_values=114)
    with torch.no_grad():
        cells = model(torch.from_numpy(padded).permute(2, 0, 1).flip(0)[None] / 255)[0][0].T
    cells = cells[cells[:, 4] > THRESHOLD]
    return cells[cells[:, 4].argsort(descending=True)].numpy()


def test_the_shipped_file_is_small():
    assert SHIPPED.stat().st_size <= 5_000_000


@pytest.mark.parametrize("kind", ["plain", "avatar", "blur"])
def test_the_shipped_model_finds_the_examples_walkers(model, kind):
    cohort, errors = Cohort(), []
    for index in range(22):
        walk = simulate_walk(cohort, index % 10, SCENES[index % 6], cohort.headings[index % 11])
        frame = 7 * index % len(walk.joints)
        image, truth, height = walk.background, walk.joints[frame], 0.93 * walk.heights[frame]
        if kind == "avatar":
            draw_pose(image, truth, height)
        else:
            walk.draw(image, frame)
        if kind == "blur":
            image = cv2.GaussianBlur(image, (0, 0), 0.02 * height)
        found = candidates(model, image)
        assert len(found)
        assert np.ptp(found[:, :2], axis=0).max() < 0.1 * height  # all are the same person
        joints = found[0, 5:].reshape(17, 3)
        assert joints[:, 2].min() > 0.9
        errors.append(np.linalg.norm(joints[:, :2] - (0, PADDING) - truth, axis=1).mean() / height)
    assert np.mean(errors) < 0.02


@pytest.mark.parametrize("scene", ["nm-01", "ch-01"])
def test_the_shipped_model_finds_no_one_in_an_empty_room(model, scene):
    assert not len(candidates(model, simulate_walk(Cohort(), 0, scene, 0).background))


@pytest.mark.parametrize("seed", range(4))
def test_the_loss_favours_the_truth_and_copes_with_an_empty_picture(model, seed):
    sampler = Sampler(seed)
    samples = [sampler.sample() for _ in range(4)]
    images = torch.from_numpy(np.stack([sample.image for sample in samples]))
    with torch.no_grad():
        outputs = model(images.permute(0, 3, 1, 2).flip(1) / 255)[1]
    shifted = [Sample(s.image, s.joints + 4, s.boxes) for s in samples]
    empty = [Sample(s.image, s.joints[:0], s.boxes[:0]) for s in samples]
    assert pose_loss(outputs, samples) < 0.5 * pose_loss(outputs, shifted)
    assert pose_loss(outputs, samples) < pose_loss(outputs, empty) < np.inf


def test_training_is_seeded_and_moves_every_kernel(tmp_path):
    weights = {}
    for name, iterations in [("first", 2), ("again", 2), ("shorter", 1)]:
        train(tmp_path / name, iterations)
        weights[name] = load(tmp_path / name).state_dict()
    for name, tensor in weights["first"].items():
        assert torch.equal(tensor, weights["again"][name])
        if tensor.ndim == 4 and "dfl" not in name:  # that one is fixed by design
            assert not torch.equal(tensor, weights["shorter"][name]), name
