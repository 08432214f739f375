"""The harder search, with a detector that knows only upright people of some size."""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import pytest

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.formats.found import Row, read_found, write_found
from gaitprivacy.study.settings.detectors import BackgroundSubtraction, PoseEstimator
from gaitprivacy.vision.cover import covered
from gaitprivacy.vision.scan import scanned
from gaitprivacy.vision.tiles import tiles
from gaitprivacy.vision.views import Looker
from helpers.yard import Actor, Film, yard

SEARCHED = []  # the pixels of each picture that the detector was given


class Red(PoseEstimator):
    code = f"{__name__}:load_red"
    model: Literal["red"] = "red"


def load_red(settings, hardware):
    def find(image):
        SEARCHED.append(image[..., 0].size)
        red = cv2.inRange(image, (0, 0, 170), (80, 80, 255))
        stats = cv2.connectedComponentsWithStats(red)[2][1:]
        stats = stats[(stats[:, 3] >= 25) & (stats[:, 3] > 1.1 * stats[:, 2])]
        boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]).astype(float)
        scores = np.where(stats[:, 3] > 1.45 * stats[:, 2], 0.9, 0.2)
        middles = np.column_stack([(boxes[:, :2] + boxes[:, 2:]) / 2, scores])
        return boxes, scores, np.repeat(middles[:, None], 17, 1)

    return find


def scan(film):
    SEARCHED.clear()
    looker = Looker(Red(), BackgroundSubtraction(method="background"), Hardware(), Path())
    return [people for _, people in scanned(looker, zip(film, film.seen, strict=True), film.times)]


def test_small_and_lying_people_are_found_wherever_the_tiles_meet():
    actors = [Actor(x, 300, 32) for x in range(60, 2400, 97)]
    actors += [Actor(200 + 230 * k, 900, 130, angle) for k, angle in enumerate(range(0, 360, 40))]
    film = Film([(yard(2400, 1300), actors)])
    (people,) = scan(film)
    assert len(people) == len(actors)
    painted = covered(people, "body", film.images[0].shape) > 0
    assert film.most_visible([painted]) == 0
    assert painted.mean() < 0.06


def test_people_who_are_known_are_not_found_again():
    assert [len(own) for own in scan(Film([(yard(), [Actor(99, 120, 90, is_seen=True)])]))] == [1]


def test_only_what_changed_is_searched_again():
    wide = yard(1600, 1200)
    scan(Film([(wide, [])]))
    once = sum(SEARCHED)
    scan(Film([(wide, [])] * 20))
    assert sum(SEARCHED) == once
    found = scan(Film((wide, [Actor(100, 100, 32)] * (frame > 2)) for frame in range(16)))
    assert [frame for frame, people in enumerate(found) if people] == [15]
    assert sum(SEARCHED) < 1.3 * once


def test_a_cut_is_searched_at_once_and_turned():
    shots = [(yard(), [])] * 3 + [(yard(seed=1), [Actor(200, 120, 90, 90)])] * 3
    assert [len(people) for people in scan(Film(shots))] == [0, 0, 0, 1, 0, 0]


@pytest.mark.parametrize("shape", [(1, 1), (120, 160), (1080, 1920), (1089, 161), (4320, 7680)])
def test_tiles_hold_every_pixel(shape):
    held = np.zeros(shape, bool)
    for left, top, right, bottom in np.array(tiles(shape, lambda _: True), int):
        held[top:bottom, left:right] = True
    assert held.all()


def test_what_was_found_is_stored_whole(tmp_path):
    film = Film([(yard(), [Actor(99, 120, 90, is_seen=True)])])
    (person,) = film.seen[0]
    rows = [
        Row(0, person.box, 90.0, None, person.mask),
        Row(0, person.box + 0.5, 9.0, person.joints, None),
    ]
    for written in (rows, []):
        write_found(tmp_path / "found.parquet", written, film.info)
        back = read_found(tmp_path / "found.parquet")
        np.testing.assert_equal([row[:4] for row in back], [row[:4] for row in written])
        assert [row.mask and row.mask.packed for row in back] == [
            row.mask and row.mask.packed for row in written
        ]
