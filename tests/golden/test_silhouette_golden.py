"""Alignment, networks and losses against the outputs of OpenGait, on the GPU if there is one."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.silhouettes import Silhouettes, align
from gaitprivacy.nn.matching import distances
from gaitprivacy.recognizers.silhouette.learner import FrameNetwork, Output, crop
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.study.settings.classifiers import ScoNet
from gaitprivacy.study.settings.silhouette_networks import DeepGaitV2, GaitBase, GaitGL, GaitSet

MODELS = {
    "gaitset": GaitSet,
    "gaitbase": GaitBase,
    "deepgaitv2_p3d": DeepGaitV2,
    "gaitgl": GaitGL,
}
HARDWARE = Hardware()
DEVICE = HARDWARE.torch_device()


@pytest.fixture
def golden(shared):
    return lambda name: load_file(shared / "golden" / "silhouette" / f"{name}.safetensors")


@pytest.fixture
def checkpoint(golden, tmp_path):
    """The weights in a file like OpenGait's."""

    def write(name):
        state = {"model": golden(f"{name}.weights"), "optimizer": {}, "iteration": 1}
        torch.save(state, tmp_path / "model.pt")
        return str(tmp_path / "model.pt")

    return write


def walks(golden, length=None):
    return [
        Silhouettes(frames, np.arange(len(frames)) / 25, np.tile([0, 0, 64, 64], (len(frames), 1)))
        for frames in golden("inputs")["aligned_uint8"][:, :length].numpy()
    ]


def check_logits(network, frames, expected):
    logits = network.to(DEVICE)(frames.to(DEVICE)).logits
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0, check_device=False)


def test_alignment(golden):
    tensors = golden("pretreatment")
    cases = [key.removesuffix(".raw") for key in tensors if key.endswith(".raw")]
    assert len(cases) == 13
    for case in cases:
        aligned = align(tensors[f"{case}.raw"].numpy())
        assert (aligned is not None) == (f"{case}.aligned" in tensors), case
        if aligned:
            frame = torch.from_numpy(aligned.frame).float()
            assert (frame - tensors[f"{case}.aligned"]).abs().max() <= 1, case
            assert (crop(frame) - 255 * tensors[f"{case}.network_input"]).abs().max() < 1.01, case


@pytest.mark.parametrize("name", MODELS)
def test_embeddings_logits_and_distances(name, golden, checkpoint):
    model, path = MODELS[name](precision="float32"), checkpoint(name)
    expected = golden(f"{name}.expected")
    embeddings = invoke(model).embedder(walks(golden), HARDWARE)(path)
    np.testing.assert_allclose(embeddings, expected["embeddings"], atol=1e-4)
    apart = distances(embeddings[:1], embeddings[1:])
    np.testing.assert_allclose(apart, expected["dist_euc"], atol=1e-4)
    short = invoke(model).embedder(walks(golden, 2), HARDWARE)(path)
    np.testing.assert_allclose(short, expected["embeddings_first_2_frames"], atol=1e-4)
    check_logits(invoke(model).load(path), golden("inputs")["x"], expected.get("logits"))


@pytest.mark.parametrize("name", MODELS)
def test_mixed_precision_moves_a_walk_far_less_than_walks_differ(name, golden, checkpoint):
    expected = golden(f"{name}.expected")
    embeddings = invoke(MODELS[name]()).embedder(walks(golden), HARDWARE)(checkpoint(name))
    moved = distances(embeddings, expected["embeddings"].numpy()).diagonal()
    assert moved.max() < 0.15 * expected["dist_euc"].min()


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (DeepGaitV2, "deepgaitv2_2d"),
        (DeepGaitV2, "deepgaitv2_3d"),
        (DeepGaitV2, "gaitbase"),
        (GaitBase, "deepgaitv2_p3d"),
        (GaitSet, "gaitpart"),
        (GaitGL, "gaitset"),
    ],
)
def test_another_models_checkpoint_is_refused(kind, name, checkpoint):
    with pytest.raises(AuditError, match=f"not hold a whole {kind.__name__} network"):
        invoke(kind()).load(checkpoint(name))


def test_losses(golden):
    given = {name: tensor.to(DEVICE) for name, tensor in golden("losses").items()}

    class Fixed(FrameNetwork):
        def maps(self, frames):
            return []

        def describe(self, maxima):
            return Output(given["embeddings"], given["logits"])

    learner = invoke(GaitBase(augment=False))
    terms = learner.losses(Fixed(), torch.zeros(8, 1, 64, 64), given["labels"])
    assert terms["triplet"].item() == pytest.approx(
        given["triplet_per_part"].mean().item(), abs=1e-5
    )
    assert terms["cross-entropy"].item() == pytest.approx(given["cross_entropy"].item(), abs=1e-5)


@pytest.mark.usefixtures("here")
def test_sconet(golden):
    weights, expected, inputs = map(golden, ("sconet.weights", "sconet.expected", "inputs"))
    torch.save({"model": weights}, "sconet.pt")
    model = ScoNet(checkpoint="sconet.pt", iterations=0, precision="float32")
    check_logits(invoke(model.network()).load("sconet.pt"), inputs["x"], expected["logits"])

    boxes, three = np.tile([0, 0, 64, 64], (10, 1)), np.arange(3)
    walks = [Silhouettes(x, np.arange(10) / 25, boxes) for x in inputs["aligned_uint8"].numpy()]
    predict = invoke(model, walks, three, three, 25, "model", HARDWARE)
    assert predict(walks).tolist() == expected["logits"].mean(2).argmax(1).tolist()
    with pytest.raises(AuditError, match="knows 3 classes, and the sheet has 2"):
        invoke(model, walks, three % 2, three, 25, "other", HARDWARE)
