"""Trains the example's pose model, a narrow YOLO11, on simulated walkers."""

import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import save

from gaitprivacy.core.files import atomic
from gaitprivacy.nn import loop
from gaitprivacy.nn.layers import autocast
from gaitprivacy.simulate.walk import FilmedWalk, add_sensor_noise, simulate_walk
from gaitprivacy.study.settings.cohort import SCENES, Cohort
from gaitprivacy.vision.lifting import draw_pose
from gaitprivacy.vision.solid import DEEP, NEUTRAL
from gaitprivacy.vision.yolo.offline import ultralytics

HEIGHT, WIDTH = 192, 320  # of a picture, in pixels
PLACES = 4  # for walkers, across a picture
_POOL = 128  # walks and rooms kept at a time
_FIRST_SEED = 1 << 32  # of cohorts, far above any that a study is likely to use
_LETTERBOX = 114  # the grey that YOLO pads with
# How often a walker appears as filmed, and as each kind of anonymizer leaves them.
_KINDS = {
    "plain": 0.38,
    "avatar": 0.18,
    "retarget": 0.07,
    "blur": 0.22,
    "face blur": 0.05,
    "pixelate": 0.05,
    "mask-out": 0.05,
}

STRIDE = 16  # pixels between the cells of the model's only output grid
# Pixels from a walker's centre: a cell's score is 1 up to the first and 0 from the second. Cells up
# to the third learn box and joints, so that any which scores is suppressed as a duplicate.
_SURE, _SILENT, _TRAINED = 11, 21, 26

_CELLS = STRIDE * (np.indices((HEIGHT // STRIDE, WIDTH // STRIDE))[::-1].reshape(2, -1).T + 0.5)

# YOLO11's blocks, narrowed. Walkers vary little in size, so one output grid is enough.
ARCHITECTURE = {
    "nc": 1,
    "kpt_shape": [17, 3],
    "reg_max": 8,
    "backbone": [
        [-1, 1, "Conv", [16, 3, 2]],
        [-1, 1, "Conv", [32, 3, 2]],
        [-1, 1, "Conv", [64, 3, 2]],
        [-1, 1, "C3k2", [64, False]],
        [-1, 1, "Conv", [96, 3, 2]],
        [-1, 1, "C3k2", [96, False]],  # 5: stride 16
        [-1, 1, "Conv", [128, 3, 2]],
        [-1, 1, "C3k2", [128, False]],
    ],
    "head": [
        [-1, 1, "nn.Upsample", [None, 2, "nearest"]],
        [[-1, 5], 1, "Concat", [1]],
        [-1, 1, "C3k2", [128, False]],
        [[10], 1, "Pose", [1, [17, 3]]],
    ],
}
BATCH = 6  # pictures, with up to four walkers each
LEARNING_RATE = 3e-3


@dataclass(frozen=True)
class Sample:
    """A picture and its N walkers, in pixels."""

    image: np.ndarray
    """[HEIGHT, WIDTH, 3] BGR uint8."""
    joints: np.ndarray
    """[N, 17, 2]"""
    boxes: np.ndarray
    """[N, 4] left, top, right, bottom."""


class Sampler:
    """Draws an endless, seeded series of samples."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.walks = [self._new_walk() for _ in range(_POOL)]
        self.rooms = [self._new_room() for _ in range(_POOL)]

    def sample(self) -> Sample:
        rng = self.rng
        self.walks[rng.integers(_POOL)] = self._new_walk()
        if rng.random() < 0.01:
            self.rooms[rng.integers(_POOL)] = self._new_room()
        image = self._background()
        count = rng.choice(PLACES + 1, p=[0.02, 0.05, 0.05, 0.13, 0.75])
        joints, boxes = np.empty((count, 17, 2)), np.empty((count, 4))
        for index, place in enumerate(rng.permutation(PLACES)[:count]):
            joints[index], boxes[index] = self._add_walker(image, (place + 0.5) * WIDTH / PLACES)
        return Sample(self._degrade(image), joints, boxes)

    def _cohort(self) -> Cohort:
        seed = _FIRST_SEED + int(self.rng.integers(1 << 32))
        individuality = self.rng.choice([0, 1, 1.5], p=[0.04, 0.66, 0.3])
        return Cohort(seed=seed, frames=60, individuality=individuality)

    def _new_walk(self) -> FilmedWalk:
        # Mostly the study's half circle of headings.
        heading = self.rng.integers(-10, 191) if self.rng.random() < 0.8 else self.rng.integers(360)
        return simulate_walk(self._cohort(), 0, str(self.rng.choice(SCENES)), int(heading))

    def _new_room(self) -> np.ndarray:
        return simulate_walk(
            self._cohort(), 0, str(self.rng.choice(["nm-01", "ch-01"])), 0
        ).background

    def _background(self) -> np.ndarray:
        rng = self.rng
        room = self.rooms[rng.integers(_POOL)]
        gains = rng.uniform(0.85, 1.15) * rng.uniform(0.94, 1.06, 3)
        room = cv2.transform(np.roll(room, rng.integers(WIDTH), axis=1), np.diag(gains))
        top = int(rng.integers(HEIGHT - len(room) + 1))
        bottom = HEIGHT - len(room) - top
        grey = (_LETTERBOX,) * 3
        image = cv2.copyMakeBorder(room, top, bottom, 0, 0, cv2.BORDER_CONSTANT, value=grey)
        if rng.random() < 0.2:  # not everything dark and upright is a person
            for _ in range(3):
                start = rng.integers((WIDTH, HEIGHT))
                end = start + rng.integers((-25, -60), (25, 60))
                colour, width = rng.uniform(20, 200, 3).tolist(), int(rng.integers(2, 20))
                cv2.line(image, start.tolist(), end.tolist(), colour, width, cv2.LINE_AA)
        return image

    def _add_walker(self, image: np.ndarray, x: float) -> tuple[np.ndarray, np.ndarray]:
        """Draws a walker near column x, plain or anonymized. Returns joints and box."""
        rng = self.rng
        walk = self.walks[rng.integers(_POOL)]
        frame = int(rng.integers(len(walk.joints)))
        walk = self._moved(walk, frame, x)
        joints, height = walk.joints[frame], walk.heights[frame]

        kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
        if kind == "avatar":  # drawn from estimated joints, which are a little off
            joints = joints + rng.normal(0, rng.uniform(0, 0.008) * height, joints.shape)
            draw_pose(image, joints, height * rng.uniform(0.82, 1.08))
        elif kind == "retarget":
            replace(walk, look=NEUTRAL).draw(image, frame, DEEP)
        else:
            mask = walk.draw(image, frame)
        if kind == "mask-out":
            side = 2 * round(rng.uniform(0, 0.03) * height) + 1
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
            image[cv2.dilate(mask.view(np.uint8), disc) > 0] = rng.choice(
                [0, 128, rng.integers(128)]
            )
        box = np.concatenate([joints.min(axis=0), joints.max(axis=0)])
        box += height * np.array([-0.05, -0.075, 0.05, 0.05])
        if kind == "blur":
            patch = _patch(image, box, rng.uniform(0, 0.1) * height)
            patch[:] = cv2.GaussianBlur(patch, (0, 0), height * rng.triangular(0.005, 0.02, 0.065))
        elif kind == "face blur":
            patch = _patch(image, np.tile(joints[0], 2), rng.uniform(0.06, 0.11) * height)
            patch[:] = cv2.GaussianBlur(patch, (0, 0), height * rng.uniform(0.015, 0.05))
        elif kind == "pixelate":
            patch = _patch(image, box, rng.uniform(0, 0.1) * height)
            size = patch.shape[1::-1]
            blocks = np.ceil(np.divide(size, height * rng.uniform(0.03, 0.1))).astype(int)
            coarse = cv2.resize(patch, blocks.tolist(), interpolation=cv2.INTER_AREA)
            patch[:] = cv2.resize(coarse, size, interpolation=cv2.INTER_NEAREST_EXACT)
        return joints, box

    def _moved(self, walk: FilmedWalk, frame: int, x: float) -> FilmedWalk:
        """The walk through a camera that is zoomed and shifted to put this frame near column x."""
        rng, camera, joints = self.rng, walk.camera, walk.joints[frame]
        zoom = rng.triangular(0.65, 1, 1.35)
        room = min(0.62 * zoom * np.ptp(joints[:, 1]), HEIGHT / 2)
        target = (x + rng.uniform(-12, 12), rng.uniform(room, HEIGHT - room))
        middle = (joints.min(axis=0) + joints.max(axis=0)) / 2
        centre = tuple(target - zoom * (middle - camera.centre))
        return replace(walk, camera=replace(camera, focal=zoom * camera.focal, centre=centre))

    def _degrade(self, image: np.ndarray) -> np.ndarray:
        rng = self.rng
        if rng.random() < 0.3:
            image = cv2.GaussianBlur(image, (3, 3), rng.uniform(0.3, 0.7))
        if rng.random() < 0.7:
            image = add_sensor_noise(image, rng)
        if rng.random() < 0.7:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))]
            image = np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], 1))
        return image


def _patch(image: np.ndarray, box: np.ndarray, margin: float) -> np.ndarray:
    """A view of the box and its margin; never empty, even if the box is outside the image."""
    left, top = np.clip(box[:2] - margin, 0, (WIDTH - 1, HEIGHT - 1)).astype(int)
    right, bottom = np.maximum(box[2:] + margin + 1, 1).astype(int)
    return image[top:bottom, left:right]


def pose_loss(outputs: dict[str, torch.Tensor], samples: Sequence[Sample]) -> torch.Tensor:
    """`outputs` are the Pose head's in training mode, each [batch, channels, cells]."""
    scores = np.zeros((len(samples), len(_CELLS)))
    picks, joints, boxes = [], [], []
    for index, sample in enumerate(samples):
        centres = (sample.boxes[:, :2] + sample.boxes[:, 2:]) / 2
        distance = np.linalg.norm(_CELLS - centres[:, None], axis=-1)  # [walkers, cells]
        scores[index] = np.interp(distance, (_SURE, _SILENT), (1, 0)).max(axis=0, initial=0)
        walkers, near = np.nonzero(distance < _TRAINED)
        picks.append(np.stack([np.full_like(near, index), near]))
        joints.append(sample.joints[walkers])
        boxes.append(sample.boxes[walkers])
    images, cells = np.concatenate(picks, axis=1)

    def tensor(values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).float()

    centre, weight = tensor(_CELLS[cells]), tensor(scores[images, cells]) + 0.1
    true_joints, true_boxes = tensor(np.concatenate(joints)), tensor(np.concatenate(boxes))

    # Decoded as the head does it when it predicts.
    raw = outputs["kpts"][images, :, cells].float().unflatten(1, (17, 3))
    found_joints = centre[:, None] + STRIDE * (2 * raw[..., :2] - 0.5)
    bins = outputs["boxes"][images, :, cells].float().unflatten(1, (4, -1)).softmax(dim=-1)
    sides = STRIDE * (bins * torch.arange(bins.shape[-1])).sum(dim=-1)
    found_boxes = torch.cat([centre - sides[:, :2], centre + sides[:, 2:]], dim=1)

    height = true_boxes[:, 3] - true_boxes[:, 1]
    joint_error = (found_joints - true_joints).norm(dim=-1).mean(dim=1) / height
    box_error = (found_boxes - true_boxes).abs().mean(dim=1) / height
    in_view = ((true_joints >= 0) & (true_joints < torch.tensor([WIDTH, HEIGHT]))).all(dim=-1)
    doubt = F.binary_cross_entropy_with_logits(raw[..., 2], in_view.float(), reduction="none")
    located = (weight * (40 * joint_error + 8 * box_error + 0.3 * doubt.mean(dim=1))).sum()
    detected = F.binary_cross_entropy_with_logits(
        outputs["scores"][:, 0].float(), tensor(scores), reduction="sum"
    )
    return (located + 0.5 * detected) / weight.sum().clamp(min=1)


def train(output: Path, iterations: int = 12_000, seed: int = 0) -> None:
    """Writes the weights as float16 safetensors, with the architecture in the metadata."""
    if iterations < 1:
        raise ValueError(f"iterations must be at least 1, got {iterations}")
    output.parent.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)
    model = ultralytics.nn.tasks.PoseModel(deepcopy(ARCHITECTURE), verbose=False)
    model.to(memory_format=torch.channels_last)
    sampler = Sampler(seed)

    def losses(_: np.random.Generator) -> dict[str, torch.Tensor]:
        samples = [sampler.sample() for _ in range(BATCH)]
        pixels = torch.from_numpy(np.stack([sample.image for sample in samples]))
        images = pixels.permute(0, 3, 1, 2).flip(1) / 255  # [batch, RGB, H, W]
        with autocast(torch.device("cpu"), "auto"):
            outputs = model(images)
        return {"pose": pose_loss(outputs, samples)}

    # No checkpoints: the sampler renews its walks as it goes, so it could not be resumed.
    schedule = loop.Trapezoid(iterations, LEARNING_RATE, rising=0.02, falling=0.7)
    loop.train(model, _MuonAndAdamW(model), losses, schedule, [], seed)

    tensors = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).contiguous()
        for name, tensor in model.state_dict().items()
    }
    metadata = {"architecture": json.dumps(ARCHITECTURE), "trained_on": "simulated"}
    with atomic(output) as path:
        path.write_bytes(save(tensors, metadata))


class _MuonAndAdamW(torch.optim.Optimizer):
    """Muon for the convolutions, since it needs far fewer steps, and AdamW for the rest."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__(model.parameters(), {})
        self.kernels: list[torch.Tensor] = []
        others: list[torch.Tensor] = []
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                dense = name.endswith("conv.weight") and parameter.shape[1] > 3
                (self.kernels if dense else others).append(parameter)
        # Muon takes matrices only. These share their memory with the kernels.
        self.matrices = [_as_matrix(kernel.detach()) for kernel in self.kernels]
        self.parts = [
            torch.optim.Muon(self.matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0, fused=True),
        ]

    def step(self) -> None:  # type: ignore[override]
        for matrix, kernel in zip(self.matrices, self.kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = self.param_groups[0]["lr"]
            part.step()


def _as_matrix(kernel: torch.Tensor) -> torch.Tensor:
    """A view of a channels-last kernel as [outputs, inputs × height × width]."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
