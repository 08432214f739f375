"""One study through Snakemake, with a true copy, a blur, and an anonymizer that leaves no pose."""

import re
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from gaitprivacy.core.skeleton import JOINTS
from helpers.browser import inspect
from helpers.builders import encode, save_study
from helpers.workflow import TINY_NETWORK, run_study, shared_engines, snakemake, table, tiny_study

ANONYMIZERS = {
    "copy": {
        "method": "precomputed",
        "path": "results/recordings/{subject}/{scene}/{sequence}.mp4",
    },
    "blur": {"method": "blur"},
    "black": {"method": "precomputed", "path": "black-{subject}-{scene}-{sequence}.mp4"},
}
RECOGNIZERS = {"linear": {"model": "linear"}, "net": TINY_NETWORK}
HOSTILE = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a study's $folder")
    save_study(tiny_study(), folder / "study.yaml")
    with shared_engines(folder):
        snakemake(folder, "anonymizer_blur")
    for video in folder.glob("results/recordings/*/*/*.mp4"):
        name = "-".join(("black", *video.parts[-3:]))
        encode(folder / name, np.zeros((12, 180, 320, 3), np.uint8), fps=30)
    study = tiny_study(anonymizers=ANONYMIZERS, recognizers=RECOGNIZERS, about={"title": HOSTILE})
    with chdir(folder):  # thirty jobs, which would spend most of their time importing
        run_study(study, until="evaluate")
    snakemake(folder)
    return folder


def final(folder, *domains, **where):
    names = dict(zip(("train_domain", "gallery_domain", "probe_domain"), domains, strict=True))
    return table(folder, "accuracy", scene="all", **names, **where)[-1]


def test_pose_files_name_their_joints_and_their_version(audit):
    poses = pq.read_table(audit / "results/poses/blur/03/nm-02/090.parquet")
    assert {"frame", "time", "track", "score", *(f"{j}_x" for j in JOINTS)} <= set(
        poses.column_names
    )
    assert b'"format_version": 1' in poses.schema.metadata[b"gaitprivacy"]
    assert set(poses["frame"].to_pylist()) == set(range(12))


def test_a_clip_against_itself_has_zero_displacement(audit):
    rows = table(audit, "displacement", anonymizer="copy")
    assert [(row["keypoint"], float(row["mean"]), row["frames"]) for row in rows] == [
        (joint, 0, str(16 * 12)) for joint in JOINTS
    ]
    assert all(
        0 < float(row["median"]) < 10 for row in table(audit, "displacement", anonymizer="blur")
    )


@pytest.mark.parametrize("iteration", ["3", "6"])
def test_every_checkpoint_is_evaluated_in_every_attack(audit, iteration):
    rows = table(audit, "accuracy", recognizer="net", scene="all", iteration=iteration)
    cells = [(r["attack"], r["train_domain"], r["gallery_domain"], r["probe_domain"]) for r in rows]
    assert sorted(cell for cell in cells if not re.search("copy|black", str(cell))) == [
        ("control", "original", "original", "original"),
        ("informed", "original", "blur", "blur"),
        ("linking", "original+blur", "original", "blur"),
        ("naive", "original", "original", "blur"),
        ("retrained", "blur", "blur", "blur"),
        ("transfer", "blur", "original", "original"),
    ]
    assert len(list(audit.glob("results/models/net/original/**/*.safetensors"))) == 2  # one model


def test_the_verdict_weighs_every_attack_at_its_last_checkpoint(audit):
    rows = table(audit, "attacks", anonymizer="blur")
    assert {row["recognizer"] for row in rows} == {
        "linear",
        "net",
        "path",
        "fields",
        "fusion",
        "appearance",
    }
    assert len(rows) == 6 * 4 * 2
    (informed,) = table(
        audit, "attacks", anonymizer="blur", recognizer="net", attack="informed", centred="False"
    )
    assert informed["rank1"] == final(audit, "original", "blur", "blur", recognizer="net")["rank1"]
    assert [row["verdict"] for row in table(audit, "verdicts")] == ["inconclusive"] * 3


def test_exposure_is_measured_for_every_anonymizer(audit):
    for name, exposed in (("copy", "12"), ("blur", "0"), ("black", "0")):
        assert {row["exposed_frames"] for row in table(audit, "coverage", anonymizer=name)} == {
            exposed
        }
        assert (audit / f"results/contact-sheets/{name}.jpg").stat().st_size > 10_000


def test_a_copy_is_recognized_exactly_as_the_original(audit):
    for recognizer in RECOGNIZERS:
        cells = ("original",) * 3, ("copy",) * 3, ("original", "original", "copy")
        found = {
            (row["rank1"], row["map"])
            for row in (final(audit, *c, recognizer=recognizer) for c in cells)
        }
        assert len(found) == 1


def test_defeating_pose_extraction_gives_no_accuracy_and_costs_the_originals_nothing(audit):
    for row in table(audit, "coverage", anonymizer="black"):
        assert (row["original_pose_frames"], row["anonymized_used_frames"]) == ("12", "0")
        assert "anonymized clip lost" in row["note"]
    for row in table(audit, "accuracy", probe_domain="black") + table(
        audit, "accuracy", train_domain="black"
    ):
        if row["recognizer"] != "background":  # which needs no walker
            assert (row["rank1"], row["probes"], row["lost_probes"]) == ("", "0", "4")
    assert final(audit, *["original"] * 3, recognizer="net")["probes"] == "4"
    assert table(audit, "models", train_domain="original")[0]["clips"] == "8"


def test_the_report_stands_alone(audit):
    page = (audit / "results/report.html").read_text()
    assert page.index("These data are simulated") < page.index("<h2>")
    assert "not measured" in page
    assert HOSTILE not in page
    assert str(audit) not in page
    headings = set(re.findall(r'<h2 id="([^"]+)', page)) - {"contents"}
    assert set(re.findall(r'href="#([^"]+)', page)) == headings != set()
    sources = re.findall(r'(?:src|href)="(?!#)(.{0,22})', page)
    assert set(sources) == {"data:image/png;base64,"}
    numbers = [path.with_suffix(".csv") for path in audit.glob("results/figures/**/*.png")]
    assert len(sources) == sum(path.read_text() != "note\nnot measured\n" for path in numbers) >= 10
    assert all(path.with_suffix(".pdf").exists() for path in numbers)
    assert all(path.with_suffix(".csv").exists() for path in audit.glob("results/figures/**/*.pdf"))
    text = re.sub(r'src="[^"]*"', "", page) + (audit / "results/tables/verdicts.csv").read_text()
    assert not re.search("anonymous|compliant", text, re.IGNORECASE)
    assert not re.search(r"(?<![-.\w])0[1-4]\b", text)  # subject ids


@pytest.mark.parametrize("size", ["1280,900", "500,1400"])
def test_the_first_screen_in_a_browser(audit, tmp_path, size):
    script = """{
        title: document.querySelector("h1").textContent,
        scripts: document.scripts.length,
        broken: [...document.images].filter(image => !image.naturalWidth).length,
        verdicts: [...document.querySelectorAll("#first .verdict")].map(e => e.textContent),
        fits: document.querySelector("#first img").getBoundingClientRect().bottom <= innerHeight,
        sideways: document.documentElement.scrollWidth > innerWidth,
    }"""
    assert inspect(audit / "results/report.html", script, tmp_path, size) == {
        "title": HOSTILE,
        "scripts": 1,  # the question itself
        "broken": 0,
        "verdicts": ["inconclusive"] * 3,
        "fits": True,
        "sideways": False,
    }


def test_a_heavy_job_has_a_log_and_a_benchmark(audit):
    assert "16 of 16 clips" in (audit / "logs/poses/blur/0.log").read_text()
    assert "max_rss" in (audit / "logs/poses/blur/0.benchmark.tsv").read_text()


def test_nothing_reruns_even_without_snakemakes_own_records(audit):
    assert "Nothing to be done" in snakemake(audit)
    shutil.rmtree(audit / ".snakemake")
    assert "Nothing to be done" in snakemake(audit)


def jobs(output):
    return dict(re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE))


def test_a_result_file_as_target_is_never_stale(audit):
    output = snakemake(audit, "-n", "results/report.html", "--config", "seeds=[1]")
    expected = {"train": "8", "evaluate": "8", "judge": "1", "tabulate": "1", "report": "1"}
    expected["tabulate_doses"] = "1"
    assert jobs(output) == expected | {"total": "20"}


@pytest.fixture
def copy(audit, tmp_path):
    return Path(shutil.copytree(audit, tmp_path / "copy"))


def test_a_lost_file_is_made_again_and_nothing_else(copy):
    lost = copy / "results/poses/blur/01/nm-01/072.parquet"
    before = lost.read_bytes()
    lost.unlink()
    assert jobs(snakemake(copy)) == {"poses": "1", "all": "1", "total": "2"}
    assert lost.read_bytes() == before


def test_forcing_a_rule_really_reruns_it(copy):
    result = copy / "results/pairs/blur.json"
    before = result.stat().st_mtime_ns
    snakemake(copy, "results/tables/coverage.csv", "--forcerun", "pair")
    assert result.stat().st_mtime_ns > before


def test_killed_training_resumes_and_ends_with_the_same_weights(copy):
    network = TINY_NETWORK | {"iterations": 60, "checkpoint_every": 10}
    save_study(tiny_study(anonymizers={}, recognizers={"long": network}), copy / "study.yaml")
    command = [sys.executable, "-m", "gaitprivacy", "stage", "train", "--study", "study.yaml"]

    def train(*options):
        log = subprocess.run([*command, *options], cwd=copy, check=True, capture_output=True).stderr
        (weights,) = copy.glob("results/models/long/**/000060.safetensors")
        return b"resuming" in log, weights.read_bytes()

    with subprocess.Popen(command, cwd=copy) as job:
        while job.poll() is None and not list(copy.glob("results/models/long/**/000020.*")):
            time.sleep(0.02)
        job.kill()
    (resumed, weights), (resumed_again, unbroken) = train(), train("--force")
    assert (resumed, resumed_again) == (True, False)
    assert weights == unbroken


def test_the_report_shows_people_only_when_asked(copy):
    snakemake(copy, "--config", "report={names: true, frames: true}")
    page = (copy / "results/report.html").read_text()
    assert page.count("data:image/jpeg") == 3
    assert "Treat it as personal data" in page


def test_common_run_trims_each_pair_and_keeps_the_whole_originals(copy):
    study = tiny_study(anonymizers=ANONYMIZERS, pairing="common-run", attacks=["informed"])
    with chdir(copy):
        run_study(study, until="tabulate")
    clips = {
        row["paired_with"]: row["clips"]
        for row in table(copy, "models", recognizer="linear", train_domain="original")
    }
    assert clips == {"": "8", "copy": "8", "blur": "8", "black": "0"}
    assert final(copy, *["original"] * 3, recognizer="linear", paired_with="")["probes"] == "4"


def test_a_run_without_poses_in_the_originals_fails_and_leaves_no_old_report(copy):
    study = tiny_study(anonymizers={}, pose={"weights": "example", "imgsz": 32, "min_score": 0.999})
    save_study(study, copy / "study.yaml")
    assert "usable poses were found for 0" in snakemake(copy, check=False)
    assert not (copy / "results/report.html").exists()
    assert not (copy / "results/tables/accuracy.csv").exists()


def test_a_bad_study_starts_no_job(tmp_path):
    save_study(tiny_study(seedz=[1]), tmp_path / "study.yaml")
    output = snakemake(tmp_path, check=False)
    assert "seedz: unknown key. Did you mean 'seeds'?" in output
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


def test_the_summary_lists_every_table_and_figure_and_the_report(audit):
    rows = (line.split("\t") for line in snakemake(audit, "--summary", cores=None).splitlines())
    listed = {row[0] for row in rows if row[-1] == "no update"}
    made = (audit.glob(f"results/{own}") for own in ("tables/*.csv", "figures/**/*.png", "*.html"))
    assert {str(path.relative_to(audit)) for paths in made for path in paths} <= listed


def test_snakemakes_own_report_holds_them(copy):
    snakemake(copy, "--report", "all.zip", cores=None)
    with zipfile.ZipFile(copy / "all.zip") as archive:
        held = {Path(name).name for name in archive.namelist()}
    assert {"verdicts.csv", "displacement.png", "report.html"} <= held


def test_a_dry_run_changes_no_file(copy):
    (copy / "results/poses/blur/01/nm-01/072.parquet").write_text("damaged")
    (copy / "results").chmod(0o755)

    def states():
        paths = (path for name in ("results", "logs") for path in (copy / name).glob("**/*"))
        return {path: (path.stat().st_ctime_ns) for path in (copy / "results", *paths)}

    before = states()
    planned = jobs(snakemake(copy, "-n", "--config", "seeds=[1]"))
    assert (planned["poses"], planned["train"]) == ("1", "8")
    assert states() == before


OWN_RULES = """
from gaitprivacy.core.installation import SNAKEFILE

include: SNAKEFILE

rule mine:
    input:
        "results/tables/verdicts.csv",
        "results/figures/verdicts.png",
        "results/poses/blur/03/nm-02/090.parquet",
    output:
        "mine.txt",
    run:
        Path(output[0]).write_text(Path(input[0]).read_text())
"""


def test_a_users_own_rule_takes_tables_figures_and_clips_and_follows_the_study(copy):
    (copy / "Own").write_text(OWN_RULES)
    snakemake(copy, "--snakefile", copy / "Own")
    assert "black" in (copy / "mine.txt").read_text()
    assert "Nothing to be done" in snakemake(copy, "--snakefile", copy / "Own")
    fewer = tiny_study(anonymizers={"blur": ANONYMIZERS["blur"]})
    save_study(fewer, copy / "study.yaml")
    snakemake(copy, "--snakefile", copy / "Own")
    assert "blur" in (text := (copy / "mine.txt").read_text())
    assert "black" not in text
