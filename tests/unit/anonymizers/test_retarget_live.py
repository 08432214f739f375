"""Live regions show the recording, but nobody in it, nor their size."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from gaitprivacy.anonymizers.base import Setup, apply
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.source import Camera
from gaitprivacy.study.settings.basic_methods import Retarget
from helpers.yard import Actor, Film, pan, yard

YARD, WHOLE = yard(), [[0, 0, 400, 240]]
LENS = {"width": 400, "height": 240, "fx": 400, "fy": 400, "cx": 200, "cy": 120}
SETUP = Setup(camera=Camera(**LENS, distortion=(0, 0, 0, 0), elevation=4, tilt=20))


def shown(film, live=WHOLE, **changes):
    """[frames, H, W] where the release has the recording's own pixels, noise and all."""
    release = apply(Retarget(live=live), "video", replace(film.footage(), setup=SETUP, **changes))
    np.testing.assert_array_equal(release.times, film.times)
    same = (np.array(list(release)) == film.images).all(3).view(np.uint8)
    return np.array([cv2.morphologyEx(own, cv2.MORPH_OPEN, np.ones((3, 3))) for own in same]) > 0


def walker(frame, height=70, is_seen=True):
    return Actor(60 + 4 * frame, 170 - height / 2, height, is_seen=is_seen)


def test_only_the_regions_show_and_a_clip_of_one_walk_keeps_its_frames():
    live = shown(Film((YARD, [walker(frame)]) for frame in range(20)), [[300, 4, 390, 20]])
    assert live[:, 4:20, 300:390].all()
    assert live.sum() == live[:, 4:20, 300:390].size


@pytest.mark.parametrize(
    "frames",
    [
        [(YARD, [walker(frame, is_seen=not 5 < frame < 12)]) for frame in range(20)],
        [(YARD, [walker(frame, is_seen=False)]) for frame in range(20)],
        [(YARD, [Actor(200, 60, 110, 90, True)])] * 6,
        list(pan(20, is_seen=True)),
    ],
    ids=["missed for a while", "never seen", "too large for their place", "a camera that pans"],
)
def test_nobody_shows(frames):
    film = Film(frames)
    live = shown(film)
    assert live.mean() > 0.3
    assert not live[np.array(film.true) > 0].any()


def test_nor_someone_who_is_found_only_in_the_empty_scene():
    film = Film([(YARD, [Actor(300, 90, 60)])] * 6)
    [found] = Film([(YARD, [Actor(300, 90, 60, is_seen=True)])]).seen
    assert shown(film)[np.array(film.true) > 0].all()
    assert not shown(film, search=lambda _: found)[np.array(film.true) > 0].any()


def test_the_box_has_neither_stature_nor_stride():
    short, tall = (
        shown(Film((YARD, [walker(frame, height)]) for frame in range(15))) for height in (56, 76)
    )
    np.testing.assert_array_equal(short.all((0, 2)), tall.all((0, 2)))
    assert not short.all((0, 2)).all()
    assert (tall == tall[0]).all()


def test_a_wrong_rectangle_is_refused():
    for live, problem in (([0, 0, 9, 9], "list of rectangles"), ([[9, 0, 9, 9]], "is empty")):
        with pytest.raises(ValidationError, match=problem):
            Retarget(live=live)
    with pytest.raises(AuditError, match="beyond the video, which is 400×240"):
        shown(Film([(YARD, [])] * 2), [[0, 0, 401, 20]])
