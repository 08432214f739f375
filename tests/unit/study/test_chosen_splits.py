"""Folds that list no scenes."""

from pathlib import Path

import pytest

from gaitprivacy.core.errors import AuditError
from gaitprivacy.study.load import load_study
from gaitprivacy.study.notices import notices
from helpers.builders import save_study

pytestmark = pytest.mark.usefixtures("here")


def study_of(scenes, **split):
    """`scenes` has a letter for each walk of each person. A scene is one video."""
    rows = [
        f"{person},{scene},{person}-{n},{scene}.mp4,{person}{n}0,{person}{n}9"
        for person, own in enumerate(scenes, 1)
        for n, scene in enumerate(own)
    ]
    header = "subject,scene,sequence,path,first_frame,last_frame"
    Path("walks.csv").write_text("\n".join([header, *rows]))
    study = {"recordings": "walks.csv", "splits": {"all": {"folds": 2, **split}}}
    return load_study([save_study(study)])


def roles(study, role):
    clips = (clip for fold in study.folds for clip in getattr(fold.tests["pooled"], role))
    return sorted(clip.subject + clip.scene for clip in clips)


def test_the_fullest_scene_is_the_gallery_and_every_other_is_a_probe():
    study = study_of(["abc", "bc", "abb", "ac", "b"])
    assert roles(study, "gallery") == ["1b", "2b", "3b", "3b", "4a"]
    assert roles(study, "probes") == ["1a", "1c", "2c", "3a", "4c"]
    assert [{clip.subject for clip in fold.train} for fold in study.folds] == [{*"245"}, {*"135"}]
    assert any("1 of 5 people are only trained on" in own for own in notices(study))


def test_people_who_were_recorded_once_are_tested_with_a_shortcut_and_never_cleared():
    study = study_of(["aaa"] * 4)
    assert (len(roles(study, "gallery")), len(roles(study, "probes"))) == (8, 4)
    said = " ".join(notices(study))
    assert "has a shortcut" in said
    assert "only 1 independent probe scene" in said


def test_what_cannot_be_chosen_is_refused():
    with pytest.raises(AuditError, match="3 people have more than one walk, and a test needs 4"):
        study_of(["ab", "ab", "ab", "a"])
    with pytest.raises(AuditError, match="both `gallery` and `probe`"):
        study_of(["ab"] * 4, gallery=["a"])
