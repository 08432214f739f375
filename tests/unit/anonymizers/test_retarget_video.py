"""A video is drawn from its description and its empty scene, and from nothing else."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest

from gaitprivacy.anonymizers.base import apply
from gaitprivacy.anonymizers.retarget.casting import linked, without_doubles
from gaitprivacy.anonymizers.retarget.description import Description, Visit
from gaitprivacy.anonymizers.retarget.draw import draw
from gaitprivacy.anonymizers.retarget.gathering import Sightings, shots
from gaitprivacy.anonymizers.retarget.gear import gear_of
from gaitprivacy.anonymizers.retarget.on_poses import poses_of
from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.study.settings.basic_methods import Retarget
from gaitprivacy.vision import chunks
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.tracks import tracks_in
from helpers.filming import SITE, SIZE, filmed, walking
from helpers.scene import FRAMES, Scene
from helpers.yard import Actor, Film, pan, travelling, yard

GREY = np.full((SIZE[1], SIZE[0], 3), 160, np.uint8)
YARD, BLUE = yard(), (200, 60, 30)


def released(scene, /, detections=None, **settings):
    return apply(Retarget(**settings), "video", scene.footage(detections))


def redrawn(frames, **changes):
    return apply(Retarget(), "video", replace(Film(frames).footage(), **changes))


def reds(image):
    """How many pixels have the colour of the yard's people."""
    return (cv2.absdiff(image, (40, 40, 200, 0)).max(2) < 40).sum()


def standing(*places, **gear):
    visits = [
        Visit(np.array([0.0, 1]), np.full(2, place), np.full(2, 180), ("stand",) * 2, **gear)
        for place in places
    ]
    return Description(SITE.floor, SIZE, np.zeros(1), visits)


def test_what_someone_wears_does_not_show(scene, tmp_path):
    mask = iter([scene.true])  # for the images, which are edited first

    def dyed(array):
        return (
            np.where(next(mask)[..., None], array[..., ::-1], array) if array.ndim == 4 else array
        )

    other = Scene(tmp_path, dyed)
    assert (other.images != scene.images).any()
    for ours, theirs in zip(released(other), released(scene), strict=True):
        assert cv2.absdiff(ours, theirs).max() <= 2  # frames are kept compressed


def test_the_scene_is_empty_and_only_the_figure_changes_on_it(scene, tmp_path):
    release = released(scene)
    release.save(tmp_path / "d.parquet", tmp_path / "scenes")
    empty = cv2.imread(tmp_path / "scenes/0.jpg")
    assert cv2.absdiff(empty, scene.walk.background).mean(2).max() < 30
    boxes = poses_of(release.shots[0], 0).box
    assert len(boxes) == len(release.times)
    for image, (left, top, right, bottom) in zip(release, boxes, strict=True):
        y, x = np.nonzero(cv2.absdiff(image, empty).max(2) > 40)
        drawn = np.array([x.min(), y.min(), x.max(), y.max()])
        assert abs(drawn - [left, top, right, bottom]).max() < 0.25 * (bottom - top)


def test_the_description_is_a_table_of_waypoints(scene, tmp_path):
    release = released(scene)
    release.save(tmp_path / "d.parquet", tmp_path / "scenes")
    table = pq.read_table(tmp_path / "d.parquet")
    first, last = table.to_pylist()
    assert (first["kind"], first["action"], first["helmet"]) == ("person", "walk", False)
    assert (last["x"] - first["x"]) / last["time"] == pytest.approx(1.3, abs=0.1)
    [shot] = json.loads(table.schema.metadata[b"gaitprivacy"])["shots"]
    assert (shot["width"], len(shot["times"])) == (320, len(release.times))


def test_someone_is_one_figure_across_chunks_and_missed_frames(scene, monkeypatch):
    monkeypatch.setattr(chunks, "FRAMES", 12)
    monkeypatch.setattr(chunks, "CONTEXT", 8)
    [shot] = released(scene, scene.detections(range(9, 15), range(9, 15))).shots
    [visit] = shot.visits
    assert visit.frames(shot.times) == (0, len(shot.times))


def test_what_no_detector_knows_gets_a_coarse_box(scene):
    release = released(scene, scene.detections(range(FRAMES), range(FRAMES)))
    [shot] = release.shots
    [thing] = shot.things
    assert not shot.visits
    assert not (thing.boxes % (180 / 16)).any()
    assert abs(thing.boxes[0] - scene.poses.box[2]).max() < 25
    first, *_, last = release
    assert (first != last).any()


def test_the_users_own_scene_is_drawn_on_and_a_wrong_one_refused(scene, tmp_path):
    own = scene.walk.background
    own[:6, :6] = 0
    cv2.imwrite(path := tmp_path / "empty.png", own)
    assert max(image[:4, :4].max() for image in released(scene, scene=path)) < 20
    cv2.imwrite(path, np.zeros((90, 160, 3), np.uint8))
    with pytest.raises(AuditError, match="160×90, and the video is 320×180"):
        apply(Retarget(scene=path), "video", scene.footage())
    path.write_text("not a picture")
    with pytest.raises(AuditError, match="not a readable image"):
        apply(Retarget(scene=path), "video", scene.footage())


def test_the_nearer_figure_hides_the_farther_and_both_cast_a_shadow():
    [near], [far] = (draw(standing(place), GREY) for place in (4j, 0.1 + 4.6j))
    [both], [swapped] = (draw(standing(*own), GREY) for own in ((4j, 0.1 + 4.6j), (0.1 + 4.6j, 4j)))
    solid = [
        cv2.erode((np.ptp(own, axis=2) > 30).view(np.uint8), None, iterations=3)
        for own in (near, far)
    ]
    shared = (solid[0] & solid[1]) > 0
    assert shared.sum() > 200
    np.testing.assert_array_equal(both[shared], near[shared])
    np.testing.assert_array_equal(swapped[shared], near[shared])
    beside = SITE.floor.pixels(np.array(0.25 + 4j))
    assert 100 < near[round(beside.imag), round(beside.real), 0] < 150


@pytest.mark.parametrize("helmet", [False, True])
@pytest.mark.parametrize("vest", [False, True])
def test_a_helmet_and_a_vest_are_drawn_and_seen(helmet, vest):
    description = standing(4j, helmet=helmet, vest=vest)
    [image] = draw(description, GREY)
    assert gear_of(image, poses_of(description, 0).joints[0]) == (helmet, vest)


def test_a_double_of_a_track_gets_no_figure_and_a_companion_does():
    [track], [beside] = (tracks_in(filmed(walking(0), at=at)).values() for at in (5j, 0.5 + 5j))
    double = replace(track, boxes=track.boxes + 2).take(np.s_[5:30])
    assert without_doubles([double, track, beside]) == [1, 2]


def walker(frame):
    return Actor(40 + 4 * frame, 180, 80, is_seen=True)


@pytest.mark.parametrize(("angle", "actions"), [(0, set()), (90, {"lie"})])
def test_what_was_seen_once_gets_a_figure_if_it_lies_and_otherwise_a_box(angle, actions):
    release = redrawn(
        (YARD, [Actor(300, 90, 60, angle, is_seen=frame == 0), walker(frame)])
        for frame in range(45)
    )
    [shot] = release.shots
    assert {action for visit in shot.visits for action in visit.actions} == {"walk", *actions}
    assert len(shot.things) == (not actions)
    assert not any(map(reds, release))


def test_the_hole_that_someone_leaves_who_never_moves_does_not_have_their_size():
    def hole(height):
        [scene] = redrawn([(YARD, [Actor(202, 158 - height / 2, height, 0, True)])] * 10).scenes
        return cv2.imdecode(scene, cv2.IMREAD_COLOR)

    assert cv2.absdiff(hole(67), YARD).max() > 20
    assert cv2.absdiff(hole(67), hole(73)).max() < 10


def test_whoever_the_search_finds_in_the_scene_is_taken_out():
    frames = [(YARD, [Actor(300, 90, 60), walker(frame)]) for frame in range(10)]
    assert reds(next(iter(redrawn(frames)))) > 200
    [found] = Film([(YARD, [Actor(300, 90, 60, is_seen=True)])]).seen
    assert not reds(next(iter(redrawn(frames, search=lambda _: found))))


def test_the_light_is_renewed_and_what_comes_to_rest_stays_a_box(monkeypatch):
    monkeypatch.setattr(chunks, "FRAMES", 20)
    monkeypatch.setattr(chunks, "CONTEXT", 2)
    release = redrawn(
        (np.uint8(YARD * (1 - frame / 300)), [Actor(min(20 * frame - 1500, 200), 120, 110, 90)])
        for frame in range(140)
    )
    images, [shot] = list(release), release.shots
    assert not any(map(reds, images))
    for frame in (10, 70, 129):
        assert images[frame][:40].mean() == pytest.approx(
            YARD[:40].mean() * (1 - frame / 300), 0.04
        )
    [(left, top, right, bottom)] = [own.boxes[-1] for own in shot.things if own.times[-1] >= 9]
    assert left < 200 < right
    assert top <= 120 <= bottom


def test_a_camera_that_pans_is_followed():
    film = Film(pan(is_seen=True))
    release = apply(Retarget(), "video", film.footage())
    assert all(shot.visits for shot in release.shots)
    images, early = list(release), round((len(release.times) - len(film)) / 2)
    assert not any(map(reds, images))
    for frame in range(10, 60):
        image, empty = images[frame + early], film.empty[frame]
        assert np.median(cv2.absdiff(*(cv2.blur(own, (15, 15)) for own in (image, empty)))) < 6


def test_a_camera_that_travels_is_refused():
    with pytest.raises(AuditError, match=r"camera travels\. Use `mask-out`"):
        redrawn(travelling())


def test_two_who_meet_and_turn_back_are_told_apart_by_their_colours():
    def meeting(frame):
        apart = 5 * abs(frame - 12)
        return Actor(198 - apart, 150, 80, 0, True), Actor(202 + apart, 152, 80, 0, True, BLUE)

    [shot] = shots(Film((YARD, meeting(frame)) for frame in range(25)).footage(), False, False)
    seen = Sightings.stacked(shot.parts)
    ends = [seen.all.boxes[rows[[0, -1]], 0] for rows in linked(seen)]
    assert len(ends) == 2
    assert np.ptp(ends, axis=1).max() < 10


def test_a_piece_of_someone_is_no_second_person():
    film = Film((YARD, [walker(frame)]) for frame in range(8))
    for people in film.seen:
        (left, top, *_), pixels = people[0].mask.box, people[0].mask.pixels()
        mask = Mask.pack(0, left - 20, top, 1, np.pad(pixels[:50], [(0, 0), (20, 0)]))
        people.append(Person(np.array(mask.box, float), 50, mask=mask))
    [shot] = shots(film.footage(), False, False)
    assert (Sightings.stacked(shot.parts).doubts == "").sum() == 8
