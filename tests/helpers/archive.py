"""Small recordings of red stick people, and a pose model for them that takes no time."""

import os
import time
from pathlib import Path

import cv2
import numpy as np

from gaitprivacy.data.video.writer import write_video
from gaitprivacy.plugins import PoseEstimator, VideoAnonymizer
from helpers.yard import FPS, Actor, yard

SIZE, HEIGHT = (160, 96), 50
STUDY = {
    "pose": {"model": "helpers.archive:RedPeople"},
    "segmentation": {"method": "background"},
    "device": "cpu",
}


class RedPeople(PoseEstimator):
    """It misses whoever is a little bluer, which is too little for anything else to notice."""

    code = "helpers.archive:load"


class Fragile(VideoAnonymizer):
    """On a video of six frames, it hangs if there is a file `hang`, and else its process dies."""

    code = "helpers.archive:fragile"
    covers = "none"


def fragile(settings, footage):
    if len(footage.video) == 6:
        if Path("hang").exists():
            Path("hanging").touch()
            time.sleep(600)
        os._exit(9)
    return iter(footage.video)


def red(image):
    return (image[..., 2].astype(int) - image[..., :2].max(2) > 110).view(np.uint8)


def load(settings, hardware):
    def find(image):
        stats = cv2.connectedComponentsWithStats(pixels := red(image))[2][1:]
        blue, green, *_ = cv2.mean(image, pixels)
        boxes = stats[(stats[:, 4] > 100) & (blue - green < 4), :4].astype(float)
        actors = [Actor(x + w / 2, y + h / 2, HEIGHT) for x, y, w, h in boxes]
        boxes[:, 2:] += boxes[:, :2]
        return boxes, np.ones(len(boxes)), np.reshape([own.joints() for own in actors], (-1, 17, 3))

    return find


def walk(frames, start=20, end=140):
    return np.linspace(start, end, frames)


def record(path, places, camera=0, blind=(), times=None):
    """A person at each of the `places`, where it is not None. `camera` chooses the scene."""
    tiles = np.random.default_rng(camera).integers(0, 24, (12, 20, 1), np.uint8)
    scene = yard(*SIZE, seed=camera) + tiles.repeat(8, 0).repeat(8, 1)

    def images():
        for frame, place in enumerate(places):
            image = scene.copy()
            if place is not None:
                Actor(place, 55, HEIGHT).draw(image, (50 if frame in blind else 36, 40, 200))
            yield image

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_video(Path(path), images(), np.arange(len(places)) / FPS if times is None else times)
