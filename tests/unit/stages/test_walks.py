"""Finding walks in uncut recordings. People here are boxes, so that the answers are known."""

import csv
import os
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.skeleton import STANDING
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages.walks import draft, finding
from gaitprivacy.stages.walks.cutting import MAX_SECONDS, walks_in
from gaitprivacy.stages.walks.following import trails
from gaitprivacy.stages.walks.glance import input_size
from gaitprivacy.stages.walks.likeness import groups
from gaitprivacy.stages.walks.looking import Look, frames_to_look_at
from gaitprivacy.stages.walks.scenes import scene_names
from gaitprivacy.study.load import load_study
from gaitprivacy.vision.framewise import Framewise
from helpers.uncut import command

pytestmark = pytest.mark.usefixtures("here")

FPS, HEIGHT, SPEED = 10, 60, 45  # pixels, and pixels a second
RED, BLUE, FLOOR = (30, 30, 200), (200, 30, 30), 128


def picture(people, width=320):
    """`people` are pairs of a place across the picture and a colour."""
    image = np.full((120, width, 3), FLOOR, np.uint8)
    for x, colour in people:
        cv2.rectangle(image, (round(x) - 11, 30), (round(x) + 11, 30 + HEIGHT), colour, -1)
    return image


def detections(places):
    boxes = np.reshape([(x - 12, 30, x + 12, 30 + HEIGHT) for x in places], (-1, 4))
    joints = [
        np.c_[HEIGHT * np.array(STANDING) + np.r_[x, 30 + HEIGHT], np.ones(17)] for x in places
    ]
    return boxes, np.full(len(places), 0.9), np.reshape(joints, (-1, 17, 3))


def found(seconds, people_at, width=320, hidden=0):
    """The walks as (start, end, x at `walker_frame`). Of two within `hidden`, the first shows."""
    times = np.arange(seconds * FPS) / FPS

    def looks():
        for frame in frames_to_look_at(times):
            people = people_at(times[frame])
            places = [x for x, _ in people]
            places = [x for i, x in enumerate(places) if not i or abs(x - places[0]) >= hidden]
            yield Look(frame, picture(people[::-1], width), *detections(places))

    walks = (walk for trail in trails(looks(), times) for walk in walks_in(trail, times))
    return sorted((own.first_frame / FPS, own.last_frame / FPS, own.walker[0]) for own in walks)


@pytest.mark.parametrize("hidden", [0, 15, 24])
@pytest.mark.parametrize("other", [RED, BLUE])
def test_no_walk_goes_through_a_meeting_after_which_two_could_be_swapped(hidden, other):
    def people(time):
        """They meet at 3 s. Whether they pass or turn back, the boxes are the same."""
        apart = SPEED * abs(time - 3)
        return [(160 - apart, RED), (160 + apart, other)]

    walks = found(6, people, hidden=hidden)
    assert [end < 3 for _, end, _ in walks] == [True, True, False, False]
    assert all(start > 3 for start, _, _ in walks[2:])


def test_people_who_follow_each_other_keep_their_whole_walks():
    walks = found(4, lambda time: [(30 + SPEED * time, RED), (70 + SPEED * time, RED)])
    assert [own[:2] for own in walks] == [(0, 3.8)] * 2


def test_a_trail_ends_where_someone_else_comes_out_from_behind_a_pillar():
    def people(time):
        return [] if 2.5 < time < 2.9 else [(30 + SPEED * time, RED if time < 2.7 else BLUE)]

    assert [own[:2] for own in found(6, people)] == [(0, 2.4), (3, 5.8)]


def test_standing_is_no_walk_and_a_turn_makes_two():
    def people(time):
        x = np.interp(time, [0, 4, 7, 10], [40, 40, 40 + 3 * SPEED, 40])
        return [(x + 2 * np.sin(9 * time), RED)]

    assert np.array(found(14, people))[:, :2] == pytest.approx(
        np.array([[4, 7], [7, 10]]), abs=0.41
    )


def test_an_endless_walk_is_divided():
    walks = found(70, lambda time: [(30 + SPEED * time, RED)], width=3300)
    lengths = [end - start for start, end, _ in walks]
    assert max(lengths) <= MAX_SECONDS
    assert sum(lengths) > 65


@pytest.mark.parametrize("fps", [7, 25, 29.97, 120])
def test_there_are_five_looks_a_second(fps):
    assert len(frames_to_look_at(np.arange(60 * fps) / fps)) == pytest.approx(300, abs=1)


def outfit(level):
    return np.tile([level, 128, 128], (10, 1))


def test_groups_hold_what_looks_alike_but_never_two_who_are_seen_at_once():
    apart = [("a", 100 * turn, 100 * turn + 50) for turn in range(4)]
    assert groups([outfit(own) for own in (50, 150, 52, 151)], apart) == [1, 2, 1, 2]
    assert len(set(groups([outfit(own) for own in (50, 55, 60, 65)], apart))) > 1  # not a chain
    assert groups([outfit(50)] * 3, [("a", 0, 50), ("a", 40, 90), ("b", 0, 50)]) in (
        [1, 2, 1],
        [1, 2, 2],
    )
    assert groups([outfit(50)], apart[:1]) == [1]


def test_where_people_dress_alike_a_likeness_counts_for_less():
    outfits = [outfit(own) for own in (50, 53, 100, 105)]
    assert groups(outfits, [("a", 100 * n, 100 * n + 50) for n in range(4)]) == [1, 1, 2, 2]
    together = [("a", 0, 50), ("a", 10, 60), ("a", 200, 250), ("a", 300, 350)]
    assert groups(outfits, together) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("cameras", "scenes"),
    [
        ({"a.mp4": 1, "b/a.mp4": 1, "=1+1.mp4": 1}, ["a", "b-a", "1-1"]),
        ({"01.mp4": 1, "1.avi": 1, "A.mp4": 1, "a.avi": 1}, ["01", "01", "a", "a"]),
        (
            {"hall/t1.mp4": 1, "hall/t2.mp4": 1, "gate/t1.mp4": 2, "gate/t2.mp4": 2},
            ["t1", "t2"] * 2,
        ),
        ({"take/cam1.mp4": 1, "take/cam2.mp4": 2}, ["take"] * 2),
        ({"ch1_20260302081500.mp4": 1, "ch2_20260302081503.mp4": 1}, ["2026-03-02"] * 2),
        (
            {"Monday/a.mp4": 1, "monday/b.mp4": 1, "day 2/a.mp4": 1, "x_day3.mp4": 1},
            ["monday", "monday", "day-2", "day3"],
        ),
        ({"2026/03/02/a.mp4": 1, "03.03.2026 a.mp4": 2}, ["2026-03-02", "03-03-2026"]),
        ({"2026-03-02 am.mp4": 1, "2026-03-02 pm.mp4": 1}, ["2026-03-02-am", "2026-03-02-pm"]),
        ({"20269999.mp4": 1, "20260302.mp4": 2}, ["20269999", "20260302"]),
    ],
)
def test_recordings_that_may_show_one_walk_share_a_scene(cameras, scenes):
    assert list(scene_names(Path(), cameras).values()) == scenes


@pytest.mark.parametrize(
    ("side", "heights", "size"),
    [
        (160, [30], 320),
        (1280, [500], 640),
        (1280, [100], 1280),
        (1920, [], 960),
        (3840, [90], 1280),
    ],
)
def test_the_detector_grows_for_small_people_and_large_pictures(side, heights, size):
    assert input_size(side, heights) == size


@pytest.fixture
def model(monkeypatch):
    """It finds the boxes, and counts its looks."""
    calls = SimpleNamespace(looks=0)

    def find(image):
        calls.looks += 1
        row = cv2.absdiff(image[60:61], np.full_like(image[:1], FLOOR)).max(2) > 40
        centres = cv2.connectedComponentsWithStats(row.view(np.uint8))[3]
        return detections(centres[1:, 0])

    monkeypatch.setattr(finding, "load_finder", lambda *_: Framewise(find, "boxes"))
    monkeypatch.setattr("gaitprivacy.stages.walks.folder.fetch_models", lambda *_: None)
    return calls


def film(name, colours=(RED, BLUE), still=1):
    """Each crosses in three seconds. A clock ticks in the corner."""
    people = [[(60 + SPEED * n / FPS, own)] if n < 30 else [] for own in colours for n in range(40)]
    images = [picture(own) for own in people + [[]] * (still * FPS)]
    for number, image in enumerate(images):
        cv2.putText(image, str(number // FPS), (4, 12), cv2.FONT_HERSHEY_PLAIN, 0.7, (255,) * 3)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    write_video(Path(name), images, np.arange(len(images)) / FPS)


def sheet(path="out/walks.csv"):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def save(rows, path="out/walks.csv"):
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_still_frames_and_finished_recordings_are_not_looked_at(model):
    film("in/a.mp4", still=30)
    command("walks", "in", "--out", "out")
    assert 30 <= (first := model.looks) <= 34
    assert [(row["first_frame"], row["last_frame"]) for row in sheet()] == [
        ("0", "28"),
        ("40", "68"),
    ]
    film("in/b.mp4", [RED])
    command("walks", "in", "--out", "out")
    assert model.looks - first <= 17
    assert [row["model_labelled_group"] for row in sheet()] == ["1", "2", "1"]
    film("in/a.mp4", [BLUE])
    command("walks", "in", "--out", "out")
    assert [row["path"] for row in sheet()] == ["../in/a.mp4", "../in/b.mp4"]
    assert not any(own.stat().st_mode & 0o077 for own in Path("out").rglob("*"))


def test_neither_a_deleted_recording_nor_a_study_s_own_video_is_kept(model):
    for name in ("a.mp4", "b.mp4", "out/results/videos/blur/1/a/1.mp4"):
        film(name, [RED])
    command("walks", ".", "--out", "out")
    Path("b.mp4").unlink()
    command("walks", ".", "--out", "out")
    assert [row["path"] for row in sheet()] == ["../a.mp4"]
    assert len(list(Path("out/found-walks").glob("*.jsonl"))) == 1


def test_bad_files_are_listed_and_the_rest_is_drafted(model):
    film("in/good.mp4")
    film("in/nobody.mp4", [])
    Path("in/bad.mp4").write_text("no video")
    Path("in/gone.mp4").symlink_to("nowhere.mp4")
    said = command("walks", "in", "--out", "out", status=1)
    assert all(own in said for own in ("left out: 2", "bad.mp4", "gone.mp4", "such as nobody.mp4"))
    assert len(sheet()) == 2
    Path("in/good.mp4").unlink()
    assert "No walk is found" in command("walks", "in", "--out", "other", status=1)
    assert "is no folder" in command("walks", "typo", "--out", "other", status=1)


def test_a_named_sheet_is_kept_and_the_next_page_starts_from_it(model, monkeypatch):
    film("in/b.mp4")
    command("walks", "in", "--out", "out")
    kept = sheet()[0] | {"subject": "07", "sex": "f"}
    save([kept, kept | {"sequence": "added", "walker_frame": "3", "walker": "1 1"}])
    before, pages = Path("out/walks.csv").read_bytes(), []
    film("in/a.mp4", [BLUE])
    monkeypatch.setattr(draft, "write_page", lambda _, walks, columns: pages.append(walks))
    assert "will not save: 1" in command("walks", "in", "--out", "out")
    assert Path("out/walks.csv").read_bytes() == before
    rows = [[walk.row[own] for own in ("subject", "sex", "sequence")] for walk in pages[0]]
    assert rows == [["", "", "1"], ["07", "f", "2"]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_fitted_study_loads_once_its_sheet_is_named(model, order, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for name in ("monday", "tuesday"):
        film(f"in/{name}.mp4", [RED, BLUE] * 2)
    steps = [("init", "out", "--recordings", "in"), ("walks", "in", "--out", "out")]
    assert "People are about 6" in "".join(command(*step) for step in steps[::order])
    os.chdir("out")
    study = yaml.safe_load(Path("study.yaml").read_text())
    assert study["pose"] == {"weights": "yolo11n-pose.pt", "imgsz": 640}
    assert study["recognizers"]["gpgait"]["size"] == "small"
    with pytest.raises(AuditError, match="Unnamed rows: 8 of 8"):
        load_study([Path("study.yaml")])
    rows = sheet("walks.csv")
    save([row | {"subject": f"p{n % 4}"} for n, row in enumerate(rows)], "walks.csv")
    folds = load_study([Path("study.yaml")]).folds
    assert [clip.scene for fold in folds for clip in fold.tests["pooled"].probes] == ["tuesday"] * 4
