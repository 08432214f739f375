"""The floor is found from the people on it, and holds no one person's stature."""

from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from gaitprivacy.core.source import Camera
from gaitprivacy.vision.site import COARSE, fit_site, most_at_once, samples_of
from gaitprivacy.vision.tracks import tracks_in
from helpers.filming import CAMERA, LENS, SITE, SIZE, filmed, walking


def tracks(floor, people=16, spread=1):
    random = np.random.default_rng(0)
    for person in range(people):
        heading, at = 90 + spread * random.uniform(-180, 180), 1j * random.uniform(5, 9)
        yield tracks_in(filmed(walking(person), heading, at, 0.01, floor))[-1]


def test_pixels_and_places_are_inverses_under_a_rolled_camera():
    floor, places = replace(SITE.floor, roll=10), np.array([1 + 4j, -3 + 9j])
    np.testing.assert_allclose(floor.places(floor.pixels(places, 0.5), 0.5), places)
    left, right = floor.pixels(np.array([-1 + 5j, 1 + 5j]))
    assert right.imag < left.imag  # the picture turns the other way


@pytest.mark.parametrize("spread", [0, 1], ids=["one way", "all ways"])
@pytest.mark.parametrize(("elevation", "tilt", "roll"), [(2.8, 20, 0), (1.4, 2, 0), (6, 40, 3)])
def test_the_camera_is_found(elevation, tilt, roll, spread):
    true = replace(SITE.floor, elevation=elevation, tilt=tilt, roll=roll)
    site = fit_site(samples_of(tracks(true, spread=spread)), 16, SIZE)
    corners = np.array([-2 + 6j, 2 + 6j, 2 + 9j])
    found = site.floor.places(true.pixels(corners))
    across, away = abs(np.diff(found))
    assert across == pytest.approx(4, rel=0.1)
    if spread or tilt > 10:  # otherwise nothing tells a long lens from a short one
        assert away == pytest.approx(3, rel=0.25)
    assert site.speed == pytest.approx(1.15, abs=0.15)
    assert not site.is_coarse


def test_known_intrinsics_are_kept():
    lens = CAMERA.model_copy(update={"elevation": None, "tilt": None})
    floor = fit_site(samples_of(tracks(SITE.floor)), 16, SIZE, lens).floor
    assert (floor.fx, floor.tilt) == (610, pytest.approx(20, abs=2))


def test_a_floor_that_one_person_gives_is_too_coarse_to_measure_them_by():
    sizes = []
    for scale in np.linspace(0.92, 1.08, 9):
        track = tracks_in(filmed(scale * walking(0)))[-1]
        site = fit_site(samples_of([track]), 1, SIZE)
        assert site.is_coarse
        assert site.speed == SITE.speed
        place = site.floor.places(SITE.floor.pixels(np.array(5j)))
        sizes.append(abs(site.floor.pixels(place, 1.7) - site.floor.pixels(place)).round(3))
    true = abs(SITE.floor.pixels(np.array(5j), 1.7) - SITE.floor.pixels(np.array(5j)))
    assert len(set(sizes)) <= 2
    assert abs(np.log(sizes / true)).max() < np.log(COARSE)


def test_one_person_who_passes_often_is_not_many_people():
    [track] = tracks(SITE.floor, 1)
    assert most_at_once([replace(track, times=track.times + 10 * n) for n in range(9)]) == 1
    assert most_at_once([replace(track, times=track.times + 0.1 * n) for n in range(9)]) == 9


def test_half_of_where_the_camera_hangs_is_refused():
    with pytest.raises(ValidationError, match="both `elevation` and `tilt`"):
        Camera(**LENS, distortion=(0, 0, 0, 0), elevation=3)
