import os
from copy import copy

import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file

from gaitprivacy.anonymizers.gaitprotector.compact_prior import train_prior
from gaitprivacy.anonymizers.gaitprotector.masks import iou
from gaitprivacy.anonymizers.gaitprotector.search import load_prior
from gaitprivacy.anonymizers.gaitprotector.walkers import training_walk
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.study.settings.protectors import GaitProtector
from gaitprivacy.study.weights import priors
from helpers.video_model import save_video_model

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def unseen():
    """[8, 12, 64, 64] of walkers that the shipped prior was not trained on."""
    walks = [training_walk(np.random.default_rng([1, number]), 12) for number in range(8)]
    return torch.tensor(np.stack(walks)) / 255


@pytest.fixture(scope="module")
def shipped():
    return load_prior(priors.SHIPPED, 64, CPU)


def round_trip(prior, frames, depth):
    levels = prior.levels(20, depth, depth)
    return prior.decode(prior.denoise(prior.invert(prior.encode(frames), levels), levels))


def test_the_shipped_prior_is_small():
    assert sum(file.stat().st_size for file in priors.SHIPPED.rglob("*")) < 2e6


@pytest.mark.parametrize("depth", [0, 3])
def test_it_reconstructs_unseen_walkers(shipped, unseen, depth):
    overlaps = [iou(round_trip(shipped, walk, depth) > 0, walk > 0.5) for walk in unseen]
    assert torch.cat(overlaps).mean() > 0.95


def test_denoising_undoes_inversion(shipped, unseen):
    clean, levels = shipped.encode(unseen[0]), shipped.levels(20, 3, 3)
    inverted = shipped.invert(clean, levels)
    assert (shipped.denoise(inverted, levels) - clean).norm() < 0.6 * (inverted - clean).norm()


@pytest.mark.parametrize(
    ("depth", "passes", "levels"),
    [(0, 1, []), (3, 9, [1, 51, 101]), (12, 1, [551]), (12, 2, [251, 551])],
)
def test_the_passes_end_at_the_depth(shipped, depth, passes, levels):
    assert shipped.levels(20, depth, passes) == levels


@pytest.mark.parametrize("kind", ["epsilon", "v_prediction"])
def test_with_a_pass_for_each_level_it_steps_as_the_scheduler_does(shipped, unseen, kind):
    prior = copy(shipped)
    prior.scheduler = DDIMScheduler.from_config(
        shipped.scheduler.config, prediction_type=kind, set_alpha_to_one=True
    )
    levels, start = prior.levels(20, 3, 3), prior.encode(unseen[0, :2])
    expected = start
    for level in torch.tensor(levels[::-1]):
        expected = prior.scheduler.step(prior.predict(expected, level), level, expected).prev_sample
    torch.testing.assert_close(prior.denoise(start, levels), expected, atol=1e-4, rtol=0)


def test_the_denoiser_keeps_more_of_a_real_change_than_of_a_random_one(shipped):
    """That is what holds the search to bodies."""
    torch.manual_seed(0)
    levels = shipped.levels(20, GaitProtector().depth, GaitProtector().passes)
    walk, other = (
        shipped.encode(torch.tensor(training_walk(np.random.default_rng([1, n]), 12, False)) / 255)
        for n in (0, 1)
    )
    latents, real = shipped.invert(walk, levels), 0.2 * (other - walk)
    back = shipped.denoise(latents, levels)
    kept = [
        (shipped.denoise(latents + push, levels) - back).norm()
        for push in (real, real.std() * torch.randn_like(real))
    ]
    assert kept[1] < 0.6 * kept[0]


def test_the_denoiser_has_learned_shapes_and_their_order_in_time(shipped, unseen):
    torch.manual_seed(0)
    level = torch.tensor(400)
    clean = torch.stack([shipped.encode(walk) for walk in unseen])
    noise = torch.randn_like(clean)

    def error(clean, predict):
        noisy = shipped.scheduler.add_noise(clean, noise, level)
        wanted = shipped.scheduler.get_velocity(clean, noise, level)
        return (torch.stack([predict(walk) for walk in noisy]) - wanted).square().mean()

    def learned(walk):
        return shipped.predict(walk, level)

    def gaussian(walk):
        """The best guess from the mean and variance of each of these very latents."""
        signal, mean, variance = (
            shipped.scheduler.alphas_cumprod[level],
            clean.mean((0, 1)),
            clean.var((0, 1)),
        )
        gain = signal.sqrt() * variance / (signal * variance + 1 - signal)
        guess = mean + gain * (walk - signal.sqrt() * mean)
        return (signal.sqrt() * walk - guess) / (1 - signal).sqrt()

    assert error(clean, learned) < 0.7 * error(clean, gaussian)
    assert error(clean, learned) < 0.95 * error(clean[:, torch.randperm(12)], learned)


def test_training_learns_from_simulated_walks(tmp_path, unseen):
    train_prior(tmp_path, None, Hardware(device="cpu"), iterations=60)
    assert {file.name for file in tmp_path.iterdir()} == {priors.COMPACT_WEIGHTS, "scheduler"}
    prior = load_prior(tmp_path, 64, CPU)
    assert iou(round_trip(prior, unseen[:, 0], 0) > 0, unseen[:, 0] > 0.5).mean() > 0.7


def test_training_refuses_walks_that_are_too_short(tmp_path):
    walk = Silhouettes(np.zeros((5, 64, 64), np.uint8), np.arange(5), np.zeros((5, 4)))
    with pytest.raises(AuditError, match="at least 12 frames"):
        train_prior(tmp_path, [walk], Hardware())


@pytest.mark.parametrize("frames", [1, 5])
def test_gradients_pass_through_a_video_model(tmp_path, unseen, frames):
    prior = load_prior(save_video_model(tmp_path), 128, CPU)
    assert prior.context.shape == (1, 77, 8)
    levels = prior.levels(20, 12, 2)
    latents = prior.invert(prior.encode(unseen[0, :frames]), levels).requires_grad_()
    assert latents.shape == (frames, 4, 16, 16)
    logits = prior.decode(prior.denoise(latents, levels))
    assert logits.shape == (frames, 64, 64)
    logits[0].sigmoid().sum().backward()
    assert (latents.grad.flatten(1).norm(dim=1) > 0).all()  # also from frame to frame


def test_a_video_model_with_the_real_vae_reconstructs_silhouettes(tmp_path, unseen, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 300)  # as `hub` caps it
    try:
        vae = snapshot_download(
            "stabilityai/sd-vae-ft-mse", allow_patterns=["config.json", "*.safetensors"]
        )
    except Exception as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(f"stabilityai/sd-vae-ft-mse could not be downloaded: {error}")
    (save_video_model(tmp_path) / "vae").rename(tmp_path / "tiny-vae")
    (tmp_path / "vae").symlink_to(vae)
    prior, frames = load_prior(tmp_path, 128, CPU), unseen[:1, 0]
    assert iou(round_trip(prior, frames, 1) > 0, frames > 0.5).mean() > 0.9


def test_weights_that_are_missing_are_not_left_random(tmp_path):
    file = save_video_model(tmp_path) / "unet/diffusion_pytorch_model.safetensors"
    weights = {name: x.clone() for name, x in load_file(file).items() if name != "conv_in.bias"}
    save_file(weights, file)
    with pytest.raises(AuditError, match=r"not hold a whole prior.*conv_in"):
        load_prior(tmp_path, 64, CPU)
