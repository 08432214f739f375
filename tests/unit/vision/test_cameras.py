import cv2
import numpy as np

from gaitprivacy.vision.cameras import Cameras, View


def hall(seed):
    tiles = np.random.default_rng(seed).integers(60, 200, (36, 48, 1), np.uint8)
    return tiles.repeat(10, 0).repeat(10, 1).repeat(3, 2)


def test_only_the_same_view_is_the_same_camera():
    parked, cameras = hall(0), Cameras()
    parked[100:200, 100:200] = 20
    pictures = {
        "first": hall(0),
        "parked": parked,
        "night": hall(0) // 3,
        "knocked": np.roll(hall(0), 6, 1),
        "smaller": cv2.resize(hall(0), (240, 180)),
        "other": hall(1),
    }
    told = [cameras(name, View.of(picture)) for name, picture in pictures.items()]
    assert told == ["first", "first", "first", "knocked", "smaller", "other"]
    day, *others = map(View.of, pictures.values())
    assert [day.may_replace(own) for own in others] == [True, False, False, False, False]


def test_plain_walls_with_one_clock_prove_nothing():
    wall, cameras = np.full((360, 480, 3), 128, np.uint8), Cameras()
    wall[:30] = hall(0)[:30]
    assert [cameras(name, View.of(wall)) for name in "ab"] == ["a", "b"]
    assert [cameras(name, View.of(wall), "gate") for name in "ab"] == ["gate", "gate"]
