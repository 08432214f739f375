"""What jobs would ask of a cluster, and which environment they would get."""

import os
import re
import shutil

import pytest
import yaml

from gaitprivacy.core.builds import environment_file
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.installation import ENVIRONMENT, PROFILES
from gaitprivacy.study.plan.recipes import conda_pins
from helpers.builders import save_study
from helpers.workflow import snakemake, tiny_study


def test_the_profiles_settings_reach_the_jobs_beside_those_of_the_command_line(tmp_path):
    save_study(tiny_study(anonymizers={}), tmp_path / "study.yaml")
    config = shutil.copytree(PROFILES / "slurm", tmp_path / "mine") / "config.yaml"
    config.write_text(re.sub(r"(?m)^# (?=default-resources:|  \w+:)", "", config.read_text()))
    options = "--profile", config.parent, "--default-resources", "gpu_account=other"
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    output = snakemake(tmp_path, "-n", "all_poses", *options, cores=None, env=environment)
    asked = {
        rule: dict(pair.split("=") for pair in line.split(", "))
        for rule, line in re.findall(r"(?ms)^rule (\w+):.*?resources: (.*?)$", output)
    }
    names = "slurm_account", "slurm_partition", "gpu", "gpu_model"
    assert [*map(asked["simulate"].get, names)] == ["my-project", "cpu", "0", None]
    assert [*map(asked["poses"].get, names)] == ["other", "gpu", "1", "a40"]
    assert int(asked["simulate"]["mem_mb"]) > int(asked["poses"]["mem_mb"]) == 0


@pytest.mark.usefixtures("here")
def test_conda_takes_the_build_of_pytorch_that_is_named(monkeypatch):
    monkeypatch.delenv("GAITPRIVACY_TORCH", raising=False)
    usual = conda_pins()
    assert environment_file() == ENVIRONMENT
    monkeypatch.setenv("GAITPRIVACY_TORCH", "cpu")
    assert conda_pins() == usual | {n: f"{usual[n]}+cpu" for n in ("torch", "torchvision")}
    lines = yaml.safe_load(environment_file().read_text())["dependencies"][-1]["pip"]
    assert "--find-links https://download.pytorch.org/whl/cpu/torch/" in lines
    monkeypatch.setenv("GAITPRIVACY_TORCH", "gpu")
    with pytest.raises(AuditError, match="cpu or cu126"):
        environment_file()
