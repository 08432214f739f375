from dataclasses import replace

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from gaitprivacy.core.skeleton import ANKLES, EDGES, HIPS, SHOULDERS
from gaitprivacy.simulate.walk import simulate_walk
from gaitprivacy.study.settings.cohort import SCENES, Cohort
from gaitprivacy.study.settings.detectors import BackgroundSubtraction


def images(walk):
    return np.stack([image for image, _ in walk.frames()])


@pytest.mark.parametrize(
    "fault",
    [
        {"people": 0},
        {"scenes": ["nm-03"]},
        {"scenes": []},
        {"scenes": ["nm-01", "nm-01"]},
        {"headings": [90, 90]},
        {"headings": [360]},
        {"width": 321},
        {"individuality": -1},
        {"seed": -1},
    ],
)
def test_faulty_settings_are_refused(fault):
    with pytest.raises(ValidationError, match=next(iter(fault))):
        Cohort(**fault)


def test_a_walk_does_not_depend_on_the_rest_of_the_cohort():
    small = Cohort(frames=3, people=4, scenes=["ch-01"], headings=[36])
    walk = simulate_walk(small, 3, "ch-01", 36)
    first = images(walk)
    walk.background[:] = 0
    assert (images(walk) == first).all()
    assert (images(simulate_walk(Cohort(frames=3, people=5000), 3, "ch-01", 36)) == first).all()
    assert (images(simulate_walk(Cohort(frames=3, seed=1), 3, "ch-01", 36)) != first).mean() > 0.5


@pytest.mark.parametrize(
    "settings",
    [{}, {"frames": 1}, {"frames": 300}, {"individuality": 2}, {"width": 180, "height": 320}],
)
def test_walkers_stay_in_view(settings):
    cohort = Cohort(**settings)
    for person in range(150):
        walk = simulate_walk(cohort, person, SCENES[person % 6], cohort.headings[person % 11])
        assert (walk.joints > 0).all()
        assert (walk.joints < (cohort.width, cohort.height)).all()


@pytest.mark.parametrize("fps", [10, 30])
def test_everyone_walks_from_door_to_door_in_their_own_time(fps):
    walks = [simulate_walk(Cohort(fps=fps), person, "nm-01", 54) for person in range(20)]
    ends = np.array([walk.motion.joints[[0, -1]][:, HIPS, :2].mean(1) for walk in walks])
    assert np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) == pytest.approx(4, abs=0.2)
    assert np.ptp([len(walk.joints) / fps for walk in walks]) > 0.5
    assert len({walk.camera for walk in walks}) == 1


def test_headings_run_from_walking_away_to_walking_towards_the_camera():
    def travel(heading):
        pelvis = simulate_walk(Cohort(), 0, "nm-01", heading).joints[:, HIPS].mean(axis=1)
        step = pelvis[-1] - pelvis[0]
        return step / np.linalg.norm(step)

    assert travel(0)[1] < -0.9
    assert travel(90)[0] > 0.9
    assert travel(180)[1] > 0.9
    # Someone who faces the camera has their left shoulder on the picture's right.
    towards = simulate_walk(Cohort(), 0, "nm-01", 180).joints
    assert (towards[:, 5, 0] > towards[:, 6, 0]).all()


def test_the_camera_hangs_at_2_8_metres_and_looks_20_degrees_down():
    camera = simulate_walk(Cohort(), 0, "nm-01", 0).camera
    on_axis = np.array([0, 2.8 / np.tan(np.radians(20)), 0])
    assert camera.project(on_axis) == pytest.approx([160, 90])


@pytest.mark.parametrize("person", range(4))
def test_limbs_keep_their_length_and_feet_do_not_slide(person):
    motion = simulate_walk(Cohort(), person, "nm-01", 54).motion
    for start, end in [(5, 7), (8, 10), (11, 13), (14, 16)]:
        lengths = np.linalg.norm(motion.joints[:, start] - motion.joints[:, end], axis=1)
        assert np.ptp(lengths) < 1e-9
    still = np.linalg.norm(np.diff(motion.toes[..., :2], axis=0), axis=-1) < 1e-9
    assert still.any(axis=1).all()
    assert 0.5 < still.mean() < 0.7
    assert motion.joints[:, ANKLES, 2].min() > 0


@pytest.mark.parametrize("scene", SCENES)
def test_the_mask_holds_the_joints_and_matches_background_subtraction(scene):
    walk = simulate_walk(Cohort(frames=20, fps=10), SCENES.index(scene), scene, 72)
    for joints, (image, mask) in zip(walk.joints, walk.frames(), strict=True):
        columns, rows = np.rint(joints[3:]).astype(int).T
        assert mask[rows, columns].all()
        assert 75 < mask.any(axis=1).sum() < 135
        changed = np.abs(image.astype(int) - walk.background).max(axis=2) > 35
        assert (changed & mask).sum() / (changed | mask).sum() > 0.85


def test_a_jacket_and_a_load_add_to_the_mask_and_the_shadow_does_not():
    walk = simulate_walk(Cohort(frames=1), 0, "ob-02", 90)
    [(_, loaded)] = walk.frames()
    bare = replace(walk, motion=replace(walk.motion, load=walk.motion.load[:, :0]))
    mask = bare.draw(image := walk.background, 0)
    [(_, clothed)] = replace(bare, look=simulate_walk(Cohort(), 0, "cl-01", 90).look).frames()
    assert min(loaded.sum(), clothed.sum()) > 1.05 * mask.sum()
    around = cv2.dilate(mask.view(np.uint8), None, iterations=2) == 0
    darker = (walk.background.astype(int) - image).max(axis=2)[around]
    assert 8 < darker.max() < BackgroundSubtraction(method="background").threshold


def test_people_are_drawn_in_their_own_colours():
    for person in range(5):
        walk = simulate_walk(Cohort(frames=1), person, "nm-01", 180)
        [(image, _)] = walk.frames()
        x, y = np.rint(walk.joints[0, SHOULDERS + HIPS].mean(axis=0)).astype(int)
        assert np.ptp(image[y, x] / walk.look.shirt) < 0.15


def test_720p_shows_the_same_walk():
    small = simulate_walk(Cohort(frames=2), 0, "ch-01", 90)
    large = simulate_walk(Cohort(frames=2, width=1280, height=720), 0, "ch-01", 90)
    assert large.joints == pytest.approx(4 * small.joints)
    image, mask = next(large.frames())
    assert image.shape == (720, 1280, 3)
    assert mask.mean() == pytest.approx(next(small.frames())[1].mean(), rel=0.1)


def test_scenes_change_what_they_name():
    walks = {scene: simulate_walk(Cohort(), 0, scene, 90) for scene in SCENES}
    usual = walks["nm-01"]
    assert all(walk.build == usual.build for walk in walks.values())
    assert [s for s, walk in walks.items() if walk.look != usual.look] == ["cl-01"]
    assert [s for s, walk in walks.items() if walk.motion.load.size] == ["ob-01", "ob-02"]
    assert [s for s, w in walks.items() if (w.background != usual.background).any()] == ["ch-01"]


@pytest.mark.parametrize("scene", ["nm-01", "cl-01"])
def test_without_individuality_only_the_walks_differ(scene):
    cohort = Cohort(frames=60, individuality=0)
    first, *others = (simulate_walk(cohort, p, scene, 90) for p in range(10))
    for other in others:
        assert (other.build, other.look) == (first.build, first.look)
        assert not np.allclose(other.joints, first.joints, atol=1)


@pytest.mark.parametrize(("individuality", "low", "high"), [(1, 0.7, 1), (0, 0, 0.15)])
def test_noisy_poses_identify_people_only_if_they_differ(individuality, low, high):
    cohort, rng = (
        Cohort(people=40, frames=60, individuality=individuality),
        np.random.default_rng(0),
    )

    def features(person, scene):
        joints = rng.normal(simulate_walk(cohort, person, scene, 90).joints)
        bones = np.stack([joints[:, start] - joints[:, end] for start, end in EDGES])
        return np.concatenate([bones.mean(axis=1), bones.std(axis=1)]).ravel()

    gallery, probes = (
        np.stack([features(person, scene) for person in range(cohort.people)])
        for scene in ("nm-01", "nm-02")
    )
    distances = np.linalg.norm((probes[:, None] - gallery) / gallery.std(axis=0), axis=-1)
    assert low <= (distances.argmin(axis=1) == np.arange(cohort.people)).mean() <= high
