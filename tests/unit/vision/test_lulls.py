"""An empty picture that does not change is searched less often, and nobody is missed for it."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages.expose.search import Searcher
from gaitprivacy.study.settings.detectors import MaskModel, PoseModel
from gaitprivacy.vision.detectors import sightings
from gaitprivacy.vision.framewise import Framewise
from gaitprivacy.vision.lulls import LOOKS, SECONDS, Lull
from helpers.yard import Actor, yard

FPS, FRAMES, ENTERS = 10, 240, 203
SOMEONE = Actor(60, 40, 24)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Someone appears late, in the middle of a batch, and never moves."""
    images = [yard(120, 80)] * ENTERS + [occupied := yard(120, 80)] * (FRAMES - ENTERS)
    SOMEONE.draw(occupied, SOMEONE.colour)
    path = tmp_path_factory.mktemp("lull") / "yard.mp4"
    write_video(path, images, np.arange(FRAMES) / FPS)
    return Video(Source(str(path)))


@pytest.mark.parametrize(("window", "threads", "looks"), [(True, 2, 112), (False, 1, FRAMES)])
def test_the_detectors_rest_until_the_first_frame_of_someone(video, window, threads, looks):
    shown = []

    def masks(images, _):
        shown.extend(images)
        mask = Mask.pack(0, 50, 28, 1, np.ones((24, 20), bool))
        return [replace(mask, frame=at) for at, own in enumerate(images) if own[38, 60, 0] < 80]

    settings = SimpleNamespace(pose=PoseModel(window=window), segmentation=MaskModel())
    finders = Framewise(lambda _: ([], [], []), "nobody"), masks
    found = [people for _, people in sightings(video, settings, Hardware(threads), finders)]
    assert list(map(bool, found)) == [False] * ENTERS + [True] * (FRAMES - ENTERS)
    assert len(shown) == looks


def test_the_check_rests_until_the_picture_changes(video):
    shown, search = [], Searcher(None, [], Hardware(), Path())
    search.lookers = [SimpleNamespace(candidates=lambda image, _: shown.append(image) or [])]
    search(video, [[]] * FRAMES)
    assert [own[38, 60, 0] < 80 for own in shown] == [False] * (LOOKS + 1) + [True] * LOOKS


def resting(image):
    lull = Lull()
    for _ in range(LOOKS):
        assert not lull.excuses([image], 0)
        lull.note(image, 0, has_people=False)
    return lull


def test_noise_is_no_change_but_a_distant_walker_is():
    scene = yard(1920, 1080)
    lull, noise = resting(scene), np.random.default_rng(0).normal(0, 4, scene.shape)
    assert lull.excuses([(scene + noise).astype(np.uint8)], 1)
    assert not lull.excuses([scene], SECONDS)
    Actor(900, 500, 30).draw(scene, (90, 90, 110))
    assert not lull.excuses([scene], 1)


def test_a_slow_change_adds_up_though_looks_find_nobody():
    scene = yard()
    lull = resting(scene)
    for step in range(1, 8):
        lull.note(cv2.add(scene, (4.0 * step,) * 3), step, has_people=False)
    assert not lull.excuses([cv2.add(scene, (32.0,) * 3)], 8)
