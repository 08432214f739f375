import numpy as np
import pytest

from gaitprivacy.vision.flat import Widths, draw_flat

HEIGHT = 100
# Facing the camera with the arms held away from the body: the nose, then each left joint.
LEFT = [(2, 7), (4, 9), (10, 20), (20, 34), (28, 46), (6, 50), (8, 73), (9, 96)]
JOINTS = np.array([(0, 10)] + [(s * x, y) for x, y in LEFT for s in (1, -1)]) + np.array([60.0, 10])


def mask(joints=JOINTS, height=HEIGHT, **options):
    image = np.zeros((120, 120), np.uint8)
    draw_flat(image, joints, height, **options)
    return image


def at(image, point):
    return image[round(point[1]), round(point[0])]


def test_the_figure_covers_its_joints_and_has_the_given_height():
    shape = mask() > 127
    assert all(at(shape, joint) for joint in JOINTS)
    assert shape.any(axis=1).sum() == pytest.approx(HEIGHT, abs=4)
    assert shape.mean() < 0.2


def test_the_usual_shape_has_a_margin_around_the_bare_one():
    ample, bare = mask() > 127, mask(widths=Widths()) > 127
    assert ample[bare].all()
    assert ample.sum() > 1.1 * bare.sum()


@pytest.mark.parametrize("shift", [0.25, 0.5, 0.75])
def test_the_figure_moves_by_fractions_of_a_pixel(shift):
    def centre(image):
        return np.average(np.arange(120), weights=image.sum(axis=0))

    moved = mask(JOINTS + np.array([shift, 0]))
    assert centre(moved) - centre(mask()) == pytest.approx(shift, abs=0.15)


def test_height_sets_the_widths():
    assert mask(height=50).sum() < 0.7 * mask().sum()


def test_a_load_is_part_of_the_shape():
    assert not at(mask(load=np.zeros((0, 2))), (100, 70))
    assert at(mask(load=np.array([(90, 60), (110, 80), (110, 60), (90, 80)])), (100, 70)) == 255


@pytest.mark.parametrize("garbage", [np.nan, np.inf, -1e30])
def test_a_garbage_joint_costs_only_its_own_limb(garbage):
    joints = JOINTS.copy()
    joints[9] = garbage
    assert not at(mask(joints), JOINTS[9])
    assert (mask(joints)[:, :75] == mask()[:, :75]).all()


@pytest.mark.filterwarnings("error")
def test_any_joints_can_be_drawn():
    rng = np.random.default_rng(0)
    for _ in range(100):
        joints = rng.normal(60, 10 ** rng.uniform(-3, 5), (17, 2)).astype(np.float32)
        joints[rng.random(17) < rng.random()] = np.nan
        mask(joints, 10 ** rng.uniform(-1, 4))
    assert mask(np.full((17, 2), 60)).any()
    assert not mask(JOINTS + 500).any()
    assert not mask(np.full((17, 2), np.nan)).any()
    assert not mask(height=np.nan).any()


def test_joints_of_another_shape_are_refused():
    with pytest.raises(ValueError, match=r"\(17, 3\)"):
        mask(np.zeros((17, 3)))
