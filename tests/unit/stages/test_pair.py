"""Displacement and coverage of pairs whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest

from gaitprivacy.core.clips import Clip
from gaitprivacy.core.skeleton import MIRROR
from gaitprivacy.data.pairing import pair_frames
from gaitprivacy.stages.pair.coverage import Coverage
from gaitprivacy.stages.pair.displacement import measure, summarize
from gaitprivacy.stages.pair.presence import Detections, Presence
from gaitprivacy.vision.walker import follow_walker
from helpers.builders import person, poses_of
from helpers.filming import SITE, acting, filmed

ALL = range(40)


def displacement(original, anonymized, min_confidence=0):
    pairs = pair_frames(original, follow_walker(anonymized, original), common_run=False)
    rows = summarize([measure(original, anonymized, pairs, min_confidence)])
    return {row.pop("keypoint"): row for row in rows}


def test_statistics_of_a_known_shift():
    original = poses_of(person(range(5)), frames=5)
    joints = original.joints.copy()
    joints[:, 0, :2] += np.outer([1, 2, 3, 4, 20], [0.6, 0.8])
    found = displacement(original, replace(original, joints=joints))
    pixels = {"mean": 6, "median": 3, "mad": 1}
    relative = {f"{name}_relative": value / 100 for name, value in pixels.items()}
    assert found["nose"] == pytest.approx(pixels | relative | {"frames": 5, "swap_rate": 0}, 1e-4)
    assert found["left_ankle"]["mean"] == 0


def test_swapped_sides_are_counted():
    original = poses_of(person(ALL))
    joints = original.joints.copy()
    joints[:10] = joints[:10, MIRROR]
    found = displacement(original, replace(original, joints=joints))["right_knee"]
    assert (found["swap_rate"], found["median"]) == (0.25, 0)


def test_doubtful_joints_can_be_left_out():
    original = poses_of(person(ALL))
    original.joints[:15, 3, 2] = 0.1
    found = displacement(original, original, min_confidence=0.5)
    assert (found["left_ear"]["frames"], found["right_ear"]["frames"]) == (25, 40)


def test_another_size_and_rate_pair_by_time():
    half = person(range(20), x=25, step=4, height=50, feet=100)
    found = displacement(
        poses_of(person(ALL)), poses_of(half, frames=20, fps=12.5, size=(320, 180))
    )
    assert (found["nose"]["frames"], found["nose"]["mean"]) == (20, pytest.approx(0, abs=1e-3))


def test_videos_of_unequal_length_are_not_paired():
    original = poses_of(person(ALL))
    anonymized = follow_walker(poses_of(person(range(25)), frames=25), original)
    coverage, pairs = (
        Coverage(Clip("1", "a", "1", ""), False),
        pair_frames(original, anonymized, False),
    )
    coverage.add_pairs(original, pairs)
    coverage.add_sides(original, anonymized, pairs)
    row = coverage.finished()
    assert (row["paired_frames"], row["dropped_unaligned"], row["anonymized_used_frames"]) == (
        0,
        40,
        25,
    )
    assert "differ in length" in row["note"]
    assert "exposed_frames" not in row


def test_no_poses_give_no_statistics_rather_than_zeros():
    assert displacement(poses_of(person(ALL)), poses_of())["nose"] == {"frames": 0}


def test_a_release_that_was_cut_anew_is_paired_about_its_middle():
    original = poses_of(person(ALL))
    shorter = poses_of(person(range(30), x=50 + 5 * 4), frames=30)
    shorter = replace(shorter, video=replace(shorter.video, is_recut=True))
    pairs = pair_frames(original, follow_walker(shorter, original), common_run=False)
    assert (pairs.original.tolist(), pairs.problem) == (list(range(5, 35)), "")


def measures(presence):
    return {row["measure"]: row["anonymized"] for row in presence.rows()}


def test_everyone_is_counted_as_found_missed_or_invented():
    def found(*places):
        each = [Detections.of_poses(filmed(acting("stand", 0), at=own)) for own in places]
        return Detections(*map(np.concatenate, list(zip(*each, strict=True))[:4]), each[0].height)

    presence, sides = Presence(), (filmed(acting("stand", 0)),) * 2
    presence.add_people(sides, found(-3 + 5j, 5j), found(0.4 + 5j, 4 + 5j, 4 + 12j), SITE.floor)
    expected = {"everyone_found": 0.5, "everyone_missed": 0.5, "invented": 1}
    errors = {"floor_error": 0.4, "floor_error_p95": 0.4}
    assert measures(presence) == pytest.approx(expected | errors, abs=0.01)


@pytest.mark.parametrize(("shown", "kept"), [("sit", 1), ("stand", 0)])
def test_an_action_that_is_lost_is_counted(shown, kept):
    presence = Presence()
    presence.add_actions(filmed(acting("sit", 0)), filmed(acting(shown, 1)), SITE.floor)
    expected = {"action_kept:sit": kept, "action_kept:stand": 1}
    assert measures(presence) == pytest.approx(expected, abs=0.1)
