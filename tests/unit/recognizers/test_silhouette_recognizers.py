from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from gaitprivacy.core import layout
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.nn import loop
from gaitprivacy.nn.matching import distances
from gaitprivacy.recognizers.base import TrainingSet
from gaitprivacy.recognizers.silhouette import gaitbase, learner
from gaitprivacy.recognizers.silhouette.gei import follow
from gaitprivacy.simulate.walk import simulate_walk
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.study.settings.cohort import Cohort
from gaitprivacy.study.settings.recognizers import GEI
from gaitprivacy.study.settings.silhouette_networks import DeepGaitV2, GaitBase, GaitGL, GaitSet
from helpers.builders import CPU
from helpers.walks import as_silhouettes

pytestmark = pytest.mark.usefixtures("here")
WIDTHS = {GaitSet: (4, 4, 8), GaitBase: (4, 4, 8, 8), DeepGaitV2: (4, 4, 8, 8), GaitGL: (4, 4, 8)}


def tiny(kind, **changes):
    return kind(**{"widths": WIDTHS[kind], "batch_walks": 2, "frames": 3} | changes)


@cache
def pictures(person, scene):
    walk = simulate_walk(Cohort(frames=36), person, scene, 90)
    return [(mask > 0).astype(np.uint8) * 255 for _, mask in walk.frames()]


@cache
def simulated(person, scene="nm-01"):
    return as_silhouettes(pictures(person, scene))


def training_set(folder, people=3):
    walks = [simulated(person, scene) for person in range(people) for scene in ("nm-01", "nm-02")]
    return TrainingSet(walks, np.arange(people).repeat(2), np.zeros(len(walks), int), 0, folder)


def trained(model, walks, people=3):
    invoke(model).train(training_set("model", people), CPU)
    return invoke(model).embedder(walks, CPU)(layout.checkpoint("model", model.checkpoints()[-1]))


@pytest.mark.parametrize(
    ("model", "classes", "expected"),
    [
        (GaitBase(), 74, 7_305_408),
        (DeepGaitV2(), 74, 8_339_392),
        (DeepGaitV2(blocks=(1, 4, 4, 1)), 3000, 25_492_160),
        (GaitSet(), 74, 2_594_592),
        (GaitGL(), 74, 3_096_673),
    ],
)
def test_full_size_networks_have_the_published_parameter_counts(model, classes, expected):
    assert sum(p.numel() for p in invoke(model).build(classes).parameters()) == expected


@pytest.mark.parametrize(
    ("kind", "optimizer", "rate", "drops", "end"),
    [
        (GaitBase, torch.optim.SGD, 0.1, [20_000, 40_000, 50_000], 60_000),
        (DeepGaitV2, torch.optim.SGD, 0.1, [20_000, 40_000, 50_000], 60_000),
        (GaitSet, torch.optim.SGD, 0.1, [10_000, 20_000, 30_000], 40_000),
        (GaitGL, torch.optim.Adam, 1e-4, [70_000], 80_000),
    ],
)
def test_published_schedules(kind, optimizer, rate, drops, end):
    network, schedule = torch.nn.Linear(1, 1), invoke(kind()).schedule()
    ours = invoke(kind()).optimizer(network)
    assert (type(ours), ours.defaults["weight_decay"], schedule.steps) == (optimizer, 5e-4, end)
    for passed, step in enumerate(drops):
        for at, expected in (step - 1, rate / 10**passed), (step, rate / 10 ** (passed + 1)):
            loop._update(ours, network.weight.sum(), *schedule.at(at), at)
            assert ours.param_groups[0]["lr"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "untouched"),
    [(gaitbase.ROTATE_AND_ERASE, 0.7**2), (gaitbase.TILT_MIRROR_AND_ROTATE, 0.8**3)],
)
def test_one_augmentation_serves_a_whole_walk(change, untouched):
    torch.manual_seed(0)
    walk = torch.rand(64, 64).expand(2, 64, 64)
    changed = torch.stack([change(walk) for _ in range(1200)])
    assert torch.equal(changed[:, 0], changed[:, 1])
    same = (changed == walk[..., 10:-10]).flatten(1).all(1)
    assert same.float().mean().item() == pytest.approx(untouched, abs=0.06)


@pytest.mark.parametrize("kind", WIDTHS)
def test_interrupted_training_ends_with_the_same_weights(kind, monkeypatch):
    model = tiny(kind, iterations=4, checkpoint_every=2)
    invoke(model).train(training_set("unbroken"), CPU)
    update = loop._update

    def die_at_the_last(*arguments):
        if arguments[-1] == 4:
            monkeypatch.setattr(loop, "_update", update)
            raise KeyboardInterrupt
        update(*arguments)

    monkeypatch.setattr(loop, "_update", die_at_the_last)
    with pytest.raises(KeyboardInterrupt):
        invoke(model).train(training_set("broken"), CPU)
    invoke(model).train(training_set("broken"), CPU)
    ends = [load_file(layout.checkpoint(folder, 4)) for folder in ("unbroken", "broken")]
    torch.testing.assert_close(*ends, atol=0, rtol=0)


@pytest.mark.parametrize("kind", WIDTHS)
def test_training_goes_on_from_a_checkpoint_of_other_people(kind):
    first = trained(tiny(kind, size="small", iterations=1), [simulated(0)], people=2)
    model = kind(checkpoint=layout.checkpoint("model", 1), iterations=2)
    invoke(model).train(training_set("on"), CPU)
    after = invoke(model).embedder([simulated(0)], CPU)(layout.checkpoint("on", 2))
    assert after.shape == first.shape
    assert not np.allclose(after, first)
    assert np.allclose(np.linalg.norm(after, axis=1), 1) == model.unit


@pytest.mark.parametrize("kind", WIDTHS)
@pytest.mark.parametrize("length", [1, 13, 14, 15, 41])
def test_a_walk_in_pieces_gives_what_it_gives_whole(kind, length, monkeypatch):
    monkeypatch.setattr(learner, "PIECE_FRAMES", 6)
    torch.manual_seed(0)
    ours = invoke(tiny(kind, fold=True, precision="float32"))
    network, frames = ours.build(3).eval(), torch.rand(1, length, 64, 44, requires_grad=True)
    pieces, whole = ours.embedding(network, frames), network(frames).embeddings
    torch.testing.assert_close(pieces, whole, atol=1e-5 * whole.abs().max().item(), rtol=0)
    gradient = torch.autograd.grad(pieces.square().sum(), frames)[0]
    assert gradient.isfinite().all()
    assert gradient.any()


@pytest.mark.parametrize("model", [GEI(), tiny(GaitSet, size="small", iterations=2)])
def test_a_walk_and_its_mirror_image_look_alike(model):
    mirrored = as_silhouettes([picture[:, ::-1].copy() for picture in pictures(0, "nm-01")])
    assert mirrored.heads_left != simulated(0).heads_left
    embeddings = trained(model, [simulated(0), mirrored, simulated(1), simulated(2)])
    _, itself, *others = distances(embeddings[:1], embeddings)[0]
    assert itself < 0.2 * min(others)


def test_a_walk_on_the_spot_is_never_mirrored():
    walk = simulated(0)
    boxes = walk.boxes[0] - np.linspace(0, 2, len(walk.boxes))[:, None]
    assert np.array_equal(replace(walk, boxes=boxes).heading_right(), walk.frames)


def test_gei_recognizes_people_whom_it_has_not_seen():
    walks = [simulated(person, scene) for scene in ("nm-01", "nm-02") for person in range(3, 19)]
    probes, gallery = np.split(trained(GEI(), walks), 2)[::-1]
    hits = (distances(probes, gallery).argmin(1) == np.arange(16)).sum()
    assert hits >= 8  # guessing gives one


def test_the_cadence_of_silhouettes_follows_the_frame_rate():
    cadences = [np.exp(follow(as_silhouettes(pictures(0, "nm-01"), r)).pace[0]) for r in (30, 24)]
    assert cadences[1] / cadences[0] == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize("length", [1, 8])
def test_gei_takes_walks_that_show_nothing(length):
    blocks = np.full((length, 64, 64), 255, np.uint8)
    walk = Silhouettes(blocks, np.arange(length) / 25, np.tile([0.0, 0, 64, 64], (length, 1)))
    invoke(GEI()).train(TrainingSet([walk] * 4, np.arange(4) // 2, np.zeros(4, int), 0, "."), CPU)
    assert np.isfinite(
        invoke(GEI()).embedder([walk, simulated(0)], CPU)(layout.checkpoint(".", 0))
    ).all()
