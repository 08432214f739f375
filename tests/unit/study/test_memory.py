import gc
import weakref
from pathlib import Path

import numpy as np
import pytest

from gaitprivacy.data.formats.poses import write_poses
from gaitprivacy.data.formats.silhouettes import SilhouetteClip, write_silhouettes
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan.memory import data_megabytes
from gaitprivacy.study.plan.plan import Plan
from gaitprivacy.study.plan.run import Run
from helpers.builders import person, poses_of, save_study, split
from helpers.workflow import TINY_NETWORK, run_study, tiny_study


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


@pytest.mark.usefixtures("here")
def test_silhouettes_are_not_held_by_the_linear_attackers(monkeypatch, request):
    frames, rng = 20, np.random.default_rng(0)
    boxes = np.arange(frames)[:, None] * [1.0, 0, 1, 0] + [50, 10, 114, 74]
    video, people = VideoInfo(400, 100, np.arange(frames) / 60), "123456"
    for name in (f"{subject}-{scene}-{n}" for subject in people for scene in "ab" for n in "123"):
        pictures = np.zeros((frames, 64, 64), np.uint8)
        pictures[..., rng.integers(20, 28) : 40] = 255
        write_silhouettes(
            Path(f"{name}.parquet"), SilhouetteClip(np.arange(frames), pictures, boxes, video)
        )
    study = {
        "input": "silhouettes",
        "recordings": "{subject}-{scene}-{sequence}.parquet",
        "recognizers": {"gei": {"model": "gei"}},
        "splits": {"open": split([*people[:3]], [*people[3:]], ["a"], ["b"])},
    }
    read, held, walk_of = [], [], SilhouetteClip.walk

    def counting(clip, rows):
        read.append(weakref.ref((walk := walk_of(clip, rows)).frames))
        gc.collect()  # the readers of finished jobs each have a last walk
        held.append(sum(own() is not None for own in read))
        return walk

    monkeypatch.setattr(SilhouetteClip, "walk", counting)
    gc.freeze()  # or each collection would go through all that is imported
    request.addfinalizer(gc.unfreeze)
    run_study(study, until="evaluate")
    assert len(read) >= 36
    assert max(held) <= 4  # of the 18 walks of each job


@pytest.mark.usefixtures("here")
def test_jobs_on_video_ask_for_their_pictures():
    cohort = tiny_study()["simulate"] | {"width": 4000, "height": 2000}
    run = Run(load_study([save_study(tiny_study(simulate=cohort))]), lambda job: False)
    asked = {job.stage: run.megabytes(job) for job in run.plan.jobs}
    assert asked["poses"] == asked["expose"] > 112 * 8  # the measured growth, for 8 million pixels
    assert asked["judge"] == 0
