"""GPGait, GaitTR and GaitGraph2: their published settings, their inputs, and that they learn."""

import math

import numpy as np
import pytest
import torch
from pydantic import ValidationError

from gaitprivacy.core import code_keys, layout
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.skeleton import MIRROR
from gaitprivacy.nn.matching import distances
from gaitprivacy.recognizers.base import TrainingSet
from gaitprivacy.recognizers.pose import gaitgraph2, gaittr
from gaitprivacy.recognizers.pose.inputs import mirror_some, reverse_some, shift
from gaitprivacy.simulate.walk import simulate_walk
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.study.settings.cohort import Cohort
from gaitprivacy.study.settings.pose_networks import GaitGraph2, GaitTR, GPGait, GPGaitPlusPlus
from helpers.walks import as_walk

HARDWARE = Hardware(1)  # the GPU, if there is one


@pytest.mark.parametrize(
    ("kind", "expected"), [(GPGait, 3_654_810), (GaitTR, 512_010), (GaitGraph2, 350_822)]
)
def test_published_parameter_counts(kind, expected):
    assert sum(p.numel() for p in invoke(kind()).build(74).parameters()) == expected


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (GPGait(), (4, 32, 40_000, 0.001, True)),
        (GPGait(recipe="ccpg"), (4, 32, 40_000, 0.002, False)),
        (GaitTR(), (4, 64, 40_000, 0.001, True)),
        (GaitGraph2(), (None, 768, 500, 0.005, True)),
        (GaitGraph2(recipe="improved"), (64, 2, 3000, 0.005, True)),
    ],
)
def test_published_recipes(model, expected):
    batch = model.batch_people, model.batch_walks
    assert (*batch, model.iterations, model.learning_rate, model.augment) == expected
    assert (model.frames, model.checkpoint_every) == (60, 1000)
    assert type(model)(**model.model_dump()) == model


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (GPGait, {"pct_start": 0.5, "div_factor": 100, "three_phase": True}),
        (
            GaitTR,
            {"pct_start": 0.475, "div_factor": 100, "final_div_factor": 1e3, "three_phase": True},
        ),
        (GaitGraph2, {}),
    ],
)
def test_schedules_are_pytorchs_one_cycle(kind, options):
    model = kind(iterations=50)
    optimizer = torch.optim.Adam([torch.zeros(1)])
    theirs = torch.optim.lr_scheduler.OneCycleLR(optimizer, model.learning_rate, 50, **options)
    for step in range(50):
        group = optimizer.param_groups[0]
        expected = pytest.approx((group["lr"], group["betas"][0]), rel=1e-9)
        assert invoke(model).schedule().at(step) == expected
        optimizer.step()
        theirs.step()


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (GPGait, {"checkpoint": __file__}, "does not store `upright`"),
        (GPGait, {"trunk_blocks": 4}, "more entries"),
        (GaitTR, {"widths": [48]}, "multiple of 32"),
        (GaitGraph2, {"recipe": "ccpg"}, "vanilla"),
    ],
)
def test_impossible_settings_are_refused(kind, settings, message):
    with pytest.raises(ValidationError, match=message):
        kind(**settings)


@pytest.mark.parametrize(
    ("kind", "own"),
    [
        (GPGaitPlusPlus, "gpgait"),
        (GPGait, "gpgait"),
        (GaitTR, "gaittr"),
        (GaitGraph2, "gaitgraph2"),
    ],
)
def test_a_models_key_covers_its_code_and_no_other_models(kind, own, monkeypatch):
    read, module = set(), code_keys._module
    monkeypatch.setattr(code_keys, "_module", lambda name: read.add(name) or module(name))
    code_keys.code_of.__wrapped__(*kind().modules())
    assert "gaitprivacy.nn.loop" in read
    prefix = "gaitprivacy.recognizers."
    found = {name.removeprefix(prefix) for name in read if name.startswith(prefix) and module(name)}
    assert found == {f"pose.{own}", "pose", "pose.inputs", "pose.learner", "learner", "base"}


def moving_figure():
    """[4, 17, 3]: joint j is at (10 + j + t², 2j + t) in frame t, with confidence 0.5."""
    t, j = torch.meshgrid(torch.arange(4.0), torch.arange(17.0), indexing="ij")
    return torch.stack([10 + j + t**2, 2 * j + t, torch.full_like(t, 0.5)], -1).double()


def test_gaittr_inputs():
    knee = gaittr.describe(moving_figure()[..., :2])[:, 13]
    assert knee[1].tolist() == [24, 27, 13, 26, 3, 1, 8, 2, 2, 4]
    assert not knee[2:, 4:8].any()


def test_gaitgraph2_inputs():
    knee = gaitgraph2.describe(moving_figure()[None])[:, 0, 1, 13]
    expected = [[24, 27, 0.5, 13, 26], [3, 1, 0, 0.5, 2], [2, 4, 0, 0.5, math.atan(0.5)]]
    np.testing.assert_allclose(knee, expected, atol=1e-4)


def test_missing_joints_move_to_the_mean_one_after_another():
    walk = torch.full((2, 17, 3), 17.0, dtype=torch.float64)
    walk[1, [3, 8], 0] = 0
    repaired = gaitgraph2.repair(walk)
    np.testing.assert_allclose(repaired[1, [3, 8]], [[15, 17, 0], [15 + 15 / 17, 17, 0]])
    assert (repaired != walk).any(-1).sum() == 2


def test_whole_walks_are_mirrored_reversed_and_shifted():
    torch.manual_seed(0)
    walk = moving_figure()
    batch, mirrored = walk.expand(4000, -1, -1, -1), walk.clone()
    mirrored[..., 0] = walk[..., 0].flip(1)

    def share(changed, of):
        return (changed == of).flatten(1).all(1).double().mean()

    for changed, other, rate in [
        (mirror_some(batch), mirrored, 0.1),
        (reverse_some(batch), walk.flip(0), 0.5),
    ]:
        assert share(changed, other) == pytest.approx(rate, abs=0.03)
        assert share(changed, other) + share(changed, walk) == pytest.approx(1)
    moved = shift(batch, (4, 1)) - batch
    np.testing.assert_allclose(moved.amax((0, 1, 2)), [4, 1, 0], atol=0.02)
    np.testing.assert_allclose(moved.amin((0, 1, 2)), [-4, -1, 0], atol=0.02)
    assert moved.std((1, 2)).max() < 1e-9


def embed_untrained(model, walk):
    torch.manual_seed(0)
    learner = invoke(model)
    present = torch.ones(1, len(walk), 1, 1, dtype=torch.bool)
    return learner.embed(learner.build(2).eval(), learner.test_frames(walk)[None], present)


def test_gpgait_ignores_the_order_of_frames():
    model, walk = GPGait(size="small"), torch.from_numpy(simulated(0).joints)
    torch.testing.assert_close(embed_untrained(model, walk), embed_untrained(model, walk.flip(0)))


@pytest.mark.parametrize("kind", [GaitTR, GaitGraph2])
@pytest.mark.parametrize("normalise", [False, True])
def test_place_and_size_count_unless_normalised(kind, normalise):
    learner, walk = invoke(kind(normalise=normalise)), moving_figure()
    moved = walk * torch.tensor([2, 2, 1]) + torch.tensor([30, 10, 0])
    for frames in (learner.training_frames, learner.test_frames):
        assert torch.allclose(frames(walk), frames(moved), atol=1e-4) == normalise


def test_gaitgraph2_embeds_a_walk_its_reversal_and_its_other_side():
    model, walk = GaitGraph2(size="small", frames=30), torch.from_numpy(simulated(0).joints)
    thirds = embed_untrained(model, walk).chunk(3, 1)
    for third, view in zip(thirds[1:], (walk.flip(0), walk[:, MIRROR]), strict=True):
        first = embed_untrained(model, view).chunk(3, 1)[0]
        torch.testing.assert_close(first / first.norm(), third / third.norm())


def simulated(person, scene="nm-01", heading=90):
    points = simulate_walk(Cohort(frames=30), person, scene, heading).joints
    return as_walk(points, np.arange(30) / 30)


@pytest.mark.parametrize(
    ("kind", "recipe"),
    [
        (GPGait, "casia-b"),
        (GaitTR, "vanilla"),
        (GaitTR, "improved"),
        (GaitGraph2, "vanilla"),
        (GaitGraph2, "improved"),
    ],
)
def test_a_short_training_tells_people_apart(kind, recipe, tmp_path):
    people, steps = range(4), 200 if kind is GaitGraph2 else 60
    model = kind(size="small", recipe=recipe, iterations=steps, batch_walks=3, frames=10)
    walks = [simulated(p, "nm-01", heading) for p in people for heading in (80, 90, 100)]
    labels = np.repeat(people, 3)
    outcome = invoke(model).train(
        TrainingSet(walks, labels, 0 * labels, 0, str(tmp_path)), HARDWARE
    )
    early, late = (
        sum(row["loss"] for row in outcome.losses if first < row["iteration"] <= first + 10)
        for first in (0, steps - 10)
    )
    assert late < 0.7 * early

    probes = [simulated(p, "nm-02", heading) for p in people for heading in range(80, 100, 2)]
    embeddings = invoke(model).embedder(probes + walks, HARDWARE)(
        layout.checkpoint(str(tmp_path), steps)
    )
    nearest = distances(*np.split(embeddings, [len(probes)])).argmin(1)
    # Twice what guessing gives, which 40 guesses reach once in a thousand times.
    assert (labels[nearest] == np.repeat(people, 10)).mean() >= 0.5
