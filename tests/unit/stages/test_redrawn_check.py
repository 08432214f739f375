"""The check of a release that was drawn on one picture of the scene, and is of another length."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from gaitprivacy.anonymizers.base import apply
from gaitprivacy.anonymizers.retarget.description import Description, Visit
from gaitprivacy.anonymizers.retarget.draw import draw
from gaitprivacy.core.source import Source
from gaitprivacy.data.formats.exposure import flagged_frames
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages.expose.cast import Cast, as_person
from gaitprivacy.stages.expose.checker import MISFIT, STRANGER, check
from gaitprivacy.stages.expose.registration import Greys, register
from gaitprivacy.stages.verify.figures import without_figures
from gaitprivacy.study.settings.basic_methods import Retarget
from gaitprivacy.vision.floor import Floor
from helpers.yard import Actor, Film, yard

WIDE = yard(420, 260)


def shaken(is_seen):
    for frame in range(30):
        x = 3 * (frame % 3) if frame != 15 else 0
        actors = (
            Actor(300 - x, 90, 70, is_seen=is_seen),
            Actor(40 + 3 * frame - x, 180, 80, 0, True),
        )
        yield WIDE[:240, x : x + 400].copy(), list(actors)


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize("is_seen", [False, True])
def test_someone_left_in_the_scene_is_exposed_in_every_frame_though_the_camera_shakes(is_seen):
    film = Film(shaken(is_seen))
    release = apply(Retarget(), "video", film.footage())
    write_video(Path("in.mp4"), film.images, film.times)
    write_video(Path("out.mp4"), release, release.times)
    ours, theirs = Video(Source("in.mp4")), Video(Source("out.mp4", is_recut=True))
    assert is_seen or len(ours) != len(theirs)
    casts = Cast(Film(shaken(True)).seen, []), Cast([[] for _ in theirs.times], [])
    found = check(Greys(ours), Greys(theirs), None, casts, "body")
    assert flagged_frames(found, ())[:2] == ([] if is_seen else np.arange(len(theirs)).tolist(), [])


def standing(film):
    floor = Floor(400, 400, 200, 120, 4, 20)
    place = floor.places(np.array([200 + 200j] * 2))
    visit = Visit(np.array([0.0, 1]), place, np.full(2, 180), ("stand",) * 2)
    return Description(floor, (400, 240), film.times, [visit])


def found_in(image, empty):
    """As by a detector that outlines whatever differs from the scene."""
    pixels = cv2.absdiff(image, empty).max(2) > 45
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(pixels.view(np.uint8))
    return [
        as_person(Mask.pack(0, x, y, 1, labels[y : y + height, x : x + width] == label))
        for label, (x, y, width, height, area) in enumerate(boxes.tolist())
        if label and area > 100
    ]


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize("shown", ["the figure", "someone else", "someone too", "a mirror"])
def test_a_description_excuses_its_own_figures_and_nothing_else(shown):
    film = Film(list(shaken(True))[:9])
    shot, empty = standing(film), WIDE[:240, :400].copy()
    # Only the later frames are mirrored, so that the video is not registered as a mirror image.
    scenes = [empty] * 6 + [empty[:, ::-1].copy() if shown == "a mirror" else empty] * 3
    images = [list(draw(shot, scene))[row] for row, scene in enumerate(scenes)]
    if shown == "someone else":
        images = [empty.copy() for _ in images]
    for image in images if shown.startswith("someone") else ():
        Actor(200 if shown == "someone else" else 130, 160, 80).draw(image, (40, 40, 200))
    write_video(Path("in.mp4"), film.images, film.times)
    write_video(Path("out.mp4"), images, film.times)
    ours, theirs = Greys(Video(Source("in.mp4"))), Greys(Video(Source("out.mp4", is_recut=True)))
    cast = Cast(list(map(found_in, images, scenes)), [])
    assert all(cast.detected)
    cast, unlike = without_figures(cast, theirs, [shot])
    found = check(ours, theirs, register(ours, theirs), (Cast(film.seen, []), cast), "body")
    assert unlike == 9 * (shown == "someone else")
    expected = {"the figure": [], "a mirror": [(MISFIT, 3)]}.get(shown, [(STRANGER, 9)])
    assert [(own.reason, len(own.frames)) for own in found] == expected


@pytest.mark.usefixtures("here")
def test_someone_who_is_left_half_behind_a_figure_is_exposed():
    film = Film([(WIDE[:240, :400].copy(), [Actor(216, 160, 80, is_seen=True)])] * 5)
    shot = standing(film)
    write_video(Path("in.mp4"), film.images, film.times)
    write_video(Path("out.mp4"), draw(shot, film.images[0]), film.times)
    ours, theirs = Greys(Video(Source("in.mp4"))), Greys(Video(Source("out.mp4", is_recut=True)))
    cast, unlike = without_figures(Cast([[]] * 5, []), theirs, [shot])
    found = check(ours, theirs, register(ours, theirs), (Cast(film.seen, []), cast), "body")
    assert (unlike, flagged_frames(found, ())[0]) == (0, [0, 1, 2, 3, 4])
