"""The solid figure, and how it is drawn in a pose that has no depth."""

import numpy as np
import pytest

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.skeleton import ANKLES, HIPS, SHOULDERS, STANDING
from gaitprivacy.simulate.walk import simulate_walk
from gaitprivacy.study.settings.cohort import Cohort
from gaitprivacy.vision.lifting import draw_pose, lifted
from gaitprivacy.vision.solid import CUBE, Look, axes_of, draw_solid

HEIGHT = 100
JOINTS = HEIGHT * np.array(STANDING) + (60, 110)  # facing the camera
POINTS = lifted(JOINTS, HEIGHT)
BLUE, GREEN, RED = range(3)
PAINTED = Look(shirt=(200, 0, 0), skin=(0, 200, 0))


def drawn(joints=JOINTS, height=HEIGHT, grey=0, **options):
    image = np.full((130, 120, 3), grey, np.uint8)
    draw_pose(image, joints, height, **options)
    return image


def solid(points=POINTS, height=HEIGHT, grey=0, **options):
    image, mask = np.full((130, 120, 3), grey, np.uint8), np.zeros((130, 120), bool)
    draw_solid(image, points, height, mask=mask, **options)
    return image, mask


def at(image, point):
    return image[round(point[1]), round(point[0])]


def test_the_figure_covers_its_joints_and_has_the_given_height():
    mask = solid()[1]
    assert all(at(mask, joint) for joint in JOINTS)
    assert mask.any(axis=1).sum() == pytest.approx(HEIGHT, abs=6)
    assert mask.mean() < 0.2


@pytest.mark.parametrize("size", [0.3, 1, 2, 5])
def test_the_mask_is_where_the_figure_is_opaque_and_the_trunk_has_no_holes(size):
    points = size * (POINTS - (60, 45, 0)) + (60, 65, 0)
    (dark, mask), (light, _) = (solid(points, size * HEIGHT, grey) for grey in (0, 255))
    clear = (light.astype(int) - dark).mean(2)
    assert mask[clear < 120].all()
    assert not mask[clear > 135].any()
    reach = int(5 * size)
    assert clear[65 - reach : 66 + reach, 60 - reach : 61 + reach].max() < 3


@pytest.mark.parametrize("part", ["trunk", "arms", "legs"])
def test_each_part_has_its_own_girth(part):
    added = solid(look=Look(**{part: 1.4}))[1] & ~solid()[1]
    assert added.sum() > 30
    assert (np.nonzero(added)[0].mean() > JOINTS[11, 1] + 10) == (part == "legs")


@pytest.mark.parametrize(("depth", "colour"), [(-20, RED), (20, BLUE)])
def test_a_load_is_before_the_body_or_behind_it(depth, colour):
    image, mask = solid(look=PAINTED, load=CUBE * (70, 10, 10) + (60, 45, depth))
    assert at(image, (60, 45)).argmax() == colour
    assert at(mask, (30, 45))


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
@pytest.mark.parametrize(("distance", "colour"), [(-1, GREEN), (1, BLUE)])
def test_given_depths_decide_what_is_hidden(unit, distance, colour):
    joints, depth = JOINTS.copy(), np.full(17, 5.0)
    joints[9] = (60, 45)
    depth[[7, 9]] += distance
    assert at(drawn(joints, look=PAINTED, depth=unit * depth), (59, 45)).argmax() == colour


@pytest.mark.parametrize("grey", [0, 128, 220, 255])
def test_the_avatar_shows_on_any_background(grey):
    contrast = np.abs(drawn(grey=grey).astype(int) - grey).max(axis=2)
    assert (contrast > 25).any(axis=1)[solid()[1].any(axis=1)].mean() > 0.95


def test_given_toes_turn_the_feet():
    toes = JOINTS[ANKLES] + [(9, 0), (-9, 0)]
    assert all(at(drawn(grey=255, toes=toes), toe).max() < 100 for toe in toes)
    assert all(at(drawn(grey=255), toe).min() > 200 for toe in toes)


@pytest.mark.parametrize("heading", range(0, 360, 45))
def test_a_walker_keeps_their_joints_and_faces_their_way(heading):
    walk = simulate_walk(Cohort(frames=20, fps=15), heading, "nm-01", heading)
    way = np.exp(1j * np.radians(90 - heading))
    for joints, height in zip(walk.joints, walk.heights, strict=True):
        points = lifted(joints, 0.93 * height)
        assert points[:17, :2] == pytest.approx(joints)
        right, _, away = axes_of(points)[1]
        assert abs(np.angle((right + 1j * away) / way, deg=True)) < 35


def test_the_floor_is_darker_at_the_feet_alone():
    darker = 200 - drawn(grey=200)[..., 0].astype(int)
    assert 5 < at(darker, (60, 112)) < 25
    assert not darker[:70, :30].any()


@pytest.mark.parametrize("garbage", [np.nan, np.inf, -1e30])
@pytest.mark.parametrize("missing", [[9], [7, 9], range(5), SHOULDERS, HIPS, range(11, 17)])
@pytest.mark.parametrize("turn", [np.eye(2), [[0, 1], [-1, 0]]])
def test_missing_joints_are_placed_as_in_standing(garbage, missing, turn):
    joints = JOINTS @ turn
    joints[missing] = garbage
    assert lifted(joints, HEIGHT)[:17, :2] == pytest.approx(JOINTS @ turn, abs=2)


@pytest.mark.filterwarnings("error")
def test_any_joints_can_be_drawn():
    rng = np.random.default_rng(0)
    for _ in range(60):
        joints = rng.normal(60, 10 ** rng.uniform(-3, 5), (17, 2)).astype(np.float32)
        joints[rng.random(17) < rng.random()] = np.nan
        joints[rng.integers(17)] = 60
        drawn(joints, 10 ** rng.uniform(-1, 4), depth=joints[:, 0], toes=joints[:2])
    assert drawn(np.full((17, 2), 60)).any()
    assert not drawn(JOINTS + 500).any()


@pytest.mark.parametrize("garbage", [np.nan, np.inf, -1e30])
def test_a_figure_that_cannot_be_drawn_is_an_error(garbage):
    with pytest.raises(AuditError, match="none of its joints"):
        drawn(np.full((17, 2), garbage))
    with pytest.raises(AuditError, match="a height of"):
        drawn(height=garbage)


def test_a_solid_that_is_not_finite_is_an_error():
    with pytest.raises(ValueError, match="finite"):
        solid(POINTS * np.nan)
    with pytest.raises(ValueError, match="finite"):
        solid(height=np.nan)


def test_joints_of_another_shape_are_refused():
    with pytest.raises(ValueError, match=r"\(17, 3\)"):
        drawn(np.zeros((17, 3)))
