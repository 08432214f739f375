from pathlib import Path

import cv2
import numpy as np
import pytest

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.data.formats.exposure import flagged_frames
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages.expose import checker
from gaitprivacy.stages.expose.cast import Cast
from gaitprivacy.stages.expose.checker import check
from gaitprivacy.stages.expose.registration import Greys, register
from gaitprivacy.stages.expose.search import Searcher
from gaitprivacy.study.settings.detectors import MaskModel
from helpers.scene import FRAMES

pytestmark = pytest.mark.usefixtures("here")

ALL = np.arange(FRAMES)
MISSED = [9, 10, 21, 22, 23, 33]


def saved(images, name="out.mp4", fps=30):
    images = [np.ascontiguousarray(image) for image in images]
    write_video(Path(name), images, np.arange(len(images)) / fps)
    return Video(Source(name))


def nobody(video):
    return Cast([[] for _ in video.times], [])


def findings(original, release, cast, region="body", release_cast=None):
    before, after = Greys(original), Greys(release)
    casts = cast, release_cast or nobody(release)
    return check(before, after, register(before, after), casts, region)


def flagged(scene, release, region="body"):
    """The exposed frames, and the unjudged."""
    return flagged_frames(findings(scene.video, release, Cast(scene.people(), []), region), ())[:2]


@pytest.fixture(scope="module")
def leaky(scene):
    images = scene.anonymized(method="avatar")
    images[MISSED] = scene.images[MISSED]
    return images


def same(image):
    return image


TRANSCODINGS = {
    "as it is": (same, ALL, 30),
    "shifted": (lambda image: np.roll(image, (2, 2), (0, 1)), ALL, 30),
    "cropped": (lambda image: cv2.resize(image[4:-8, 16:-6], (320, 180)), ALL, 30),
    "halved": (lambda image: cv2.resize(image, (160, 90), interpolation=cv2.INTER_AREA), ALL, 30),
    "doubled": (lambda image: cv2.resize(image, (640, 360)), ALL, 30),
    "with bars": (lambda image: np.pad(image, ((30, 30), (0, 0), (0, 0))), ALL, 30),
    "mirrored": (lambda image: image[:, ::-1], ALL, 30),
    "inverted": (lambda image: 255 - image, ALL, 30),
    "darkened": (lambda image: image // 2, ALL, 30),
    "a frame late": (same, np.r_[0, ALL[:-1]], 30),
    "a late start": (same, ALL[7:], 30),
    "at a third of the rate": (same, ALL[::3], 10),
    "with a gap": (same, np.r_[ALL[:14], ALL[19:]], 30),
}


@pytest.mark.parametrize("name", TRANSCODINGS)
def test_exactly_the_missed_frames_are_found_after_transcoding(scene, leaky, name):
    change, frames, fps = TRANSCODINGS[name]
    missed = np.flatnonzero(np.isin(frames, MISSED)).tolist()
    assert flagged(scene, saved(map(change, leaky[frames]), fps=fps)) == (missed, [])


@pytest.mark.parametrize("method", ["blur", "pixelate", "mask-out"])
@pytest.mark.parametrize("region", ["body", "face"])
def test_body_methods_expose_nothing(scene, method, region):
    assert flagged(scene, saved(scene.anonymized(method=method)), region) == ([], [])


def test_face_blur_covers_the_face_and_not_the_body(scene):
    release = saved(scene.anonymized(method="face-blur"))
    assert flagged(scene, release, "face") == ([], [])
    assert flagged(scene, release) == flagged(scene, saved(scene.images), "face") == (list(ALL), [])


def test_uncovered_legs_count(scene):
    images, hips = scene.anonymized(method="blur"), int(scene.walk.joints[:, 11, 1].mean())
    images[:, hips:] = scene.images[:, hips:]
    assert len(flagged(scene, saved(images))[0]) >= 0.95 * FRAMES


def test_a_frame_that_cannot_be_matched_is_never_clear(scene):
    images = scene.anonymized(method="mask-out")
    images[30:] = [cv2.resize(image[30:, 60:], (320, 180)) for image in scene.images[30:]]
    exposed, unjudged = flagged(scene, saved(images))
    assert sorted(exposed + unjudged) == list(range(30, FRAMES))


def test_someone_whom_the_original_lacks_is_unjudged(scene):
    original = saved(scene.images[:6], "in.mp4")
    release, theirs = saved(scene.images[-6:]), Cast(scene.people()[-6:], [])
    found = findings(original, release, Cast(scene.people()[:6], []), release_cast=theirs)
    assert [(own.reason, len(own.frames)) for own in found] == [(checker.STRANGER, 6)]


def test_finding_nobody_is_no_all_clear(scene):
    (found,) = findings(scene.video, saved(scene.images), nobody(scene.video))
    assert (found.is_exposed, found.reason, found.frames) == (False, checker.NOBODY, list(ALL))


def test_a_walker_whom_no_detector_sees_is_found_by_their_motion(scene):
    unseen = nobody(scene.video).detected
    cast = Cast(unseen, Searcher(None, [], Hardware(), Path())(scene.video, unseen))
    exposed, _, _ = flagged_frames(findings(scene.video, saved(scene.images), cast), ())
    assert len(exposed) >= 0.95 * FRAMES
    assert not findings(scene.video, saved(scene.anonymized(method="mask-out")), cast)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_someone_who_lies_still_is_found(shared, turns, tmp_path_factory):
    (image,) = Video(Source(str(shared / "data/colour/worker-zone.mp4"), 30, 30))
    video = saved([np.rot90(image, turns)] * 4)
    model = MaskModel(weights=str(shared / "weights/yolo11n-seg.pt"), imgsz=320)
    engines = tmp_path_factory.getbasetemp() / "engines"
    masks = [own.mask for own in Searcher(None, [model], Hardware(), engines)(video, [[]] * 4)]
    assert [mask.frame for mask in masks] == [0, 1, 2, 3]
    left, top, right, bottom = masks[0].box
    blue, _, red = np.rot90(image, turns)[top:bottom, left:right][masks[0].pixels() > 0].T
    assert (red > blue + 80.0).mean() > 0.1  # the worker's vest
