"""Nobody shows through when detectors miss them."""

import cv2
import numpy as np
import pytest

from gaitprivacy.vision import chunks
from gaitprivacy.vision.people import Person
from helpers.scene import FRAMES, Scene

EVERY = range(FRAMES)


def misses(seed):
    """A fifth of the frames, and a run of 15."""
    random = np.random.default_rng(seed)
    start = [0, FRAMES - 15, random.integers(FRAMES - 15)][seed % 3]
    return [*random.choice(FRAMES, FRAMES // 5, replace=False), *range(start, start + 15)]


def worst_share_unchanged(scene, images):
    unchanged = (images == scene.images).all(-1) & scene.true
    return (unchanged.sum((1, 2)) / np.maximum(scene.true.sum((1, 2)), 1)).max()


@pytest.mark.parametrize("method", ["blur", "pixelate", "mask-out", "avatar"])
@pytest.mark.parametrize("seed", range(3))
def test_a_missed_person_is_still_covered(scene, method, seed):
    detections = scene.detections(misses(seed), misses(seed))
    assert worst_share_unchanged(scene, scene.anonymized(detections, method=method)) <= 0.01


@pytest.mark.parametrize(("no_pose", "no_mask"), [(EVERY, ()), ((), EVERY), (misses(2),) * 2])
def test_tracks_and_a_second_model_are_enough_without_motion(scene, no_pose, no_mask):
    images = scene.anonymized(scene.detections(no_pose, no_mask), method="mask-out", motion=False)
    assert not images[scene.true].any()


def test_motion_covers_someone_whom_no_detector_ever_finds(scene):
    footage = scene.footage(scene.detections(EVERY, EVERY))
    images = np.array(list(footage.replace("body", lambda patch, _: patch * 0)))
    assert worst_share_unchanged(scene, images) <= 0.01
    assert +footage.counts == {"motion_frames": FRAMES}
    blind = scene.anonymized(scene.detections(EVERY, EVERY), method="mask-out", motion=False)
    assert worst_share_unchanged(scene, blind) == 1


@pytest.mark.parametrize("missed", [misses(0), misses(1), EVERY])
def test_a_missed_face_is_still_covered(scene, missed):
    footage = scene.footage(scene.detections(missed, missed))
    images = np.array(list(footage.replace("face", lambda patch, _: patch * 0)))
    x, y = scene.walk.joints[:, :5].round().astype(int).transpose(2, 0, 1)
    assert not images[np.arange(FRAMES)[:, None], y, x].any()


def test_frames_covered_in_doubt_are_counted(scene):
    footage = scene.footage(scene.detections(range(10, 25), range(10, 25)))
    list(footage.replace("body", lambda patch, _: patch * 0))
    assert footage.counts["bridged_frames"] == 15


def test_someone_who_stands_still_and_is_seen_once_stays_covered(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "FRAMES", 10)
    monkeypatch.setattr(chunks, "CONTEXT", 3)
    scene = Scene(tmp_path, lambda array: array[[20] * FRAMES])
    detections = [[] for _ in EVERY]
    detections[5] = scene.detections()[20]
    assert not scene.anonymized(detections, method="mask-out")[scene.true].any()


def test_someone_half_out_of_the_picture_and_a_bystander_are_covered(tmp_path):
    def doubled(array):  # a second walker, who leaves by the right edge
        moved = array.copy()
        moved[:, :, 220:] = array[:, :, 90:190]
        return moved

    scene = Scene(tmp_path, doubled)
    assert scene.true[:, :, -1].any()
    scene.true[:, :, -1] = False  # a sliver one pixel wide passes for noise
    assert worst_share_unchanged(scene, scene.anonymized(method="mask-out")) <= 0.01


def test_chunks_join_without_a_gap(scene, monkeypatch):
    monkeypatch.setattr(chunks, "FRAMES", 12)
    monkeypatch.setattr(chunks, "CONTEXT", 8)
    detections = scene.detections(range(9, 15), range(9, 15))
    assert [len(chunk.own) for chunk in scene.footage().chunks] == [12, 12, 16]
    for method in ("mask-out", "avatar"):
        images = scene.anonymized(detections, method=method, motion=False)
        assert worst_share_unchanged(scene, images) <= 0.01


@pytest.mark.parametrize("fail_closed", [True, False])
def test_what_a_generator_leaves_is_erased_and_counted(scene, fail_closed):
    def paint(image, people):
        assert people
        assert all(isinstance(person, Person) for person in people)
        return image, np.zeros(image.shape[:2], bool)

    footage = scene.footage()
    share = worst_share_unchanged(scene, np.array(list(footage.inpaint(paint, fail_closed))))
    assert (share <= 0.01, footage.counts["erased_frames"]) == (fail_closed, FRAMES * fail_closed)


def test_erasing_takes_the_shadow(scene):
    erased = np.array([image for _, _, image in scene.footage().erased()])

    def darkest(images):
        floor = np.where(scene.true, 0, scene.walk.background.mean(-1) - images.mean(-1))
        return max(cv2.blur(frame, (9, 5)).max() for frame in floor)

    assert darkest(erased) < darkest(scene.images) / 3
