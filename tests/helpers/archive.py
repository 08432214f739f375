"""Small recordings of red stick people, and a pose model for them that takes no time."""

from pathlib import Path

import cv2
import numpy as np

from gaitprivacy.data.video.writer import write_video
from gaitprivacy.study.settings.detectors import PoseEstimator
from helpers.yard import FPS, Actor, yard

SIZE, HEIGHT = (160, 96), 50
STUDY = {
    "pose": {"model": "helpers.archive:RedPeople"},
    "segmentation": {"method": "background"},
    "device": "cpu",
}


class RedPeople(PoseEstimator):
    """It sees nobody while the picture's corner is white."""

    code = "helpers.archive:load"


def red(image):
    return (image[..., 2].astype(int) - image[..., :2].max(2) > 110).view(np.uint8)


def load(settings, hardware):
    def find(image):
        stats = cv2.connectedComponentsWithStats(red(image))[2][1:]
        boxes = stats[(stats[:, 4] > 100) & (image[:4, :4].min() < 230), :4].astype(float)
        actors = [Actor(x + w / 2, y + h / 2, HEIGHT) for x, y, w, h in boxes]
        boxes[:, 2:] += boxes[:, :2]
        return boxes, np.ones(len(boxes)), np.reshape([own.joints() for own in actors], (-1, 17, 3))

    return find


def walk(frames, start=20, end=140):
    return np.linspace(start, end, frames)


def record(path, places, camera=0, blind=(), times=None):
    """A person at each of the `places`, where it is not None. `camera` chooses the scene."""
    scene = yard(*SIZE, seed=camera)

    def images():
        for frame, place in enumerate(places):
            image = scene.copy()
            if place is not None:
                (actor := Actor(place, 55, HEIGHT)).draw(image, actor.colour)
            if frame in blind:
                image[:6, :6] = 255
            yield image

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_video(Path(path), images(), np.arange(len(places)) / FPS if times is None else times)
