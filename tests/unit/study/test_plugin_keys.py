"""How plug-ins in the working directory are found, and what an edit to them reruns."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.installation import PACKAGE
from gaitprivacy.study.load import load_study
from helpers.builders import placeholder_study

pytestmark = pytest.mark.usefixtures("here")

FILES = {
    "lab/__init__.py": """
from gaitprivacy.plugins import PoseEstimator, Recognizer
class Net(Recognizer):
    code = "lab.models.net:Net"
    gpu = True
class Poser(PoseEstimator):
    code = "lab.poser:load"
""",
    "lab/poser.py": "import numpy\n",
    "lab/models/__init__.py": "",
    "lab/models/net.py": "import torch\nfrom ..layers import WIDTH\n",
    "lab/layers.py": "WIDTH = 1\n",
    "single.py": """
from pydantic import FilePath
from gaitprivacy.plugins import VideoAnonymizer
class Mine(VideoAnonymizer):
    code = "single:anonymize"
    table: FilePath
    size: int
def anonymize(settings, footage):
    import beside
""",
    "beside.py": "import numpy\n",
    "table.txt": "",
}
PLAN = """
import json, pathlib, pickle, sys
sys.modules["numpy"] = None
from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan.plan import Plan
study = load_study([pathlib.Path("study.yaml")])
pathlib.Path("settings.pickle").write_bytes(pickle.dumps(study.settings))
jobs = [part for job in Plan(study).jobs for part in job.parts]
print(json.dumps({f"{job.stage} {job.name}": [job.key, job.gpu] for job in jobs}))
"""


def python(script):
    """With -P, as from a console script: the working directory is not on the path."""
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-P", "-c", script]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout


def test_an_edit_reruns_its_own_plug_in_and_a_comment_nothing():
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    mine = {"method": "single:Mine", "table": "table.txt", "sweep": {"size": [2]}}
    placeholder_study(
        pose={"model": "lab:Poser"},
        anonymizers={"mine": mine, "blur": {"method": "blur"}},
        recognizers={"net": {"model": "lab:Net"}, "linear": {"model": "linear"}},
    )
    jobs = json.loads(python(PLAN))
    on_gpu = {name.split("/")[0] for name, (_, gpu) in jobs.items() if gpu}
    own = {name for name in on_gpu if not name.startswith(("detect ", "scan ", "search "))}
    assert own == {"train net", "evaluate net"}
    script = "import pickle; print(pickle.load(open('settings.pickle', 'rb')).anonymizers)"
    assert b"size=2)" in python(script)

    def rerun(line, *files):
        for file in map(Path, files):
            file.write_text(f"{file.read_text()}\n{line}\n")
        before = dict(jobs)
        jobs.update(json.loads(python(PLAN)))
        changed = {name.split("/")[0] for name in jobs if jobs[name] != before[name]}
        return {name for name in changed if name.startswith(("poses", "anonymize", "train"))}

    unchanged = dict(jobs)
    rerun("# a comment\n'''and a docstring'''", *(name for name in FILES if name.endswith(".py")))
    assert jobs == unchanged
    assert rerun("DEPTH = 2", "lab/layers.py") == {"train net"}
    for file in ("single.py", "beside.py", "table.txt"):
        trainings = {
            f"train {name}"
            for name in ("net", "linear", "path", "fields", "appearance", "background")
        }
        assert rerun("MORE = 1", file) == {"anonymize mine-2", "poses mine-2", *trainings}
    assert "poses original" in rerun("MORE = 1", "lab/poser.py")


@pytest.mark.parametrize(
    ("module", "text", "message"),
    [
        ("absent", None, "working directory, or be installed"),
        ("broken", "class Mine(", "SyntaxError"),
        ("plain", "class Mine: pass", "subclass of gaitprivacy.plugins.Anonymizer"),
        ("codeless", "class Mine(VideoAnonymizer): pass", "must name its code"),
        ("typo", "class Mine(VideoAnonymizer): code = 'tpyo:f'", "tpyo, which is not found"),
        pytest.param(
            *("clash", "class Mine(VideoAnonymizer): key: int", "`key`; rename it"),
            marks=pytest.mark.filterwarnings("ignore:Field name"),
        ),
        ("typed", "class Mine(VideoAnonymizer): code = 'typed:f'; size: int", "valid integer"),
    ],
)
def test_a_wrong_plug_in_is_refused_with_its_line(module, text, message, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    if text:
        Path(f"{module}.py").write_text(f"from gaitprivacy.plugins import *\n{text}\n")
    study = placeholder_study(anonymizers={"a": {"method": f"{module}:Mine", "size": 1.5}})
    with pytest.raises(AuditError, match=rf"line \d+, anonymizers.a.*{message}"):
        load_study([study])


def test_a_recognizer_can_be_swept():
    swept = {"model": "gpgait++", "sweep": {"iterations": [10, 20]}}
    study = load_study([placeholder_study(recognizers={"net": swept})])
    found = {name: own.iterations for name, own in study.settings.recognizers.items()}
    assert found == {"net-10": 10, "net-20": 20}
