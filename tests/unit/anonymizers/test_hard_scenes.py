"""Falls, crowds, cuts and moving cameras, with a detector that misses people in them."""

from dataclasses import replace
from typing import Literal

import cv2
import numpy as np
import pytest

from gaitprivacy.anonymizers.base import apply
from gaitprivacy.anonymizers.footage import NOBODY
from gaitprivacy.study.settings.anonymizers import SilhouetteAnonymizer
from gaitprivacy.vision import chunks
from gaitprivacy.vision.stand_ins import people_tracks
from helpers.yard import Actor, Film, pan, travelling, yard

YARD = yard()


def fall(frames=70):
    for frame in range(frames):
        down = np.clip((frame - 10) / 6, 0, 1)
        x = 100 + 6 * min(frame, 16)
        yield YARD, [Actor(x, 120 + 30 * down, 80, 100 * down, is_seen=down < 0.3)]


def getting_up():
    return list(fall())[::-1]


def resting_unseen():
    """Never detected, and in one place for most of the time."""
    return [(YARD, [Actor(100 + 8 * min(frame, 14), 120, 60)]) for frame in range(50)]


def small():
    wide = yard(1920, 1080)
    return [(wide, [Actor(500 + 3 * frame, 400, 30)]) for frame in range(14)]


def small_and_last():
    """Seen, and then plain to see but for two frames too unlike themselves to be followed."""
    wide = yard(1280, 720)
    for frame in range(16):
        colour = (40, 40, 200) if frame < 14 else (20, 20, 20)
        yield wide, [Actor(500 + 3 * frame + 60 * (frame >= 14), 400, 24, 0, frame < 14, colour)]


def faint():
    """Hardly darker than the ground."""
    grey = np.full_like(YARD, 140)
    return [(grey, [Actor(100 + 3 * frame, 120, 30, colour=(125,) * 3)]) for frame in range(20)]


def crowd():
    wide, random = yard(800, 480), np.random.default_rng(0)
    places = random.uniform((60, 40), (740, 440), (120, 2))
    speeds = random.uniform(1.5, 3, 120) * random.choice([-1, 1], 120)
    return [
        (wide, [Actor(x + v * frame, y, 44) for (x, y), v in zip(places, speeds, strict=True)])
        for frame in range(24)
    ]


def cuts():
    shots = [yard(seed=seed) for seed in range(3)]
    return [(shots[frame // 14], [Actor(60 + 4 * frame, 120, 36)]) for frame in range(42)]


def shows_them(images):
    return [(np.abs(image.astype(int) - (40, 40, 200)).max(2) < 40).sum() for image in images]


@pytest.mark.parametrize(
    "case", [fall, getting_up, resting_unseen, small, small_and_last, faint, crowd, cuts, pan]
)
def test_nobody_is_left_visible_and_little_else_is_painted(case):
    film = Film(case())
    painted = film.painted()
    assert film.most_visible(painted) < 0.1
    boxes = sum(own.height**2 / 2 for actors in film.actors for own in actors)
    assert painted.sum() < 3 * boxes


@pytest.mark.parametrize("case", [fall, getting_up, resting_unseen, pan, travelling])
def test_erasing_pastes_nobody_back(case):
    film = Film(case())
    assert min(shows_them(film.images)) > 500
    assert max(shows_them(image for _, _, image in film.footage().erased())) == 0


@pytest.mark.parametrize("helpers", [[], [Actor(262, 120, 90, is_seen=True)]])
def test_someone_who_fell_stays_covered_from_chunk_to_chunk(monkeypatch, helpers):
    monkeypatch.setattr(chunks, "FRAMES", 40)
    monkeypatch.setattr(chunks, "CONTEXT", 5)
    film = Film((empty, actors + helpers) for empty, actors in fall(100))
    assert film.most_visible(film.painted()) < 0.1


def test_someone_who_fell_is_drawn_again_lying():
    film = Film(fall())
    erased = [image for _, _, image in film.footage().erased()]
    drawn = [(a != b).any(2) for a, b in zip(film.anonymized(method="avatar"), erased, strict=True)]
    assert all((own & (true > 0)).any() for own, true in zip(drawn, film.true, strict=True))
    _, _, width, height = cv2.boundingRect(drawn[-1].view(np.uint8))
    assert width > 1.5 * height


def test_a_walker_whom_only_motion_finds_is_drawn_again():
    film = Film(cuts())
    erased = [image for _, _, image in film.footage().erased()]
    for drawn, empty, true in zip(film.anonymized(method="avatar"), erased, film.true, strict=True):
        assert (drawn != empty).any(2)[true > 0].mean() > 0.2


def test_whom_a_generator_passes_over_is_drawn_in_grey():
    film = Film(fall(30))
    images = film.footage().inpaint(lambda image, _: (image, np.zeros(image.shape[:2], bool)), True)
    for image, true in zip(images, film.true, strict=True):
        assert shows_them([image])[0] < 0.02 * (true > 0).sum()
        assert (image == 128).all(2)[true > 0].any()


class Keep(SilhouetteAnonymizer):
    code = "helpers.methods:threshold"
    method: Literal["keep"] = "keep"


def test_someone_without_a_silhouette_is_drawn_as_one():
    film = Film(cuts())
    for image, true in zip(apply(Keep(), "video", film.footage()), film.true, strict=True):
        assert (image == 30).all(2)[true > 0].mean() > 0.2


def test_a_shadow_on_the_wall_is_covered_and_is_nobody():
    walk = [Actor(100 + 6 * frame, 120, 90, is_seen=True) for frame in range(25)]
    shadows = [Actor(own.x - 42, 120, 80, colour=(60, 60, 60)) for own in walk]
    film = Film((YARD, pair) for pair in zip(shadows, walk, strict=True))
    assert film.most_visible(film.painted()) < 0.1
    (chunk,) = film.footage().chunks
    assert len(list(people_tracks(chunk.people, chunk.times))) == 1


def test_under_a_pan_the_erased_patch_is_the_yard_and_does_not_follow_the_stride():
    film = Film(pan(40, is_seen=True))
    erased = [image for _, _, image in film.footage().erased()]
    for image, empty, true in zip(erased, film.empty, film.true, strict=True):
        assert cv2.absdiff(image, empty)[true > 0].mean() < 6
    patches = [(a != b).any(2) for a, b in zip(erased, film.images, strict=True)]
    widths, strides = (
        np.array([cv2.boundingRect(own.astype(np.uint8))[2] for own in masks[8:-8]])
        for masks in (patches, film.true)
    )
    assert widths.min() > 1.5 * strides.max()
    assert np.polyfit(strides, widths, 1)[0] < 0.3


def test_someone_who_crouches_unseen_where_they_always_stood_is_still_there():
    standing = Actor(200, 120, 100, is_seen=True)
    crouching = Actor(200, 150, 40, colour=(200, 40, 40))
    film = Film((YARD, [standing if frame < 20 else crouching]) for frame in range(80))
    assert film.most_visible(film.painted()) == 0


def test_the_place_of_someone_who_was_seen_to_leave_is_not_painted():
    """They come, wait at a door, and are gone."""
    film = Film(
        (YARD, [Actor(50 + 10 * min(frame, 15), 120, 80, is_seen=True)] * (frame < 40))
        for frame in range(70)
    )
    assert not film.painted()[41:].any()


def test_someone_who_is_held_is_not_lost_behind_a_passer_by():
    def actors(frame):
        passing = Actor(40 + 7 * frame, 122, 90, is_seen=True, colour=(200, 40, 40))
        return [Actor(200, 120, 84, is_seen=frame == 0), passing]

    film = Film((YARD, actors(frame)) for frame in range(50))
    assert film.most_visible(film.painted()) < 0.1


@pytest.mark.parametrize("angle", [0, 70, 180, 250])
@pytest.mark.parametrize("pose", ["right", "none", "upside down and unsure"])
def test_the_face_of_a_tilted_walker_is_covered(angle, pose):
    film = Film((YARD, [Actor(100 + 8 * frame, 120, 90, angle, True)]) for frame in range(12))
    for seen, (actor,) in zip(film.seen, film.actors, strict=True):
        wrong = actor._replace(angle=angle + 180).joints() * [1, 1, 0.5]
        if pose != "right":
            seen[0] = replace(seen[0], joints=None if pose == "none" else wrong)
    for painted, (actor,) in zip(film.painted("face"), film.actors, strict=True):
        x, y = actor.joints()[:, :2].round().astype(int).T
        assert painted[y[:5], x[:5]].all()
        assert pose != "right" or not painted[y[11:], x[11:]].any()


def test_a_tilted_head_is_covered_though_the_pose_is_a_little_off():
    film = Film((YARD, [Actor(100 + 8 * frame, 120, 120, 80, True)]) for frame in range(12))
    for seen in film.seen:
        seen[0].joints[:5, 1] += 12
    for painted, (actor,) in zip(film.painted("face"), film.actors, strict=True):
        x, y = actor.joints()[0, :2].round().astype(int)
        assert painted[y - 6 : y + 6, x - 6 : x + 6].all()


def test_a_head_that_only_motion_finds_is_blurred_as_part_of_a_body():
    head, images = np.indices((24, 24)).sum(0) // 3 % 2 * 60, []
    for frame in range(16):
        images.append((YARD.copy(), []))
        images[-1][0][100:124, 50 + 12 * frame : 74 + 12 * frame] = head[..., None]
    assert Film(images).anonymized(method="blur")[8][108:116, 154:162].std() < 5


def test_a_face_that_is_unsure_for_a_moment_does_not_cover_the_whole_body():
    film = Film((YARD, [Actor(100 + 3 * frame, 120, 90, 0, True)]) for frame in range(12))
    film.seen[5] = [replace(film.seen[5][0], joints=None)]
    x, y = film.actors[5][0].joints()[:, :2].round().astype(int).T
    at_joints = film.painted("face")[5, y, x]
    assert at_joints[:5].all()
    assert not at_joints[11:].any()


def doubts(film):
    footage = film.footage()
    list(footage.replace("body", lambda patch, _: patch))
    return footage


def test_where_motion_cannot_be_used_it_is_said():
    footage = doubts(Film(travelling()))
    assert footage.counts["blind_frames"] == 20
    assert any("travels" in why and len(frames) > 15 for why, frames in footage.doubts.items())
    flash = [(yard(seed=int(8 <= frame < 10)), []) for frame in range(20)]
    assert [frames for why, frames in doubts(Film(flash)).doubts.items() if "short" in why] == [
        [8, 9]
    ]
    assert doubts(Film(pan(20, is_seen=True))).doubts == {}


def test_finding_nobody_is_said():
    assert doubts(Film([(YARD, [])] * 6)).doubts == {NOBODY: [*range(6)]}
