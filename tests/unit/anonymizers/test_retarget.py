"""A release of poses holds the route and nothing of the person, and any track gets one."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import ValidationError

from gaitprivacy.anonymizers.base import Setup, apply
from gaitprivacy.anonymizers.retarget import survey
from gaitprivacy.anonymizers.retarget.classes import fit_classes
from gaitprivacy.core import layout
from gaitprivacy.core.clips import ORIGINAL, Clip
from gaitprivacy.core.domains import Domain
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.skeleton import ANKLES
from gaitprivacy.data.formats.poses import write_poses
from gaitprivacy.data.pairing import pair_frames
from gaitprivacy.data.walks import Walk
from gaitprivacy.study.settings.basic_methods import Retarget, Sites
from gaitprivacy.vision.floor import ANKLE, STATURE
from helpers.filming import CAMERA, FPS, SETUP, SITE, acting, described, filmed, places_of, walking


def released(poses, setup=SETUP, **settings):
    return apply(Retarget(**settings), "poses", poses, setup)


def feet(poses):
    return SITE.floor.places(poses.joints[:, ANKLES, :2].mean(1) @ [1, 1j], ANKLE)


def speeds(visit):
    return abs(np.diff(visit.places)) / np.diff(visit.times)


def rows(poses, kept):
    names = "frame", "track", "walker", "box", "score", "joints"
    return replace(poses, **{name: getattr(poses, name)[kept] for name in names})


def test_people_who_take_one_route_get_the_same_file_to_the_byte(tmp_path):
    on_the_grid = described(filmed(walking(0)), recut=True).visits[0].places.mean()
    files, lengths = set(), set()
    for person in range(12):
        poses = filmed(walking(person), at=on_the_grid, noise=0.004)
        random = np.random.default_rng(person)
        poses.joints[..., 2] = random.uniform(0.5, 1, poses.joints.shape[:2])
        video = replace(poses.video, start=random.random())
        poses = replace(poses, track=poses.track + person, windows=[[person] * 4], video=video)
        write_poses(
            tmp_path / "release", released(rows(poses, np.delete(poses.frame, 20 + person)))
        )
        files.add((tmp_path / "release").read_bytes())
        lengths.add(len(video.times))
    assert len(lengths) > 8
    assert len(files) == 1


def test_a_clip_that_the_clock_cut_keeps_its_length_and_hides_the_distance_covered():
    for person in range(8):
        poses = filmed(walking(person)[:75])
        description = described(poses, replace(SITE, is_timed=True), recut=True)
        [visit] = description.visits
        np.testing.assert_array_equal(description.times, poses.video.times)
        np.testing.assert_allclose(visit.times, poses.video.times[[0, -1]])
        assert speeds(visit) == pytest.approx(SITE.speed, 1e-4)


@pytest.mark.parametrize("heading", range(0, 360, 45))
def test_the_figure_is_near_the_person_although_its_clip_is_of_another_length(heading):
    errors = []
    for person in range(6):
        original = filmed(walking(person), heading, 5j + person / 7, noise=0.01)
        release = released(original)
        pairs = pair_frames(original, release, common_run=False)
        assert len(pairs.original) == min(len(original.frame), len(release.frame))
        errors.append(abs(feet(original)[pairs.original] - feet(release)[pairs.anonymized]).mean())
    assert np.mean(errors) < 0.33


@pytest.mark.parametrize(("budget", "is_hidden"), [(0, False), (0.3, False), (1.5, True)])
def test_the_budget_bounds_the_lead_and_decides_whether_a_slow_walk_shows(budget, is_hidden):
    joints = walking(0, metres=10, cadence=0.75)
    [visit] = described(filmed(joints, at=7j), recut=True, position_budget=budget).visits
    assert np.allclose(speeds(visit), SITE.speed, 1e-4) == is_hidden
    times = np.arange(len(joints)) / FPS + (np.ptp(visit.times) - len(joints) / FPS) / 2
    both = (times >= 0) & (times <= visit.times[-1])
    true = places_of(joints, at=7j)[both][:, ANKLES].mean(1)
    lead = (np.interp(times[both], visit.times, visit.places) - true).real
    assert abs(lead).max() < budget * STATURE + 0.4


def test_a_stop_and_a_corner_are_described():
    first, second = walking(0, metres=3), walking(0, 1, metres=3)
    turned = second[..., [1, 0, 2]] * [1, -1, 1] + [1.5, 1.5, 0]
    joints = np.concatenate([first, acting("stand", 0) + np.array([0, 1.5, 0]), turned])
    [visit] = described(filmed(joints, at=7j)).visits
    assert visit.actions[:-1] == ("walk", "stand", "walk")
    assert abs(visit.places[1] - (1.5 + 7j)) < 0.4
    assert abs(visit.headings[[0, 2]] - [90, 180]).max() < 12


def test_the_seed_moves_the_grid_and_repeating_a_release_tells_nothing_new():
    poses = filmed(walking(0))
    np.testing.assert_array_equal(released(poses).joints, released(poses).joints)
    assert abs(feet(released(poses, seed=1))[0] - feet(released(poses))[0]) > 0.02


def test_strength_goes_from_the_track_to_a_figure():
    poses = filmed(walking(0))
    assert released(poses, strength=0) is poses
    quarter, half = (released(poses, strength=own).joints - poses.joints for own in (0.25, 0.5))
    np.testing.assert_allclose(half, 2 * quarter, atol=1e-6)
    assert 2 < abs(half[..., :2]).mean() < 20


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize("camera", [None, CAMERA], ids=["no camera", "camera"])
def test_a_study_of_poses_is_surveyed_for_any_strength(camera):
    clips = [Clip(str(person), "a", "1", "") for person in range(6)]
    for person, clip in enumerate(clips):
        poses = filmed(walking(person)[:75], at=(5 + person / 3) * 1j)
        poses = replace(poses, video=replace(poses.video, is_sized=False))
        with atomic(layout.poses(ORIGINAL, clip)) as path:
            write_poses(path, poses)
    examples = SimpleNamespace(clips=clips, originals=Domain(ORIGINAL, camera))
    survey.fit(Sites(), examples, Path("sites", str(bool(camera))), Hardware())
    setup = Setup(surveyed=Path("sites", str(bool(camera))))
    assert len(released(poses, setup).video.times) == 75  # the clock cut them all
    assert 2 < abs(released(poses, setup, strength=0.5).joints - poses.joints)[..., :2].mean() < 20


def test_bystanders_are_redrawn_too():
    ours, theirs = filmed(walking(0)), filmed(acting("stand", 1)[: len(walking(0))], at=2 + 8j)
    theirs = replace(theirs, track=theirs.track + 7, walker=~theirs.walker)
    names = "frame", "track", "walker", "box", "score", "joints"
    both = {name: np.concatenate([getattr(own, name) for own in (ours, theirs)]) for name in names}
    release = released(rows(replace(ours, **both), np.argsort(both["frame"], kind="stable")))
    assert release.walker.sum() == (~release.walker).sum() == len(release.video.times)
    assert abs(feet(release)[~release.walker] - (2 + 8j)).max() < 0.5


def spoiled(poses, where, value):
    joints = poses.joints.copy()
    joints[where] = value
    return replace(poses, joints=joints)


AWKWARD = {
    "one frame": lambda p: rows(p, [30]),
    "two frames": lambda p: rows(p, [30, 31]),
    "five frames": lambda p: rows(p, np.s_[30:35]),
    "a gap": lambda p: rows(p, np.r_[:15, 60:85]),
    "three frames a second": lambda p: rows(p, np.s_[::10]),
    "no legs": lambda p: spoiled(p, np.s_[:, 13:], (160, 179, 0.02)),
    "no trunk": lambda p: spoiled(p, np.s_[:, 5:13], np.nan),
    "nothing sure": lambda p: spoiled(p, np.s_[..., 2], 0.01),
    "boxes alone": lambda p: spoiled(p, np.s_[:], np.nan),
    "missing frames": lambda p: spoiled(p, np.s_[20:25], np.nan),
    "a wild pose": lambda p: spoiled(p, np.s_[20, :, :2], 3),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("setup", [SETUP, Setup()], ids=["camera", "no camera"])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_tracks_get_a_figure_where_the_person_is(case, setup):
    poses = AWKWARD[case](filmed(walking(0)))
    release = released(poses, setup)
    height = np.ptp(poses.box[0, 1::2])
    assert release.walker.any()
    assert abs(release.box.mean(0) - poses.box.mean(0)).max() < 0.4 * height


def test_random_joints_give_a_finite_release():
    random, poses = np.random.default_rng(0), filmed(acting("stand", 0))
    for count in (0, 1, 3, 30, 135):
        for joints in (random.random((135, 17, 3)) * [1280, 720, 1], np.ones((135, 17, 3))):
            release = released(rows(replace(poses, joints=joints), np.s_[:count]), Setup())
            assert np.isfinite(release.joints).all()
            assert release.walker.any() == bool(count)


def classed(person, label, heading):
    """A walk of a class that lifts its feet high, or of one that does not."""
    manner = {"foot_lift": 0.25} if label == "high" else {}
    return filmed(walking(person, heading, **manner), heading)


def examples(people, labels=("high", "low")):
    return {
        Clip(str(person), label, str(heading), "", label=label): Walk(own.joints, own.video.times)
        for person in range(people)
        for label in labels
        for heading in (60, 90, 240)
        for own in [classed(person, label, heading)]
    }


def test_keep_plays_the_class_of_people_it_has_not_seen(tmp_path):
    def lift(poses):
        return np.ptp(poses.joints[:, 15, 1] - poses.joints[:, 16, 1])

    fit_classes(examples(4), tmp_path)
    setup = replace(SETUP, fitted=tmp_path)
    for person, heading in zip(range(10, 16), (75, 90, 270) * 2, strict=True):
        high, low = (classed(person, label, heading) for label in ("high", "low"))
        middle = (lift(high) + lift(low)) / 2
        kept = [lift(released(own, setup, keep="label")) for own in (high, low)]
        assert kept[0] > middle > kept[1]
        assert lift(released(high)) < middle


def test_keep_refuses_what_it_cannot_learn_from(tmp_path):
    with pytest.raises(AuditError, match="nobody's own gait"):
        fit_classes(examples(2), tmp_path)
    with pytest.raises(AuditError, match="two labels"):
        fit_classes(examples(3, ["low"]), tmp_path)
    with pytest.raises(AuditError, match="not been fitted"):
        released(filmed(walking(0)), replace(SETUP, fitted=tmp_path), keep="label")


def test_settings_that_would_do_nothing_are_refused():
    assert Retarget().fitting() is None
    assert Retarget(keep="label", strength=0.5).fitting() == Retarget(keep="label").fitting()
    with pytest.raises(ValidationError, match="keep: label"):
        Retarget(fit={"subjects": ["01"]})
    with pytest.raises(ValidationError, match="`strength` of 1"):
        Retarget(gear=True, strength=0.5)


def test_the_time_that_someone_takes_to_come_into_view_is_not_released():
    poses, lengths = filmed(walking(0)), set()
    for unseen in (0, 10, 25):
        video = replace(poses.video, times=np.arange(len(poses.frame) + 2 * unseen) / FPS)
        release = released(replace(poses, frame=poses.frame + unseen, video=video))
        assert len(release.frame) == len(release.video.times)
        lengths.add(len(release.frame))
    assert len(lengths) == 1


@pytest.mark.parametrize("elevation", [0.9, 2.8])
def test_someone_whose_legs_leave_the_picture_keeps_their_distance(elevation):
    floor = replace(SITE.floor, elevation=elevation, tilt=0 if elevation < 2 else 5)
    floor = replace(floor, cy=floor.cy + 720 - floor.pixels(np.array(4.5j)).imag)
    joints = walking(0)
    poses = filmed(joints, 180, 0.5 + 4.5j, floor=floor)
    soles = floor.pixels(places_of(joints, 180, 0.5 + 4.5j)[:, ANKLES].mean(1))
    poses.joints[soles.imag > 720] = np.nan
    poses.box[:, 3] = soles.imag.clip(max=720)
    [visit] = described(poses, replace(SITE, floor=floor)).visits
    assert abs(visit.places[-1] - (0.5 + 2.5j)) < 0.6
