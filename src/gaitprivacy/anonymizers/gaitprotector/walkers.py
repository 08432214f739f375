"""Silhouettes of simulated walkers: the default targets, and what the compact prior learns from."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from gaitprivacy.core.skeleton import HIPS, SHOULDERS
from gaitprivacy.data.silhouettes import Silhouettes, align
from gaitprivacy.simulate.body import Build, Manner, draw_build, draw_manner
from gaitprivacy.simulate.gait import Carrying, walk_straight
from gaitprivacy.vision.flat import Widths, draw_flat

TARGET_FPS = 25
_LOADS: tuple[Carrying, ...] = ("nothing",) * 5 + ("light", "heavy")


@dataclass(frozen=True)
class Walker:
    build: Build
    manner: Manner
    widths: Widths
    carrying: Carrying = "nothing"
    bulges: int = 0  # backpacks, coats, hair

    @classmethod
    def draw(cls, random: Generator, individuality: float = 1) -> "Walker":
        build, plain = draw_build(random, individuality), Widths()
        head, torso, arm, leg = build.girth * np.exp(individuality * random.normal(0.1, 0.08, 4))
        widths = Widths(plain.head * head, plain.torso * torso, plain.arm * arm, plain.leg * leg)
        return cls(build, draw_manner(random, random, individuality), widths)

    def film(
        self, times: np.ndarray, heading: float, tilt: float, random: Generator, height: int = 96
    ) -> np.ndarray:
        """[T, H, W] uint8, from a distant camera that follows the walker.

        It looks down by `tilt` degrees. A `heading` of 0 is away from it, and 90 to the right.
        """
        motion = walk_straight(self.build, self.manner, self.carrying, times, random)
        motion = motion.placed(heading, 0, 0)
        sin, cos = np.sin(np.radians(tilt)), np.cos(np.radians(tilt))
        view = np.array([[1, 0], [0, -sin], [0, -cos]]) * height / self.build.stature
        origin = motion.joints[:, HIPS].mean(1, keepdims=True)
        joints, toes, load = (
            (part - origin) @ view + 0.65 * height
            for part in (motion.joints, motion.toes, motion.load)
        )
        bulges = [
            (random.choice([*SHOULDERS, *HIPS, 3]), random.normal(0, 0.055 * height, (9, 2)))
            for _ in range(self.bulges)
        ]
        images = np.zeros((len(times), *[int(1.3 * height)] * 2), np.uint8)
        for frame, image in enumerate(images):
            draw_flat(image, joints[frame], height, self.widths, toes[frame], load[frame])
            for joint, corners in bulges:
                rim = cv2.convexHull((joints[frame, joint] + corners).astype(np.int32))
                cv2.fillConvexPoly(image, rim, (255,))
        return images


def training_walk(random: Generator, frames: int, faults: bool = True) -> np.ndarray:
    """[frames, 64, 64] uint8: anyone, from anywhere, with or without a segmentation's faults."""
    walker = replace(
        Walker.draw(random, random.uniform(1, 2)),
        carrying=_LOADS[random.integers(len(_LOADS))],
        bulges=int(random.choice([0, 0, 1, 1, 2, 3])),
    )
    # Side views are the commonest in gait recordings, and the most varied.
    side = random.choice([90, 270]) + random.normal(0, 10)
    heading = side if random.random() < 0.4 else random.uniform(0, 360)
    times = np.arange(frames) / random.uniform(15, 32)
    tilt, height = 40 * random.random() ** 2, int(random.integers(56, 130))
    return _aligned(_roughened(walker.film(times, heading, tilt, random, height), random, faults))


def simulated_target(source: Silhouettes, seed: int) -> Silhouettes:
    """The seed's walker, seen from where the source seems to be seen."""
    random = np.random.default_rng(seed)
    walker = Walker.draw(random)
    stride = np.arange(6) / 6 / walker.manner.cadence
    mean = source.frames.mean(0)

    def mismatch(view: tuple[int, int]) -> float:
        return np.square(_aligned(walker.film(stride, *view, random, 64)).mean(0) - mean).sum()

    # A mean silhouette hardly tells left from right. The path does, if the recording kept it.
    across = (source.path[-1, 0] - source.path[0, 0]) / source.heights.mean()
    headings = [h for h in range(0, 360, 30) if across * np.sin(np.radians(h)) > -0.25]
    view = min(((heading, tilt) for heading in headings for tilt in (3, 22)), key=mismatch)
    times = np.arange(60) / TARGET_FPS
    boxes = np.linspace(source.boxes[0], source.boxes[-1], len(times))  # which show the heading
    return Silhouettes(_aligned(walker.film(times, *view, random)), times, boxes)


def _roughened(images: np.ndarray, random: Generator, faults: bool) -> np.ndarray:
    """With dents that stay, as clothes make. Faults are edges that flicker, holes and cracks."""
    size = images.shape[1]

    def noise(cells: int) -> np.ndarray:
        coarse = random.standard_normal((cells, cells), np.float32)
        return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)

    blur, flicker, holes = random.uniform(0.6, 0.02 * size), 0.2 * random.random(), random.random()
    level = random.uniform(0.3, 0.55) + random.uniform(0, 0.2) * noise(14)
    weak, seams, cells = noise(12), noise(16), int(random.integers(16, 56))
    crack = max(random.uniform(-0.3, 0.4), 0) * np.clip(noise(8), 0, 1.5)
    rough = np.empty_like(images)
    for frame, image in enumerate(images):
        soft = cv2.GaussianBlur(image.astype(np.float32) / 255, (0, 0), blur)
        mask = soft > np.clip(level + (flicker * noise(cells) if faults else 0), 0.06, 0.97)
        if faults:
            mask &= np.abs(seams + 0.3 * noise(cells)) >= crack
        if faults and holes < 0.5:
            mask &= weak + noise(cells) < 1.6 + 3 * holes
        rough[frame] = 255 * mask
    return rough


def _aligned(images: np.ndarray) -> np.ndarray:
    return np.stack([found.frame for image in images if (found := align(image))])
