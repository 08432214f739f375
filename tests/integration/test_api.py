from pathlib import Path

import pytest

from gaitprivacy import api
from gaitprivacy.data.formats.poses import write_poses
from helpers.builders import person, poses_of, save_study
from helpers.imports import loaded_by

pytestmark = pytest.mark.usefixtures("here")


def test_a_run_says_where_its_results_are(here):
    for subject in ("01", "02"):
        write_poses(here / f"{subject}-a-1.parquet", poses_of(person(range(12)), frames=12))
    study = {"input": "poses", "recordings": str(here / "{subject}-{scene}-{sequence}.parquet")}
    path = save_study(study | {"anonymizers": {"copy": {"method": "none"}}})
    clips = api.load_study(str(path)).clips
    assert api.load_study(path, overrides={"seeds": [3]}).settings.seeds == (3,)

    results = api.run(path, "--cores", "1", folder="elsewhere")
    assert results.report == here / "elsewhere/results/report.html"
    assert results.tables["coverage"].read_text().count("\ncopy,") == len(clips) == 2
    poses = api.read_poses(results.folder / f"poses/original/{clips[0].id}.parquet")
    assert poses.joints[poses.walker].shape == (12, 17, 3)


def test_a_run_that_fails_raises_with_the_cause():
    with pytest.raises(api.AuditError, match="neither a study file nor a preset"):
        api.run("missing.yaml")
    Path("study.yaml").write_text("recordngs: walks.csv")
    with pytest.raises(api.AuditError, match="Did you mean 'recordings'"):
        api.run("study.yaml")


def test_the_api_and_the_commands_load_no_heavy_library():
    loaded = loaded_by("import gaitprivacy.api, gaitprivacy.cli.main")
    assert not loaded & {"numpy", "pydantic", "snakemake", "torch", "cv2", "av", "pandas"}
