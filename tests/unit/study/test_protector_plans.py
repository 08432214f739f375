"""Which clips a protector gets, and which recognizers it has looked into."""

from collections import Counter

import pytest

from gaitprivacy.core.errors import AuditError
from gaitprivacy.study.load import load_study
from gaitprivacy.study.methods import black_boxes
from gaitprivacy.study.plan import clip_jobs
from gaitprivacy.study.plan.plan import Plan
from helpers.builders import placeholder_study, split

pytestmark = pytest.mark.usefixtures("here")
PEOPLE = ["01", "02", "03", "04", "05"]


def study(recognizers=("gei", "gaitgl"), attacks=("naive",), **protector):
    settings = {
        "anonymizers": {"p": {"method": "gaitprotector", **protector}, "b": {"method": "blur"}},
        "recognizers": {model: {"model": model} for model in recognizers},
        "splits": {"open": split(PEOPLE[:2], PEOPLE[2:4])},
        "attacks": list(attacks),
    }
    return load_study([placeholder_study(PEOPLE, **settings)])


@pytest.mark.parametrize(
    ("attacks", "needed"), [(["naive", "informed"], PEOPLE[2:4]), (["linking"], PEOPLE[:4])]
)
def test_only_the_attacked_people_are_protected(attacks, needed):
    people = {"p": set(), "b": set()}
    for job in Plan(study(attacks=attacks)).jobs:
        if job.stage == "anonymize":
            people[job.task.name] |= {clip.subject for clip, _ in job.task.work}
    assert people == {"p": set(needed), "b": set(PEOPLE)}


def test_a_protectors_clips_are_spread_over_more_jobs(monkeypatch):
    monkeypatch.setattr(clip_jobs, "SLOW_BATCH", 1)
    names = [job.task.name for job in Plan(study()).jobs if job.stage == "anonymize"]
    assert Counter(names) == {"p": 2, "b": 1}


@pytest.mark.parametrize(("shape", "boxes"), [(1, {"gaitgl"}), (0, {"gaitgl", "gei"})])
def test_shared_features_make_no_black_box(shape, boxes):
    settings = study(["gei", "gaitgl", "gaitset"], shape=shape).settings
    marks = black_boxes(settings, settings.anonymizers["p"].imitation())
    assert {name for name, is_black in marks.items() if is_black} == boxes


def test_only_a_study_of_nothing_but_the_surrogates_architectures_is_refused():
    assert study(["gei"]).settings.recognizers.keys() == {"gei"}
    with pytest.raises(AuditError, match="architecture of a surrogate"):
        study(["gaitset"])
