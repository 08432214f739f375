"""A study that protects only the clips of its test."""

from pathlib import Path

import pytest

from helpers.workflow import run_study, table, tiny_study

pytestmark = pytest.mark.usefixtures("here")


def test_a_naive_study_is_judged_without_protected_training_clips():
    surrogate = {"model": "gaitset", "size": "small", "iterations": 2}
    method = {"method": "gaitprotector", "surrogates": [surrogate], "iterations": 2, "warp": 2}
    study = tiny_study(
        simulate={"people": 4, "scenes": ["nm-01", "nm-02"], "headings": [90], "frames": 8},
        anonymizers={"protector": method},
        recognizers={"gei": {"model": "gei"}},
        attacks=["naive"],
    )
    run_study(study)
    assert {row["subject"] for row in table(".", "coverage")} == {"03", "04"}
    assert [row["black_box"] for row in table(".", "impersonation")] == ["False"]
    assert Path("results/report.html").is_file()
