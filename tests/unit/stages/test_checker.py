from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.data.formats.exposure import flagged_frames
from gaitprivacy.data.formats.finds import Find
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages.expose import checker
from gaitprivacy.stages.expose.cast import Cast, as_person
from gaitprivacy.stages.expose.checker import check
from gaitprivacy.stages.expose.faces import faced
from gaitprivacy.stages.expose.registration import Greys, register
from gaitprivacy.stages.expose.search import Searcher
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


def test_another_take_is_unjudged_and_a_stand_in_is_not(scene):
    people, late = scene.people(), 4
    original, ours = saved(scene.images[:-late], "in.mp4"), Cast(people[:-late], [])
    frames, theirs = np.arange(FRAMES - late), Cast(people[late:], [])

    def reasons(images):
        before, after = Greys(original), Greys(saved(images))
        in_step = replace(register(before, after), found=frames)  # as if no frame were the same
        return {
            own.reason: len(own.frames)
            for own in check(before, after, in_step, (ours, theirs), "body")
        }

    assert sum(reasons(scene.images[late:]).values()) >= 0.95 * len(frames)
    assert checker.DOUBLE in reasons(scene.images[late:])
    assert not reasons(scene.anonymized(method="avatar")[late:])


def test_strong_compression_does_not_pass_for_a_blur(scene):
    def compressed(images, quality):
        files = (
            cv2.imencode(".jpg", own, [cv2.IMWRITE_JPEG_QUALITY, quality])[1] for own in images
        )
        return saved(cv2.imdecode(file, cv2.IMREAD_COLOR) for file in files)

    def small(images):
        return [cv2.resize(own, (160, 90), interpolation=cv2.INTER_AREA) for own in images]

    found = findings(scene.video, compressed(small(scene.images), 6), Cast(scene.people(), []))
    frames = {frame for own in found if own.reason != checker.MISFIT for frame in own.frames}
    assert len(frames) >= 0.95 * FRAMES
    assert flagged(scene, compressed(scene.anonymized(method="blur"), 80)) == ([], [])


@pytest.mark.parametrize("is_head_known", [True, False])
def test_blurring_the_feet_of_someone_who_lies_hides_no_face(scene, is_head_known):
    image, pixels = (np.rot90(own[20]).copy() for own in (scene.images, scene.true))
    left, top, width, height = cv2.boundingRect(pixels.astype(np.uint8))
    mask = Mask.pack(0, left, top, 1, pixels[top : top + height, left : left + width])
    x, y = scene.walk.joints[20, :5, :2].mean(0)
    head = (y - left, len(image) - x - top, 0.11 * width) if is_head_known else None
    casts = Cast([[]], [Find(mask, "turned", head)]), Cast([[]], [])
    outcomes = []
    for end in (np.s_[:, : left + width // 4], np.s_[:, left + 3 * width // 4 :]):
        changed = image.copy()
        changed[end] = cv2.GaussianBlur(image, (0, 0), 6)[end]
        pair = Greys(saved([image], "in.mp4")), Greys(saved([changed]))
        outcomes.append([own.reason for own in check(*pair, None, casts, "face")])
    assert outcomes == ([[], [checker.SHOWS]] if is_head_known else [[checker.HEADLESS]] * 2)


def test_a_leg_at_the_edge_has_no_face_and_a_head_there_has(scene):
    (whole,), shape = scene.detections()[20], scene.images[0].shape[:2]
    left, top, right, bottom = whole.mask.box
    for rows, faces in ((np.s_[: (bottom - top) // 2], 0), (np.s_[:0], 1)):
        pixels = whole.mask.pixels()
        pixels[rows] = 0
        part = as_person(Mask.pack(0, left, top, 1, pixels))
        assert len(list(faced([(part, "upright")], [whole], (shape[0], right)))) == faces
