"""Training pictures, drawn on the fly.

A picture has the size that the model sees in use and holds several walkers side by side. That is as
cheap for each walker as a crop, and the model cannot learn to rely on a crop's borders.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from gaitprivacy.figure import NEUTRAL, draw_figure
from gaitprivacy.simulate.settings import SCENES, Cohort
from gaitprivacy.simulate.walk import Walk, add_sensor_noise, simulate_walk

HEIGHT, WIDTH = 192, 320
PLACES = 4  # for walkers, across a picture
_POOL = 128  # walks and rooms kept at a time
_FIRST_SEED = 1 << 32  # of cohorts, far above any that a study is likely to use
_LETTERBOX = 114  # the grey that YOLO pads with
# How often a walker appears as filmed, and as each kind of anonymizer leaves them.
_KINDS = {
    "plain": 0.43,
    "avatar": 0.2,
    "blur": 0.22,
    "face blur": 0.05,
    "pixelate": 0.05,
    "mask-out": 0.05,
}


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
        return Cohort(seed=seed, individuality=self.rng.choice([0, 1, 1.5], p=[0.04, 0.66, 0.3]))

    def _new_walk(self) -> Walk:
        # Mostly the study's half circle of headings.
        heading = self.rng.integers(-10, 191) if self.rng.random() < 0.8 else self.rng.integers(360)
        return simulate_walk(self._cohort(), 0, str(self.rng.choice(SCENES)), int(heading))

    def _new_room(self) -> np.ndarray:
        return simulate_walk(self._cohort(), 0, self.rng.choice(["nm-01", "ch-01"]), 0).background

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
        walk.draw_shadow(image, frame)

        kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
        if kind == "avatar":  # drawn from estimated joints, which are a little off
            joints = joints + rng.normal(0, rng.uniform(0, 0.008) * height, joints.shape)
            draw_figure(image, joints, height * rng.uniform(0.82, 1.08), NEUTRAL)
        elif kind == "mask-out":
            look = replace(walk.look, outline=(0, 0, 0), outline_width=rng.uniform(0, 0.03))
            look = look.solid(rng.choice([0, 128, rng.uniform(0, 128)]))
            walk.draw(image, frame, look, load_colour=look.shirt)
        else:
            walk.draw(image, frame)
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

    def _moved(self, walk: Walk, frame: int, x: float) -> Walk:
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
