"""Asking Snakemake for one clip, one subject or one anonymizer."""

import re
import shutil
from pathlib import Path

import pytest

from helpers.builders import encode, numbered_frames, placeholder_study, save_study
from helpers.site import serve_weights
from helpers.workflow import shared_engines, snakemake, tiny_study

CLIP = "03/nm-02/090"
STUDY = tiny_study(anonymizers={"blur": {"method": "blur"}, "same": {"method": "none"}})


def made(folder):
    """The clips' files, with their inodes, which change when one is made again."""
    files = (path for end in ("mp4", "parquet") for path in folder.glob(f"results/**/*.{end}"))
    own = (path for path in files if "truth" not in path.parts)
    return {str(path.relative_to(folder / "results")): path.stat().st_ino for path in own}


def planned(folder, *targets):
    return set(re.findall(r"output: results/(\S+?),?\s", snakemake(folder, "-n", *targets)))


@pytest.fixture(scope="module")
def one_clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    save_study(STUDY, folder / "study.yaml")
    with shared_engines(folder):
        snakemake(folder, f"results/videos/blur/{CLIP}.mp4")
    return folder


@pytest.fixture
def copy(one_clip, tmp_path):
    return Path(shutil.copytree(one_clip, tmp_path / "copy"))


def test_only_that_clip_is_made(one_clip):
    assert made(one_clip).keys() == {
        *(f"{kind}/{CLIP}.mp4" for kind in ("recordings", "videos/blur")),
        *(f"{kind}/original/{CLIP}.parquet" for kind in ("poses", "masks")),
    }
    assert "Nothing to be done" in snakemake(one_clip, f"results/videos/blur/{CLIP}.mp4")


def test_a_clip_is_planned_again_if_its_setting_changes_or_it_is_forced(one_clip):
    video, changed = f"videos/blur/{CLIP}.mp4", "anonymizers={blur: {sigma: 0.1}}"
    assert planned(one_clip, f"results/{video}", "--config", changed) == {video}
    assert planned(one_clip, f"results/{video}", "--force") == {video}


def test_silhouettes_can_be_asked_for_though_no_recognizer_sees_them(one_clip):
    silhouettes = f"silhouettes/original/{CLIP}.parquet"
    assert planned(one_clip, f"results/{silhouettes}") == {silhouettes}


def test_clips_subjects_and_batches_share_one_cache(copy):
    before = made(copy)
    snakemake(copy, "subject_03")
    assert {name.split("/")[-3] for name in made(copy)} == {"03"}
    assert len(made(copy)) == 4 * (
        1 + 2 + 3 + 3 + 1
    )  # recordings, videos, poses, masks, the search
    assert before.items() <= made(copy).items()
    snakemake(copy, "all_simulate")
    assert "4 of 16 clips are up to date" in (copy / "logs/simulate/original/0.log").read_text()
    assert not planned(copy, "results/recordings/01/nm-01/072.mp4")


def test_one_anonymizer_needs_no_other_and_no_training(one_clip):
    jobs = {name.removeprefix(".cache/receipts/") for name in planned(one_clip, "anonymizer_blur")}
    assert {"anonymize/blur/0", "expose/blur/0", "pair/blur", "contact/blur"} <= jobs
    assert not [job for job in jobs if "same" in job or "train" in job]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("poses/original/3/nm-02/090.parquet", "Did you mean '03/nm-02/090'?"),
        (f"poses/blurr/{CLIP}.parquet", "its domains are original, blur, same"),
    ],
)
def test_a_clip_that_the_study_lacks_is_named(one_clip, target, message):
    assert message in snakemake(one_clip, "-n", f"results/{target}", check=False)


def test_only_that_clips_recording_has_to_be_readable(here):
    placeholder_study(anonymizers={"same": {"method": "none"}})
    encode("videos/01/a/1.mp4", numbered_frames(6))
    snakemake(here, "results/videos/same/01/a/1.mp4")
    assert made(here).keys() == {"videos/same/01/a/1.mp4"}


def test_one_rule_downloads_official_weights(site, here, monkeypatch):
    serve_weights("yolo11m-pose.pt")
    placeholder_study()
    assert "download" in snakemake(here, "--dry-run", "all_poses")
    monkeypatch.setenv("GAITPRIVACY_MIRROR", site)
    snakemake(here, "resources/weights/yolo11m-pose.pt")
    saved = Path("resources/weights/yolo11m-pose.pt")
    assert saved.read_bytes() == Path("site/yolo11m-pose.pt").read_bytes()
