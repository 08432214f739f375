"""What people do is described, though a poor pose model saw it, and the figure does it too."""

from dataclasses import replace

import numpy as np
import pytest

from gaitprivacy.anonymizers.retarget.cycle import TOES, common_gait
from gaitprivacy.anonymizers.retarget.description import Visit
from gaitprivacy.anonymizers.retarget.motion import Motion
from gaitprivacy.core.skeleton import HIPS, SHOULDERS
from helpers.filming import FPS, SITE, acting, described, filmed, places_of, walking

HEADINGS = 0, 45, 90, 135, 180, 270


def visit_of(joints, heading):
    [visit] = described(filmed(joints, heading, noise=0.012)).visits
    return visit


def figure_of(visit, frames):
    return Motion(visit, common_gait()).at(np.arange(frames) / FPS)


@pytest.mark.parametrize("heading", HEADINGS)
def test_someone_who_stands_stays_still_and_faces_about_the_same_way(heading):
    visit = visit_of(acting("stand", heading), heading)
    assert visit.actions[:-1] == ("stand",)
    assert np.cos(np.radians(visit.headings[0] - heading)) > 0.8
    assert np.ptp(figure_of(visit, 100).places.view(float), axis=0).max() < 1e-6


@pytest.mark.parametrize("action", ["bend", "sit", "reach"])
@pytest.mark.parametrize("heading", HEADINGS)
def test_an_action_begins_and_ends_on_time(action, heading):
    visit = visit_of(acting(action, heading, 1, 3), heading)
    assert visit.actions[:-1] == ("stand", action, "stand")
    assert abs(visit.times[1:3] - [1.35, 3.35]).max() < 0.6


@pytest.mark.parametrize("action", ["fall", "fall back"])
@pytest.mark.parametrize("heading", HEADINGS)
def test_a_fall_after_a_slow_walk_shows_within_half_a_second_and_where_it_was(action, heading):
    walk = walking(heading, metres=3, cadence=0.6) - [0, 1.5, 0]
    joints = np.concatenate([walk, acting(action, heading, start=0)])
    visit = visit_of(joints, heading)
    assert visit.actions[-3:-1] == ("fall", "lie")
    body = figure_of(visit, len(joints))
    theirs, ours = (
        (z[:, SHOULDERS].mean(1) < 0.7).argmax() for z in (joints[..., 2], body.heights)
    )
    assert abs(ours - theirs) <= FPS / 2
    assert abs(body.places[-1, HIPS].mean() - places_of(joints, heading)[-1, HIPS].mean()) < 0.7


def test_someone_whose_pose_is_lost_as_they_fall_lies_by_their_box():
    poses = filmed(acting("fall", 0))
    poses.joints[40:] = np.nan
    [visit] = described(poses).visits
    assert visit.actions[:-1] == ("stand", "fall", "lie")
    assert abs(visit.times[1] - 1.35) < 0.5
    assert abs(figure_of(visit, 135).places[-1, HIPS].mean() - (0.9 + 5j)) < 0.6


def test_someone_who_walks_away_until_their_pose_is_lost_walks_on():
    poses = filmed(walking(0, metres=12), 0, at=10j)
    poses.joints[40:] = np.nan
    [visit] = described(poses).visits
    assert set(visit.actions) == {"walk"}
    assert visit.places[-1].imag > 14


@pytest.mark.parametrize("heading", [45, 90, 135, 270])
def test_carrying_is_told_from_walking(heading):
    for load, action in (("heavy", "carry"), ("nothing", "walk")):
        assert set(visit_of(walking(heading, load=load), heading).actions) == {action}


def test_running_is_told_from_walking():
    assert set(visit_of(walking(0, metres=8)[::3], 90).actions) == {"run"}


def test_a_walker_who_is_seen_from_steeply_above_still_walks():
    site = replace(SITE, floor=replace(SITE.floor, elevation=6, tilt=70))
    [visit] = described(filmed(walking(0), at=1.5j, floor=site.floor), site).visits
    assert set(visit.actions) == {"walk"}


@pytest.mark.parametrize(("action", "speed"), [("walk", 0.7), ("walk", 1.3), ("run", 3)])
def test_a_foot_on_the_floor_does_not_slide(action, speed):
    """From rest, around a corner, and to rest again."""
    times = np.cumsum([0, 1, 4 / speed, 3 / speed, 1])
    actions = "stand", action, action, "stand", "stand"
    visit = Visit(times, np.array([0, 0, 4, 4 + 3j, 4 + 3j]), np.array([90, 90, 0, 0, 0]), actions)
    body = Motion(visit, common_gait()).at(np.arange(0, times[-1], 0.01))
    toes, is_down = body.places[:, TOES], body.heights[1:, TOES] < 0.032
    moved = abs(np.diff(toes, axis=0))
    assert moved.sum(0) == pytest.approx(7, abs=0.7)
    assert is_down.mean() > 0.4
    assert moved[is_down].sum() < 0.1 * moved.sum()
    assert abs(np.diff(body.places, axis=0)).max() < 0.05 * max(speed, 1)  # and nothing jumps
