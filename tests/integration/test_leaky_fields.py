"""Releases whose keypoints are a stranger's, with one other field that follows the true walker.

The attackers on keypoints miss each. A release with no such field stays at chance.
"""

from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gaitprivacy.core.skeleton import ANKLES, MIRROR
from gaitprivacy.data.formats.poses import Poses, write_poses
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.simulate.body import draw_build, draw_manner
from gaitprivacy.simulate.camera import Camera
from gaitprivacy.simulate.gait import walk_straight
from helpers.builders import split
from helpers.workflow import run_study, table

PEOPLE, SCENES, FRAMES, FPS = 24, "abc", 50, 25
CHANCE = 2 / PEOPLE  # half of them are tested
CAMERA = Camera(1280, 720, focal=610, centre=(640, 360), distance=6, radius=3)
TIMES = np.arange(FRAMES) / FPS


def walk(person, rng):
    """[T, 17, 3] metres. `person` seeds who walks, and `rng` what varies between their walks."""
    own = np.random.default_rng(person)
    build, manner = draw_build(own, 1), draw_manner(own, own, 1)
    motion = walk_straight(build, manner, "nothing", TIMES - TIMES.mean(), rng)
    return motion.placed(90, 0, rng.uniform(4, 8)).joints


def filmed(joints):
    points, one = CAMERA.project(joints), np.ones(FRAMES)
    box = np.hstack([points.min(1), points.max(1)])
    joints = np.dstack([points, np.ones((FRAMES, 17))])
    video = VideoInfo(CAMERA.width, CAMERA.height, TIMES)
    return Poses(np.arange(FRAMES), 0 * one, one > 0, box, one, joints, video)


def only(poses, rows):
    names = "frame", "track", "walker", "box", "score", "joints"
    return replace(poses, **{name: getattr(poses, name)[rows] for name in names})


def releases(true, other, slowness, number):
    """By name, from the true walk and a stranger's. `slowness` is the frames that 1.5 m take,
    and `number` the id by which a tracker knows the person."""
    stranger, boxes = filmed(other), filmed(true).box
    apart = np.abs(true - true[:, MIRROR])[..., 0]  # a joint hides its partner when they cross
    length = round(slowness)
    hidden = np.arange(10, length - 12)  # behind a pillar
    return {
        "nothing": stranger,
        "boxes": replace(stranger, box=boxes),
        "boxes-alone": replace(stranger, box=boxes, joints=np.full((FRAMES, 17, 3), np.nan)),
        "confidences": replace(
            stranger, joints=np.dstack([stranger.joints[..., :2], 0.6 + 0.5 * apart])
        ),
        "scores": replace(stranger, score=0.6 + 0.5 * apart[:, ANKLES[0]]),
        "ids": replace(stranger, track=stranger.track + number),
        "gaps": only(stranger, np.delete(np.arange(FRAMES), hidden)),
        "times": replace(stranger, video=replace(stranger.video, times=TIMES * slowness / 35)),
        "length": replace(
            only(stranger, np.s_[:length]), video=replace(stranger.video, times=TIMES[:length])
        ),
    }


LEAKS = ["boxes", "boxes-alone", "confidences", "scores", "ids", "gaps", "times", "length"]


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    rng = np.random.default_rng(0)
    with chdir(folder := tmp_path_factory.mktemp("fields")):
        for person in range(PEOPLE):
            for scene in SCENES:
                true, other = walk(person, rng), walk(rng.integers(PEOPLE, 2**32), rng)
                released = releases(
                    true, other, rng.normal(25 + person, 0.3), number=7**person % 997
                )
                for name, poses in {"true": filmed(true), **released}.items():
                    Path(name).mkdir(exist_ok=True)
                    write_poses(Path(f"{name}/{person}-{scene}-1.parquet"), poses)
        people = [str(person) for person in range(PEOPLE)]
        files = "/{subject}-{scene}-{sequence}.parquet"
        study = {
            "input": "poses",
            "recordings": "true" + files,
            "anonymizers": {
                name: {"method": "precomputed", "path": name + files}
                for name in ("nothing", *LEAKS)
            },
            # A user's own recognizer may have the built-in one's name.
            "recognizers": {"fields": {"model": "linear"}},
            "attacks": ["retrained"],
            "splits": {"open": split(people[::2], people[1::2], ["a"], ["b", "c"])},
        }
        run_study(study, until="tabulate")
    return folder


def rank1(folder, anonymizer, recognizer):
    rows = table(folder, "attacks", anonymizer=anonymizer, recognizer=recognizer)
    return max((float(row["rank1"]) for row in rows), default=0)


@pytest.mark.parametrize("leak", LEAKS)
def test_a_field_that_follows_the_true_walk_is_found(audit, leak):
    (verdict,) = table(audit, "verdicts", anonymizer=leak)
    assert verdict["verdict"] == "identifiable"
    on_keypoints = max(rank1(audit, leak, name) for name in ("fields", "path"))
    assert on_keypoints < 3 * CHANCE < rank1(audit, leak, "fields-2")


def test_a_stranger_in_every_field_stays_at_chance(audit):
    (verdict,) = table(audit, "verdicts", anonymizer="nothing")
    assert verdict["verdict"] != "identifiable"
    assert rank1(audit, "nothing", "fields-2") < 3 * CHANCE
