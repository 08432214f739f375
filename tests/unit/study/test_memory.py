from pathlib import Path

import pytest

from gaitprivacy.data.formats.poses import write_poses
from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan.memory import data_megabytes
from gaitprivacy.study.plan.plan import Plan
from helpers.builders import person, poses_of, split
from helpers.workflow import TINY_NETWORK, run_study


@pytest.mark.usefixtures("here")
def test_requests_follow_the_frames_that_were_found():
    study = {
        "input": "poses",
        "recordings": "{subject}-{scene}-{sequence}.parquet",
        "recognizers": {"net": TINY_NETWORK},
        "splits": {"open": split(["1", "2"], ["3", "4"], ["a"], ["b"])},
    }
    asked = []
    for frames in (500, 2500):
        for name in (f"{subject}-{scene}-1.parquet" for subject in "1234" for scene in "ab"):
            write_poses(Path(name), poses_of(person(range(frames)), frames=frames))
        run_study(study, until="ingest")
        jobs = Plan(load_study([Path("study.yaml")])).jobs
        asked.append({job.stage: data_megabytes(job) for job in jobs if job.gpu})
    for stage in ("train", "evaluate"):
        assert 3.5 < asked[1][stage] / asked[0][stage] < 5.5
