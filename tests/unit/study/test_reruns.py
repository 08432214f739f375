"""The exact work that each change causes. Jobs are planned and cached for real; only the stages
are replaced, by one that writes its stale outputs."""

import os
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from gaitprivacy.core import code_keys, installation
from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan import plan
from gaitprivacy.study.plan.recipes import Recipe, conda_pins
from gaitprivacy.study.settings.base import resolve
from gaitprivacy.study.settings.registry import ANONYMIZERS, RECOGNIZERS
from helpers.builders import placeholder_study, split

pytestmark = pytest.mark.usefixtures("here")
SUBJECTS = ("01", "02", "03", "04", "05")
OPEN = split(["01", "02"], ["03", "04"])
BASE = {
    "anonymizers": {"blur": {"method": "blur"}, "avatar": {"method": "avatar"}},
    "recognizers": {"linear": {"model": "linear"}, "net": {"model": "gpgait++"}},
    "splits": {"open": OPEN, "other": split(["03", "04"], ["01", "02"])},
    "clips_per_job": 12,
}
CLIPS = 30
# In a split, each of four recognizers (two are built in) is trained on the originals, on each
# anonymizer, and on each together with the originals.
MODELS = 6 * (1 + 2 + 2)
LAST = {"tabulate": 2, "report": 1}


class Work:
    def __init__(self):
        self.jobs, self.files = Counter(), []

    def under(self, folder):
        return sum(path.startswith(f"results/{folder}") for path in self.files)


def run(only=None, pins=None, **changes):
    study = load_study([placeholder_study(SUBJECTS, **BASE | changes)])
    jobs = plan.Plan(replace(study, pins=pins or {})).jobs
    work = Work()
    for job in [job for job in jobs if not job.is_done()]:
        if only is None or job.stage in only:
            assert all(need.is_done() for need in job.needs) or only
            # A bundle counts for those of its members that have work to do.
            work.jobs[job.stage] += sum(not member.is_fresh() for member in job.members) or 1
            for output in job.outputs:
                if not output.is_fresh():
                    work.files.append(output.path)
                    with output.write() as path:
                        path.write_text(output.key)
                        for beside in set(output.files()) - {output.path}:
                            Path(beside).touch()
            job.sign()
    if only is None:
        assert all(Path(o.path).read_text() == o.key for job in jobs for o in job.outputs), "stale"
    return work


@pytest.fixture(autouse=True)
def first(here):
    return run()


def test_clips_are_batched_and_the_original_model_is_shared(first):
    assert first.jobs == {
        **{"poses": 3 * 3, "detect": 3 * 3, "anonymize": 2 * 3, "expose": 2 * 3, "pair": 2},
        **{"contact": 2, "train": 2 * MODELS, "evaluate": 2 * MODELS, "judge": 2},
        **{"look": 3 * 3, "check": 1, "scan": 3, "search": 3, "tabulate": 4, "report": 1},
    }


def test_nothing_changed():
    assert not run().jobs


@pytest.mark.parametrize("seeds", [[0, 1], [1]])
def test_a_new_seed(seeds):
    work = run(seeds=seeds)
    assert work.jobs == {"train": 2 * MODELS, "evaluate": 2 * MODELS, "judge": 2} | LAST
    assert not any("seed-0" in path for path in work.files)


def test_an_edited_training_set():
    work = run(splits=BASE["splits"] | {"open": split(["01", "02", "05"], ["03", "04"])})
    assert work.jobs == {"train": MODELS, "evaluate": MODELS, "judge": 1} | LAST
    assert work.under("scores/other") == 0


def test_edited_tests_train_nothing():
    work = run(splits=BASE["splits"] | {"open": split(["01", "02"], ["03", "04"], probe=["c"])})
    assert work.jobs == {"evaluate": MODELS, "judge": 1} | LAST


def test_a_new_split_with_the_same_training_set_trains_nothing():
    work = run(splits={"new": split(["02", "01"], ["04", "05"])} | BASE["splits"])
    assert work.jobs == {"evaluate": MODELS, "judge": 1} | LAST


def test_a_new_anonymizer():
    work = run(anonymizers=BASE["anonymizers"] | {"mosaic": {"method": "pixelate"}})
    assert work.under("videos") == work.under("poses") == work.under("poses/mosaic") == CLIPS
    assert work.under("masks") == work.under("masks/mosaic") == CLIPS
    assert all("mosaic/" in path for path in work.files if "/models/" in path)
    assert work.jobs["train"] == 2 * 6 * 2


def only_clip(work, clip):
    per_clip = [path for path in work.files if path.endswith((".parquet", ".mp4"))]
    assert len(per_clip) == 10  # poses and masks in three domains, two harder searches, two videos
    assert all(clip in path for path in per_clip)


def test_an_added_recording():
    Path("videos/01/c/3.mp4").touch()
    work = run()
    only_clip(work, "01/c/3")
    assert work.jobs["train"] == MODELS  # only the split that trains on this person


def test_a_recording_replaced_by_an_older_file():
    os.utime("videos/05/a/1.mp4", (1, 1))
    work = run()
    only_clip(work, "05/a/1")
    assert work.jobs["train"] == work.jobs["evaluate"] == 0


def test_replaced_weights():
    Path("pose.pt").write_text("a")
    run(pose={"weights": "pose.pt"})
    Path("pose.pt").write_text("b")
    assert run(pose={"weights": "pose.pt"}).under("poses") == 3 * CLIPS


@pytest.mark.parametrize("only", [None, ["anonymize"]], ids=["finished", "interrupted"])
@pytest.mark.parametrize("size", [12, 100])
def test_a_setting_that_goes_from_a_to_b_and_back(only, size):
    changed = BASE["anonymizers"] | {"blur": {"method": "blur", "sigma": 0.1}}
    run(only, anonymizers=changed, clips_per_job=size)
    work = run()
    assert work.under("videos") == work.under("videos/blur") == CLIPS
    assert work.under("poses/original") == 0


def test_the_batch_size_changes_no_result():
    assert run(clips_per_job=1).files == ["results/report.html"]  # which lists the settings


def test_a_deleted_file():
    Path("results/poses/blur/02/a/1.parquet").unlink()
    assert run().files == ["results/poses/blur/02/a/1.parquet"]


@pytest.fixture
def edit(here, monkeypatch):
    """Adds a line to a file in a copy of the package."""
    package = Path(shutil.copytree(installation.PACKAGE, here / "package"))
    for module in (code_keys, plan):
        monkeypatch.setattr(module, "PACKAGE", package)

    def add_line(name, line="EDITED = 1"):
        with (package / name).open("a") as file:
            file.write(f"{line}\n")
        code_keys.code_of.cache_clear()
        code_keys._module.cache_clear()

    yield add_line
    code_keys.code_of.cache_clear()
    code_keys._module.cache_clear()


@pytest.mark.parametrize(
    ("file", "jobs"),
    [
        ("stages/report/skeleton_figure.py", {"report": 1}),
        ("stages/report/pages/report.html", {"report": 1}),
        ("cli/main.py", {}),
        ("study/plan/plan.py", {}),
        ("anonymizers/jitter.py", {}),
        ("stages/pair/displacement.py", {"pair": 2, "judge": 2, "tabulate": 4, "report": 1}),
        ("stages/evaluate/protocols.py", {"evaluate": 2 * MODELS, "judge": 2} | LAST),
        ("stages/judge/rule.py", {"judge": 2} | LAST),
        ("recognizers/pose/gpgait.py", {"train": 10, "evaluate": 10, "judge": 2} | LAST),
        (
            "anonymizers/classic.py",
            {
                "detect": 3,
                "anonymize": 3,
                "poses": 3,
                "expose": 3,
                "pair": 1,
                "contact": 1,
                "train": 24,
            }
            | {"look": 3, "evaluate": 36, "judge": 2, "tabulate": 4, "report": 1},
        ),
    ],
)
def test_an_edit_reruns_its_stage_and_what_follows(edit, file, jobs):
    edit(file)
    assert run().jobs == jobs


def test_an_edit_to_shared_code_reruns_all_that_uses_it(edit, first):
    edit("data/video/reader.py")
    assert run().jobs == first.jobs


@pytest.mark.parametrize("line", ["# A comment.", '"""A text."""', "\n\n"])
def test_comments_and_docstrings_rerun_nothing(edit, line):
    for file in ("data/video/reader.py", "core/clips.py", "anonymizers/classic.py"):
        edit(file, line)
    assert not run().jobs


@pytest.mark.parametrize("kind", [own for own in (*ANONYMIZERS, *RECOGNIZERS) if own.code])
def test_the_key_of_every_method_holds_all_the_code_that_it_names(kind):
    settings = kind.model_construct()
    names = [kind.code, *getattr(settings, "drivers", {}).values()]
    assert {resolve(name).__module__ for name in names} <= set(settings.modules())


def test_an_edit_to_what_a_method_imports_changes_its_key(edit):
    method = next(own for own in ANONYMIZERS if own.__name__ == "Retarget")()
    before = Recipe.of("anonymize", method, pins={})
    edit("simulate/gait.py")
    assert not before.is_current()


def test_a_new_library_reruns_what_uses_it():
    assert run(pins={"seaborn": "99"}).jobs == {"report": 1}
    assert run(pins={"seaborn": "99", "pyarrow": "99"}).jobs == {}
    assert run(pins={"seaborn": "99", "av": "99"}).under("poses/original") == CLIPS


def test_the_conda_environment_pins_every_library_that_a_key_holds():
    package = installation.PACKAGE
    names = (
        ".".join(file.relative_to(package.parent).with_suffix("").parts)
        for file in package.rglob("[!_]*.py")
    )
    used = {code_keys.DISTRIBUTIONS.get(name, name) for name in code_keys.code_of(*names).imports}
    assert "torch" in used
    assert used <= conda_pins().keys()
