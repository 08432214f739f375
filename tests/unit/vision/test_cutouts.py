from dataclasses import replace

import numpy as np
import pytest

from gaitprivacy.vision.cutouts import cut_out
from helpers.pixels import FRAMES, colour, film, room

NOWHERE = np.full((FRAMES, 4), np.nan)


def shirt(cutout):
    """Its brighter part, since the outline is dark."""
    return np.quantile(cutout.image[35:60][cutout.body[35:60]], 0.8, axis=0)


def test_the_walker_is_parted_from_the_scene():
    images, poses = film("tinted", 3, 0)
    cutouts, scene = cut_out(images, poses, poses.box)
    assert len(cutouts) == FRAMES
    assert np.abs(scene - room()).mean() < 2
    for cutout in cutouts:
        assert shirt(cutout) == pytest.approx(colour(3), abs=3)
        assert not cutout.image[~cutout.body].any()


@pytest.mark.parametrize("kind", ["patch", "box"])
@pytest.mark.parametrize("who", [0, 8])
def test_a_patch_is_measured_with_a_pose_or_without(kind, who):
    images, poses = film(kind, who, 0)
    cutouts, _ = cut_out(images, poses, film("plain", who, 0)[1].box)
    sides = np.median([own.patch_box[2:] - own.patch_box[:2] for own in cutouts], axis=0)
    assert sides == pytest.approx([31, 66 + who], abs=1)


def test_the_originals_box_only_chooses_among_regions():
    images, poses = film("box", 0, 0)
    places = film("plain", 0, 0)[1].box
    expected = cut_out(images, poses, NOWHERE)[0]
    for size in (-5, 9):
        found = cut_out(images, poses, places + np.array([-1, -1, 1, 1]) * size)[0]
        np.testing.assert_equal(found, expected)
    assert len(expected) > FRAMES / 2
    assert not cut_out(images, poses, places + np.array([0, 200, 0, 200]))[0]


def test_an_erased_patch_shows_by_its_lack_of_noise():
    images, poses = film("plain", 0, 0)
    erased = images.copy()
    for image, box in zip(erased, poses.box.astype(int), strict=True):
        above = np.s_[box[1] - 14 : box[1] - 2, box[0] : box[2]]
        image[above] = room()[above]
    before, after = (
        np.mean([own.calm[2:6, 20:28] for own in cut_out(video, poses, poses.box)[0]])
        for video in (images, erased)
    )
    assert before == pytest.approx(0.5, abs=0.08)
    assert after > before + 0.15


def test_a_moving_camera_leaves_the_body_and_no_background():
    images, poses = film("tinted", 3, 0)
    figure = np.abs(images - room()).max(3, keepdims=True) > 12
    elsewhere = np.random.default_rng(0).integers(0, 256, images.shape, np.uint8)
    images = np.where(figure, images, elsewhere)
    cutouts, _ = cut_out(images, poses, poses.box)
    assert len(cutouts) == FRAMES
    assert shirt(cutouts[5]) == pytest.approx(colour(3), abs=10)
    assert not cut_out(images, film("box", 3, 0)[1], poses.box)[0]


def test_the_walker_is_turned_to_head_right():
    images, poses = film("plain", 0, 0)
    columns = ("box", "joints")
    back = replace(poses, **{name: getattr(poses, name)[::-1] for name in columns})
    forth, turned = cut_out(images, poses, poses.box)[0], cut_out(images[::-1], back, back.box)[0]
    assert (turned[0].image == forth[-1].image[:, ::-1]).all()


def test_an_empty_video_has_a_scene_and_no_walker():
    images, poses = film("box", 0, 0)
    cutouts, scene = cut_out(np.zeros_like(images), poses, NOWHERE)
    assert (cutouts, scene.max()) == ([], 0)
