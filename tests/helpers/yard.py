"""Stick people in a textured yard, whose pixels are known, and a detector that sees only some."""

from typing import NamedTuple

import cv2
import numpy as np
from pydantic import TypeAdapter

from gaitprivacy.anonymizers.base import apply
from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.core.skeleton import EDGES, STANDING
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.study.settings.registry import AnyAnonymizer
from gaitprivacy.vision.chunks import chunks
from gaitprivacy.vision.people import Person

FPS = 15


class Actor(NamedTuple):
    x: float  # of their middle
    y: float
    height: float
    angle: float = 0  # degrees from upright
    is_seen: bool = False
    colour: tuple[int, int, int] = (40, 40, 200)

    def joints(self):
        points = np.array(STANDING) @ [1, 1j] + 0.5j
        points[13:] += np.array([0.08, -0.08, 0.16, -0.16]) * np.sin(8 * self.x / self.height)
        points = points * self.height * np.exp(1j * np.radians(self.angle))
        return np.column_stack([points.real + self.x, points.imag + self.y, np.ones(17)])

    def draw(self, image, colour):
        points = self.joints()[:, :2].round().astype(int).tolist()
        for start, end in EDGES:
            cv2.line(image, points[start], points[end], colour, max(round(self.height / 9), 2))
        cv2.fillConvexPoly(image, np.array(points)[[5, 6, 12, 11]], colour)
        cv2.circle(image, points[0], round(self.height / 13), colour, -1)


def yard(width=400, height=240, seed=0):
    random = np.random.default_rng(seed)
    layers = [
        cv2.resize(random.normal(0, spread, (height // size, width // size, 3)), (width, height))
        for size, spread in [(40, 22), (6, 9)]
    ]
    return (140 + sum(layers)).clip(95, 200).astype(np.uint8)


def pan(frames=70, is_seen=False):
    """Further than one chunk's canvas holds."""
    wide = yard(900, 260)
    for frame in range(frames):
        top = 10 + round(4 * np.sin(frame / 2))
        view = wide[top : top + 240, 6 * frame : 6 * frame + 400].copy()
        yield view, [Actor(300 - 2 * frame, 130 - top, 70, is_seen=is_seen)]


def travelling():
    """Near and far things pass at different speeds."""
    blocks = np.random.default_rng(0).integers(100, 256, (30, 50, 1), np.uint8)
    wall = blocks.repeat(8, 0).repeat(8, 1).repeat(3, 2)
    for frame in range(20):
        layers = zip(np.split(wall, 6), [3, 3, 8, 1, 3, 12], strict=True)
        view = np.vstack([np.roll(layer, -frame * speed, 1) for layer, speed in layers])
        yield view, [Actor(200 + frame, 120, 80, is_seen=True)]


class Film:
    """Stands in for a `Video`. Each frame is an empty picture and its actors, far ones first."""

    def __init__(self, frames):
        random = np.random.default_rng(0)
        self.empty, self.actors = map(list, zip(*frames, strict=True))
        self.images, self.true, self.seen = [], [], []
        for empty, actors in zip(self.empty, self.actors, strict=True):
            image, true = empty.copy(), np.zeros(empty.shape[:2], np.uint8)
            for label, actor in enumerate(actors, 1):
                actor.draw(image, actor.colour)
                actor.draw(true, label)
            self.images.append(image + random.integers(0, 4, image.shape, np.uint8))
            self.true.append(true)
            shown = [(own, true == label) for label, own in enumerate(actors, 1) if own.is_seen]
            self.seen.append([_sighting(own, pixels) for own, pixels in shown if pixels.any()])
        self.times = np.arange(len(self.images)) / FPS
        self.info = VideoInfo(*self.true[0].shape[::-1], self.times)

    def __iter__(self):
        return (image.copy() for image in self.images)

    def __len__(self):
        return len(self.images)

    def footage(self):
        return Footage(self, chunks(zip(self, self.seen, strict=True), self.times, True))

    def anonymized(self, **settings):
        method = TypeAdapter(AnyAnonymizer).validate_python(settings)
        return list(apply(method, "video", self.footage()))

    def painted(self, region="body"):
        """[frames, H, W]"""
        images = self.footage().replace(region, lambda patch, _: patch * 0)
        return np.array([~image.any(2) for image in images])

    def most_visible(self, painted):
        """The largest share of any one person's pixels that any frame leaves."""
        shares = [0]
        for true, covered in zip(self.true, painted, strict=True):
            pixels, left = (
                np.bincount(own, minlength=256)[1:] for own in (true.ravel(), true[~covered])
            )
            shares += list(left[pixels >= 20] / pixels[pixels >= 20])
        return max(shares)


def _sighting(actor, pixels):
    left, top, width, height = cv2.boundingRect(pixels.view(np.uint8))
    mask = Mask.pack(0, left, top, 1, pixels[top : top + height, left : left + width])
    return Person(np.array(mask.box, float), actor.height, actor.joints(), mask)
