"""A video is searched for people one chunk at a time."""

import tracemalloc

import cv2
import numpy as np
import pytest

from gaitprivacy.vision import chunks
from helpers.scene import Scene
from helpers.yard import yard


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


@pytest.mark.parametrize(
    ("cut", "expected"),
    [
        (3, [(3, 10, 20, 25)]),
        (10, [(10, 10, 20, 25)]),
        (12, [(0, 10, 12, 12), (12, 12, 20, 25)]),
        (22, [(0, 10, 20, 22)]),
    ],
)
def test_a_piece_has_its_own_frames_once_and_context_only_from_their_shot(cut, expected):
    """Each chunk's first frame, first own one, end of its own, and end."""
    sightings = ((yard(80, 48) // (1 if frame < cut else 3), []) for frame in range(25))
    found = chunks.chunks(sightings, np.arange(25), True, range(10, 20))
    firsts = [(own.times[0], own) for own in found]
    assert [(f, f + c.own.start, f + c.own.stop, f + len(c.times)) for f, c in firsts] == expected


def test_the_scene_of_a_large_picture_is_the_same_in_bands(scene, monkeypatch):
    (whole,), (banded,) = scene.footage().chunks, scene.footage().chunks
    expected = whole.scene.seen
    monkeypatch.setattr("gaitprivacy.vision.scene.SAMPLE_BYTES", 1_500_000)
    np.testing.assert_equal(banded.scene.seen, expected)
