"""Releases in which everyone has the same walk, and only the pixels can tell who is who."""

from contextlib import chdir
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from gaitprivacy.data.formats.exposure import Exposure, write_exposure
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages import poses
from helpers.pixels import film, tiny_dinov2
from helpers.workflow import run_study, table

PEOPLE, SCENES = 16, 3
CHANCE = 2 / PEOPLE  # in two folds
RELEASES = "plain", "tinted", "patch", "box", "rooms", "tinted-rooms", "black"
FILES = "/{subject}/{scene}/{sequence}.mp4"


def true_poses(video, *_):
    kind, who, take, _ = Path(video.source.path).parts[-4:]
    found = film("box" if kind == "black" else kind, int(who), int(take))[1]
    return replace(found, video=video.info)


def skip_exposure(task, hardware):
    """It would take most of the time, and these studies are too small to be cleared."""
    for _, output in task.work:
        with output.write() as path:
            write_exposure(path, Exposure([], unmeasured="skipped"))


def audit(folder, originals, releases, people=PEOPLE, until="report", **changes):
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(poses, "load_finder", lambda *_: None)
        patch.setattr(poses, "extract", true_poses)
        patch.setattr("gaitprivacy.stages.expose.stage.run", skip_exposure)
        for kind, who, take in product({originals, *releases}, range(people), range(SCENES)):
            images, found = film(kind, who, take)
            path = Path(kind + FILES.format(subject=f"{who:02}", scene=take, sequence=1))
            path.parent.mkdir(parents=True)
            write_video(path, images * np.uint8(kind != "black"), found.video.times)
        study = {
            "recordings": originals + FILES,
            "segmentation": {"method": "background"},
            "anonymizers": {k: {"method": "precomputed", "path": k + FILES} for k in releases},
            "attacks": ["naive", "retrained"],
            "recognizers": {"linear": {"model": "linear"}},
            "splits": {"cv": {"folds": 2, "gallery": ["0"], "probe": ["1", "2"]}},
        }
        run_study(study | changes, until)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pixels")
    return audit(folder, "tinted-originals", RELEASES)


def best(folder, recognizer, anonymizer):
    rows = table(folder, "attacks", recognizer=recognizer, anonymizer=anonymizer)
    return max(float(row["rank1"]) for row in rows)


def verdict(folder, anonymizer):
    [row] = table(folder, "verdicts", anonymizer=anonymizer)
    return row


@pytest.mark.parametrize("name", ["tinted", "patch", "box"])
def test_colours_and_patches_name_people(folder, name):
    row = verdict(folder, name)
    assert (row["verdict"], row["shortcut"]) == ("identifiable", "False")
    assert best(folder, "appearance", name) > 0.8


def test_a_plain_figure_names_nobody(folder):
    row = verdict(folder, "plain")
    assert (row["verdict"], row["shortcut"]) == ("inconclusive", "False")
    assert best(folder, "appearance", "plain") < CHANCE + 0.2
    assert "appearance" not in row["reason"]
    assert "background" not in row["reason"]


def test_a_background_that_names_people_is_a_shortcut_and_no_leak(folder):
    row = verdict(folder, "rooms")
    assert (row["verdict"], row["shortcut"]) == ("inconclusive", "True")
    assert float(row["background_rank1"]) > 0.9
    assert best(folder, "appearance", "rooms") < CHANCE + 0.2
    assert "appearance could use only coarse" in row["reason"]
    assert "The background alone names" in (folder / "results/report.html").read_text()


def test_a_leak_is_still_found_beside_such_a_background(folder):
    row = verdict(folder, "tinted-rooms")
    assert (row["verdict"], row["shortcut"]) == ("identifiable", "True")
    assert best(folder, "appearance", "tinted-rooms") > 0.8


def test_black_frames_leave_it_nothing_to_see(folder):
    assert verdict(folder, "black")["verdict"] == "inconclusive"
    rows = table(folder, "accuracy", recognizer="appearance", probe_domain="black")
    assert {row["probes"] for row in rows} == {"0"}


def test_what_sees_the_background_through_the_outline_proves_no_leak(here):
    """Trained where all share a room, `appearance` keeps its fine features too."""
    recognizers = {
        "linear": {"model": "linear"},
        "net": {"model": "dinov2", "weights": tiny_dinov2()},
    }
    changes = {"attacks": ["informed"], "recognizers": recognizers}
    audit(here, "tinted", ["rooms", "tinted-halls"], 12, "tabulate", **changes)
    row = verdict(here, "rooms")
    assert (row["verdict"], row["shortcut"]) == ("inconclusive", "True")
    for name in ("appearance", "net"):
        assert best(here, name, "rooms") > 0.5
        assert f"{name} names people, but only where the background does too" in row["reason"]
    row = verdict(here, "tinted-halls")
    assert (row["verdict"], row["shortcut"]) == ("identifiable", "True")
    assert float(row["rank1"]) > 0.8


def test_dinov2_joins_a_study_even_under_a_built_in_name(here):
    recognizers = {"appearance": {"model": "dinov2", "weights": tiny_dinov2()}}
    audit(here, "tinted", ["plain"], people=8, until="tabulate", recognizers=recognizers)
    for name in ("appearance", "appearance-2"):
        assert best(here, name, "original") > 0.9
    assert len(list(here.glob("results/looks/plain/*/*/1.dinov2-*.safetensors"))) == 8 * SCENES
