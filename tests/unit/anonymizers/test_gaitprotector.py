import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from scipy import ndimage

from gaitprivacy.anonymizers.base import Setup
from gaitprivacy.anonymizers.gaitprotector.energy import measured
from gaitprivacy.anonymizers.gaitprotector.masks import iou, outline, posture, tidied
from gaitprivacy.anonymizers.gaitprotector.objective import Objective
from gaitprivacy.anonymizers.gaitprotector.pieces import joined, pieces
from gaitprivacy.anonymizers.gaitprotector.surrogates import load_surrogates
from gaitprivacy.anonymizers.gaitprotector.walkers import Walker, simulated_target
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.silhouettes import Silhouettes, align
from gaitprivacy.recognizers.silhouette import gei
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.study.settings.protectors import ContourPGD, GaitProtector
from gaitprivacy.study.weights import priors
from helpers.video_model import save_video_model

CPU = Hardware(device="cpu")
BRIEF = {"size": "small", "iterations": 25, "frames": 4}
SURROGATES = [{"model": "gaitset", **BRIEF}, {"model": "gaitbase", **BRIEF}]


def walk(person, frames=16, heading=90, take=0):
    walker, times = Walker.draw(np.random.default_rng(person), 2), np.arange(frames) / 15
    images = walker.film(times, heading, 5, np.random.default_rng([person, take]))
    left = 70 * times * np.sin(np.radians(heading))
    boxes = np.c_[left, 0 * left, left + 96, 0 * left + 96]
    return Silhouettes(np.stack([align(image).frame for image in images]), times, boxes)


def with_bag(plain):
    frames = plain.frames.copy()
    frames[:, 14:28, 22:32] = 255
    return replace(plain, frames=frames)


def examples(people):
    walks = {Clip(str(p), "nm", "0", "", label="plain"): walk(p) for p in people}
    walks |= {Clip(str(p), "bg", "1", "", label="bag"): with_bag(walk(p, take=1)) for p in people}
    return SimpleNamespace(silhouettes=lambda: walks)


@pytest.fixture(scope="module")
def setup(tmp_path_factory):
    setup = Setup(CPU, tmp_path_factory.mktemp("fitted"))
    method = GaitProtector(surrogates=SURROGATES, prior="fitted", prior_iterations=2)
    invoke(method.fitting(), examples(range(10, 14)), setup.fitted, CPU)
    return setup


def protect(setup, source, target=None, kind=GaitProtector, seed=0, **settings):
    targets = "simulated" if target is None else "gallery"
    method = kind(**{"surrogates": SURROGATES, "iterations": 8, "targets": targets} | settings)
    return invoke(method, source, target, np.random.default_rng(seed), setup)


def distance(setup, frames, other):
    embedders = load_surrogates(GaitProtector(surrogates=SURROGATES).surrogates, setup).networks
    a, b = torch.tensor(frames) / 255, torch.tensor(other.frames) / 255
    return np.array([(f(a, False) - f(b, False)).norm(dim=0).mean() for f in embedders])


def overlap(frames, other):
    return iou(torch.tensor(frames > 127), torch.tensor(other > 127)).mean().item()


def test_posture_by_hand():
    masks = torch.zeros(1, 64, 64)
    masks[0, :4, 40:46] = masks[0, 4:8, 22] = masks[0, 4:8, 42] = 1
    centres, spreads, widths = posture(masks)[:, 0, :3]
    assert centres.tolist() == pytest.approx([10.5, 0, 0], abs=0.01)
    assert spreads[:2].tolist() == pytest.approx([1.73, 10], abs=0.02)
    assert (widths * 12**0.5).tolist() == pytest.approx([6, 2, 0])


def test_the_posture_term_keeps_the_body_in_place(setup):
    source, target = walk(0), walk(1)
    before = posture(torch.tensor(source.frames > 127).float())
    free, held = (
        (posture(torch.tensor(protect(setup, source, target, **given)) / 255) - before).abs().mean()
        for given in ({}, {"posture": 1})
    )
    assert held < 0.8 * free


@pytest.mark.parametrize(
    "settings", [{}, {"depth": 0}, {"obfuscation": 0}, {"kind": ContourPGD}], ids=str
)
def test_a_walk_moves_towards_its_target_and_still_overlaps_its_source(setup, settings):
    source, target = walk(0), walk(1)
    protected = protect(setup, source, target, **settings)
    assert protected.dtype == np.uint8
    assert set(np.unique(protected)) == {0, 255}
    before = distance(setup, source.frames, target)
    assert (distance(setup, protected, target) < 0.85 * before).all()
    assert overlap(protected, source.frames) > 0.7


@pytest.mark.parametrize("kind", [GaitProtector, ContourPGD])
def test_obfuscation_alone_leaves_even_a_binary_source(setup, kind):
    source = replace(walk(0), frames=np.uint8(255) * (walk(0).frames > 127))
    protected = protect(setup, source, walk(1), kind, impersonation=0, iterations=16)
    another_take = distance(setup, walk(0, take=1).frames, source)
    assert (distance(setup, protected, source) > another_take).all()


def test_overlap_holds_the_search_back(setup):
    source = walk(0)
    loose, tight = (protect(setup, source, walk(1), overlap=share) for share in (0, 0.92))
    assert overlap(loose, source.frames) < 0.88 < overlap(tight, source.frames)


def test_without_iterations_it_only_reconstructs(setup):
    source = walk(0)
    one, other = (protect(setup, source, walk(person), iterations=0) for person in (1, 2))
    assert (one == other).all()
    assert overlap(one, source.frames) > 0.96


def test_contour_pgd_changes_only_the_band(setup):
    source = walk(0)
    mask = (source.frames > 127).astype(np.uint8)
    changed = (protect(setup, source, walk(1), ContourPGD) > 127) != mask
    band = ndimage.morphological_gradient(mask, (1, 3, 3)) > 0
    assert changed[band].any()
    assert not changed[~band].any()


def test_the_loss_is_that_of_the_released_mask(setup):
    (piece,) = pieces(walk(0), walk(1), 16, np.random.default_rng(0), torch.device("cpu"))
    objective = Objective(GaitProtector(surrogates=SURROGATES), piece, setup)
    logits = (piece.frames - 0.5).requires_grad_()
    loss = objective(logits, slice(None))
    assert loss == objective(50 * logits.sign(), slice(None))
    assert torch.autograd.grad(loss, logits)[0].any()
    with pytest.raises(AuditError, match="not finite"):
        objective(logits * torch.nan, slice(None))


@pytest.mark.parametrize("kind", [GaitProtector, ContourPGD])
@pytest.mark.parametrize("frames", [1, 2, 70])
def test_every_frame_of_any_length_is_changed(setup, kind, frames):
    source = walk(0, frames)
    plain, protected = (protect(setup, source, None, kind, window=8, iterations=n) for n in (0, 3))
    assert protected.shape == source.frames.shape
    assert (protected != plain).any((1, 2)).all()


def test_a_long_clip_is_seen_in_bounded_pieces():
    long = Silhouettes(*(np.concatenate([part] * 130) for part in vars(walk(0)).values()))
    parts = list(pieces(long, long, 16, np.random.default_rng(0), torch.device("cpu")))
    rows = [p.start + np.arange(len(p.frames))[window] for p in parts for window in p.windows]
    assert set(np.concatenate(rows)) == set(range(len(long.frames)))
    assert max(map(len, rows)) <= 16
    assert max(len(piece.frames) + len(piece.target.frames) for piece in parts) <= 140 + 240


def test_one_piece_gives_way_to_the_next_without_a_jump():
    def bar(piece):
        masks = np.zeros(piece.source.frames.shape, bool)
        masks[:, :, 20 : 40 if piece.start else 30] = True
        return masks

    parts = pieces(walk(0, 40), walk(1), 3, np.random.default_rng(0), torch.device("cpu"))
    widths = (joined(parts, bar)[:, 32] > 0).sum(1)
    assert (len(widths), widths[0], widths[-1]) == (40, 10, 20)
    assert set(np.diff(widths)) == {0, 1}


def test_the_warp_moves_the_mean_shape(setup):
    source, target = walk(0), walk(1)
    plain, warped = (
        np.abs(protect(setup, source, target, iterations=1, warp=n).mean(0) - target.frames.mean(0))
        for n in (0, 20)
    )
    assert warped.sum() < 0.8 * plain.sum()


def test_a_bag_that_the_target_lacks_is_kept_as_the_label(setup):
    lost, kept = (
        protect(setup, with_bag(walk(0)), walk(1), utility=weight, overlap=0.5)[:, 14:28, 22:27]
        for weight in (0, 1)
    )
    assert lost.mean() < 0.6 * kept.mean()
    assert kept.mean() > 0.6 * 255


@pytest.mark.parametrize("heading", [90, 270])
def test_the_energy_images_are_those_that_gei_sees(heading):
    source = walk(0, 30, heading)
    images = measured(source, torch.device("cpu"))[1][:4].flatten(1)
    assert np.abs(images.numpy() - gei.images(gei.follow(source))).max() < 0.035


def test_tidying_takes_specks_and_ragged_edges():
    body = np.zeros((1, 64, 64), bool)
    body[:, 8:56, 24:40] = True
    specked, ragged = body.copy(), body.copy()
    specked[:, 2:4, 2:4], specked[:, 30:32, 30:32] = True, False
    ragged[:, 8:56:2, 40:42] = True
    assert outline(torch.tensor(body).float()) == 128
    assert (tidied(specked, 1000) == body).all()
    assert (tidied(ragged, 1000) == ragged).all()
    assert outline(torch.tensor(tidied(ragged, 134)).float()) <= 134


def test_even_a_wild_search_releases_a_short_outline_in_few_parts(setup):
    source = walk(0)
    masks = protect(setup, source, walk(1), step=1, overlap=0, iterations=3) > 127
    before, after = (outline(torch.tensor(m).float()) for m in (source.frames > 127, masks))
    assert after <= 1.05 * before
    assert all(np.bincount(ndimage.label(mask)[0].ravel()).min() >= 12 for mask in masks)


def test_the_simulated_target_follows_from_the_clips_randomness(setup):
    first, again, other = (protect(setup, walk(0), seed=s, iterations=4) for s in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(("heading", "wrong"), [(90, 180), (180, 90), (90, 270), (270, 90)])
def test_the_simulated_target_heads_as_the_source_does(heading, wrong):
    target = simulated_target(walk(0, heading=heading), 5).frames.mean(0)
    right, other = (
        np.abs(target - walk(5, heading=h).frames.mean(0)).sum() for h in (heading, wrong)
    )
    assert right < other


def test_a_given_target_is_turned_to_head_as_the_source_does(setup):
    left = walk(1, heading=270)
    right = Silhouettes(left.heading_right(), left.times, left.boxes * [-1, 1, -1, 1])
    masks = torch.tensor(walk(2).frames) - 127.5
    losses = [
        Objective(GaitProtector(surrogates=SURROGATES), piece, setup)(masks, slice(None)).item()
        for target in (left, right)
        for piece in pieces(walk(0), target, 16, np.random.default_rng(0), torch.device("cpu"))
    ]
    assert losses[0] == pytest.approx(losses[1], abs=1e-3)


def test_fitted_and_video_priors_are_the_ones_used(setup, tmp_path):
    names = "compact", "fitted", str(save_video_model(tmp_path))
    results = [protect(setup, walk(0, 3), prior=p, resolution=64, iterations=2) for p in names]
    assert len({result.tobytes() for result in results}) == 3


def test_comparisons_share_one_fitting():
    usual = GaitProtector()
    assert usual.imitation().surrogates == {"gaitset", "gaitbase"}
    for other in ContourPGD(seed=1), GaitProtector(depth=0, surrogates=["gaitset", "gaitbase"]):
        assert other.fitting() == usual.fitting()
    for settings in {"prior": "fitted"}, {"surrogates": "gaitgl"}, {"fit": {"subjects": ["1"]}}:
        assert GaitProtector(**settings).fitting() != usual.fitting()


def test_obfuscation_weighs_less_with_gallery_targets_unless_given():
    assert GaitProtector(targets="gallery").obfuscation < GaitProtector().obfuscation
    assert GaitProtector(targets="gallery", obfuscation=0).obfuscation == 0


def test_the_depth_follows_the_steps_unless_given():
    assert GaitProtector(steps=20) == GaitProtector()
    assert (GaitProtector(steps=5).depth, GaitProtector(steps=5, depth=1).depth) == (3, 1)


def test_the_key_follows_a_priors_weights(tmp_path):
    method = GaitProtector(prior=str(shutil.copytree(priors.SHIPPED, tmp_path / "prior")))
    before = method.key()
    (tmp_path / "prior" / priors.COMPACT_WEIGHTS).write_bytes(b"damaged")
    assert method.key() != before
    with pytest.raises(AuditError, match="not hold a whole prior"):
        invoke(method, walk(0, 1), None, np.random.default_rng(0), Setup(CPU))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"impersonation": 0, "obfuscation": 0}, "nothing would be protected"),
        ({"depth": 21}, "beyond the 20 `steps`"),
        ({"prior": "compat"}, "lacks scheduler/"),
        ({"surrogates": []}, "empty"),
        ({"surrogates": ["gei"]}, "gaitset"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        GaitProtector(**settings)


def test_surrogates_need_two_people(tmp_path):
    with pytest.raises(AuditError, match="at least two people"):
        invoke(ContourPGD().fitting(), examples([0]), tmp_path, CPU)


def test_a_surrogate_from_a_checkpoint_keeps_its_settings_and_its_frame_rate(here):
    first = ContourPGD(surrogates=[{"model": "gaitgl", "size": "small", "iterations": 2}])
    invoke(first.fitting(), examples([0, 1]), here / "first", CPU)
    stored = {"model": "gaitgl", "checkpoint": "first/surrogate-0/000002.safetensors"}
    second = ContourPGD(surrogates=[stored | {"iterations": 0}])
    faster = {c: replace(w, times=w.times / 2) for c, w in examples([2, 3]).silhouettes().items()}
    invoke(second.fitting(), SimpleNamespace(silhouettes=lambda: faster), here / "second", CPU)
    [trained] = load_surrogates(first.surrogates, Setup(CPU, here / "first")).networks
    [copied] = load_surrogates(second.surrogates, Setup(CPU, here / "second")).networks

    frames = torch.tensor(walk(4).frames) / 255
    doubled = frames.repeat_interleave(2, 0).requires_grad_()
    expected, found = trained(frames, True, 15), copied(doubled, True, 30)
    miss = (copied(doubled, True) - expected).norm()
    assert (found - expected).norm() < 0.1 * miss
    assert torch.autograd.grad(found.sum(), doubled)[0].flatten(1).any(1)[:28].all()
