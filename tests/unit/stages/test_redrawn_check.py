"""The check of a release that was drawn on one picture of the scene, and is of another length."""

from pathlib import Path

import numpy as np
import pytest

from gaitprivacy.anonymizers.base import apply
from gaitprivacy.core.source import Source
from gaitprivacy.data.formats.exposure import flagged_frames
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages.expose.cast import Cast
from gaitprivacy.stages.expose.checker import check
from gaitprivacy.stages.expose.registration import Greys
from gaitprivacy.study.settings.basic_methods import Retarget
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
