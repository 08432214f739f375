"""A video is drawn from its description and its empty scene, and from nothing else."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest

from gaitprivacy.anonymizers.base import apply
from gaitprivacy.anonymizers.retarget.description import Description, Visit
from gaitprivacy.anonymizers.retarget.draw import draw
from gaitprivacy.anonymizers.retarget.gear import gear_of
from gaitprivacy.anonymizers.retarget.joining import people_in
from gaitprivacy.anonymizers.retarget.on_poses import poses_of
from gaitprivacy.core.errors import AuditError
from gaitprivacy.study.settings.basic_methods import Retarget
from gaitprivacy.vision import chunks
from gaitprivacy.vision.tracks import tracks_in
from helpers.filming import SITE, SIZE, filmed, walking
from helpers.scene import FRAMES, Scene

GREY = np.full((SIZE[1], SIZE[0], 3), 160, np.uint8)


def released(scene, detections=None, **settings):
    return apply(Retarget(**settings), "video", scene.footage(detections))


def standing(*places, **gear):
    visits = [
        Visit(np.array([0.0, 1]), np.full(2, place), np.full(2, 180), ("stand",) * 2, **gear)
        for place in places
    ]
    return Description(SITE.floor, SIZE, np.zeros(1), visits)


def test_what_someone_wears_changes_no_pixel(scene, tmp_path):
    mask = iter([scene.true])  # for the images, which are edited first

    def dyed(array):
        return (
            np.where(next(mask)[..., None], array[..., ::-1], array) if array.ndim == 4 else array
        )

    other = Scene(tmp_path, dyed)
    assert (other.images != scene.images).any()
    np.testing.assert_array_equal(list(released(other)), list(released(scene)))


def test_the_scene_is_empty_and_only_the_figure_changes_on_it(scene, tmp_path):
    release = released(scene)
    release.save(tmp_path / "d.parquet", tmp_path / "scene.png")
    empty = cv2.imread(tmp_path / "scene.png")
    assert cv2.absdiff(empty, scene.walk.background).mean(2).max() < 30
    boxes = poses_of(release.shots[0], 0).box
    assert len(boxes) == len(release.times)
    for image, (left, top, right, bottom) in zip(release, boxes, strict=True):
        y, x = np.nonzero(cv2.absdiff(image, empty).max(2) > 40)
        drawn = np.array([x.min(), y.min(), x.max(), y.max()])
        assert abs(drawn - [left, top, right, bottom]).max() < 0.25 * (bottom - top)


def test_the_description_is_a_table_of_waypoints(scene, tmp_path):
    release = released(scene)
    release.save(tmp_path / "d.parquet", tmp_path / "scene.png")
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
    cv2.imwrite(path := tmp_path / "empty.png", np.full((180, 320, 3), 77, np.uint8))
    assert np.median(list(apply(Retarget(scene=path), "video", scene.footage()))) == 77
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


def test_pieces_and_doubles_of_a_track_are_one_person_and_a_companion_is_another():
    [track], [beside] = (tracks_in(filmed(walking(0), at=at)).values() for at in (5j, 0.7 + 5j))
    double = replace(track, boxes=track.boxes + 2).take(np.s_[5:30])
    blip = replace(track, boxes=track.boxes + 300).take(np.s_[:2])
    found = people_in([track.take(np.s_[:40]), track.take(np.s_[60:]), double, beside, blip], 3)
    assert sorted(map(sorted, found)) == [[0, 1, 2], [3]]
