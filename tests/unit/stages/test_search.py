"""The check's own search, for those whom the study's detectors miss."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.data.formats.finds import read_finds, write_finds
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages.expose.cast import Cast, Spool, as_person
from gaitprivacy.stages.expose.search import Searcher
from gaitprivacy.study.settings.detectors import MaskModel, PoseModel

pytestmark = pytest.mark.usefixtures("here")

FRAMES = 15


def saved(images):
    images = [np.ascontiguousarray(image) for image in images]
    write_video(Path("in.mp4"), images, np.arange(len(images)) / FRAMES)
    return Video(Source("in.mp4"))


def texture(height, width, seed, level=120, contrast=60):
    noise = np.random.default_rng(seed).normal(size=(height, width))
    noise = cv2.GaussianBlur(noise, (0, 0), 1.5)
    grey = (level + contrast / 3 * noise / noise.std()).clip(0, 255).astype(np.uint8)
    return np.dstack([grey] * 3)


def pasted(scene, *things):
    image = scene.copy()
    for patch, left, top in things:
        image[top : top + len(patch), left : left + patch.shape[1]] = patch
    return image


def share_found(images, points, known=None):
    """Of the frames in which the search by motion finds something at that frame's point."""
    finds = Searcher(None, [], Hardware(), Path())(saved(images), known or [[]] * FRAMES)
    cast = Cast([[]] * FRAMES, finds)
    return np.mean(
        [
            any((own.box[:2] <= point).all() and (point <= own.box[2:]).all() for own, _ in cast[i])
            for i, point in enumerate(points)
        ]
    )


@pytest.mark.parametrize(
    ("body", "scene"),
    [
        pytest.param(texture(20, 60, 1, 200), texture(180, 320, 0), id="crawling"),
        pytest.param(texture(50, 18, 1, 130, 3), texture(180, 320, 0, 120, 3), id="faint"),
    ],
)
def test_whatever_travels_is_found(body, scene):
    lefts = 40 + 8 * np.arange(FRAMES)
    images = [pasted(scene, (body, left, 80)) for left in lefts]
    assert share_found(images, [(left + 9, 90) for left in lefts]) >= 0.9


def test_someone_half_hidden_by_a_known_person_is_found():
    front, behind, lefts = (
        texture(80, 26, 1, 30),
        texture(80, 26, 2, 220),
        40 + 8 * np.arange(FRAMES),
    )
    scene = texture(180, 320, 0)
    images = [pasted(scene, (behind, left + 8, 55), (front, left, 80)) for left in lefts]
    known = [[as_person(Mask.pack(0, left, 80, 1, np.ones((80, 26), bool)))] for left in lefts]
    assert share_found(images, [(left + 20, 65) for left in lefts], known) >= 0.9


def test_a_travelling_camera_shows_a_walker_and_not_the_near_things():
    """Bands of the floor pass at speeds of their own. The walker crosses them."""
    bands = [texture(60, 480, seed) for seed in range(4)]
    scenes = [
        np.vstack([band[:, speed * i : speed * i + 320] for speed, band in enumerate(bands, 1)])
        for i in range(FRAMES)
    ]
    tops, body = 60 + 3 * np.arange(FRAMES), texture(60, 26, 9, 150, 150)
    images = [pasted(scene, (body, 150, top)) for scene, top in zip(scenes, tops, strict=True)]
    assert share_found(images, [(163, top + 30) for top in tops]) >= 0.9
    assert not Searcher(None, [], Hardware(), Path())(saved(scenes), [[]] * FRAMES)


@pytest.fixture
def worker(shared):
    (image,) = Video(Source(str(shared / "data/colour/worker-zone.mp4"), 30, 30))
    return image


@pytest.fixture
def search(shared, tmp_path_factory):
    pose = PoseModel(weights=str(shared / "weights/yolo11n-pose.pt"))
    masks = MaskModel(weights=str(shared / "weights/yolo11n-seg.pt"), imgsz=320)
    return Searcher(pose, [masks], Hardware(), tmp_path_factory.getbasetemp() / "engines")


def shows_the_vest(image, mask):
    left, top, right, bottom = mask.box
    blue, _, red = image[top:bottom, left:right][mask.pixels() > 0].T
    return (red > blue + 80.0).mean() > 0.1


def test_someone_who_lies_still_is_found_with_their_head(worker, search):
    for turns, head_end in ((1, (-1, 0)), (2, (0, 1))):
        image = np.rot90(worker, turns)
        video = saved([image] * 4)
        write_finds(Path("finds.parquet"), search(video, [[]] * 4), video.info)
        cast = Cast(Spool([[]] * 4), read_finds("finds.parquet"))
        ((person, _),) = cast[3]
        assert shows_the_vest(image, person.mask)
        middle = (person.box[:2] + person.box[2:]) / 2
        assert (person.head[:2] - middle) @ head_end > 0.25 * person.height


def test_a_picture_as_wide_as_4k_is_searched_in_its_own_pixels(worker, search):
    small = cv2.resize(worker, None, fx=0.45, fy=0.45, interpolation=cv2.INTER_AREA)
    image = pasted(np.full((128, 3840, 3), 120, np.uint8), (small, 3000, 2))
    (find,) = search(saved([image]), [[]], is_original=False)
    assert shows_the_vest(image, find.mask)
    assert find.mask.box[3] - find.mask.box[1] < 100
