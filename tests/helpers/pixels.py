"""Tiny videos of one and the same walk, in which only the pixels tell people apart."""

import cv2
import numpy as np

from gaitprivacy.core.skeleton import ANKLES, KNEES
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.vision.flat import Widths, draw_flat
from gaitprivacy.vision.regions import window
from helpers.builders import person, poses_of

FRAMES, SIZE = 12, (160, 96)


def colour(who: int, part: int = 0) -> tuple[float, ...]:
    return tuple(np.random.default_rng([who, part]).uniform(30, 225, 3))


def room(who: int | None = None) -> np.ndarray:
    """The room that all share, or a person's own."""
    random = np.random.default_rng(1000 if who is None else who)
    texture = cv2.resize(random.normal(0, 8, (12, 20, 3)), SIZE, interpolation=cv2.INTER_CUBIC)
    return texture + (140 if who is None else random.uniform(70, 170, 3))


def film(kind: str, who: int, take: int) -> tuple[np.ndarray, Poses]:
    """[FRAMES, H, W, 3] and their true poses.

    plain: the same figure for all. tinted: in the person's colours. patch: on a dark box of the
    person's height. box: that box alone, without poses. rooms, tinted-rooms: plain and tinted, in
    the person's own room. tinted-halls: likewise, but each person's third take is elsewhere.
    """
    random = np.random.default_rng([who, take, 7])
    rows = person(range(FRAMES), random.uniform(20, 30), random.uniform(9, 10), 60, 82)
    shirt, trousers = (205, 190, 175), (110, 85, 70)
    if "tinted" in kind:
        shirt, trousers = colour(who), colour(who, 1)
    scene, images = room(who if "rooms" in kind else None), []
    if "halls" in kind:
        scene = room(who + 100 * (take == 2))
    for _, box, joints in rows:
        image = (scene + random.normal(0, 2, scene.shape[:2])[..., None]).astype(np.uint8)
        if kind in ("patch", "box"):
            image[window(np.add(box, [0, -who, 0, 0]), 3, image.shape)] = 40
        if kind != "box":
            points = joints[:, :2].copy()
            draw_flat(image, points, 60, colour=(30, 30, 30))  # an outline
            draw_flat(image, points, 60, Widths(), colour=trousers)
            points[KNEES + ANKLES] = np.nan
            draw_flat(image, points, 60, Widths(), colour=shirt)
        images.append(image)
    return np.array(images), poses_of([] if kind == "box" else rows, frames=FRAMES, size=SIZE)


def tiny_dinov2(registers: bool = False) -> str:
    """Saves a model with random weights in the working directory."""
    import torch
    from transformers import AutoConfig, AutoModel

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    kind = "dinov2" + "_with_registers" * registers
    config = AutoConfig.for_model(kind, image_size=70, patch_size=14, **sizes)
    AutoModel.from_config(config).save_pretrained("tiny")
    return "tiny"
