"""A video is searched for people one chunk at a time."""

import tracemalloc

import cv2
import numpy as np

from gaitprivacy.vision import chunks
from helpers.scene import Scene


def test_memory_does_not_grow_with_the_video(scene, monkeypatch):
    monkeypatch.setattr(chunks, "FRAMES", 20)
    monkeypatch.setattr(chunks, "CONTEXT", 5)
    detections = scene.detections()

    def peak(frames):
        sightings = ((scene.images[i % 40].copy(), detections[i % 40]) for i in range(frames))
        tracemalloc.start()
        for chunk in chunks.chunks(sightings, np.arange(frames) / 30, motion=True):
            assert chunk.scene.picture.any()
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(400) < 1.2 * peak(80)


def test_a_moving_camera_is_not_covered_all_over(tmp_path):
    texture = cv2.resize(
        np.random.default_rng(0).integers(0, 255, (18, 60, 3), np.uint8), (600, 180)
    )
    scene = Scene(tmp_path)
    for frame, image in enumerate(scene.images):
        room = ~scene.true[frame]
        image[room] = texture[:, 4 * frame : 4 * frame + 320][room]
    (chunk,) = scene.footage().chunks
    assert not chunk.scene.is_fixed
    assert all(len(people) == 1 for people in chunk.people)
