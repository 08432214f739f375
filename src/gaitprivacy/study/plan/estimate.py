"""Roughly how much time and disk a run takes. docs/speed.md says where the figures come from."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from gaitprivacy.core import layout
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.installation import PACKAGE
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.plan import tasks
from gaitprivacy.study.plan.jobs import Job
from gaitprivacy.study.plan.memory import USUAL_FRAMES
from gaitprivacy.study.settings.appearance import Backbone
from gaitprivacy.study.settings.detectors import Yolo
from gaitprivacy.study.settings.networks import NetworkSettings
from gaitprivacy.study.settings.silhouette_networks import SilhouetteNetwork

# Times are seconds of a busy core without bfloat16. Others take as little as this share of them.
QUICKEST = 0.25
START, NETWORK_START = 3.0, 10.0  # of a job
YOLO = 0.75  # YOLO11n, for a million pixels of input
YOLO_SIZES = {"n": 1, "s": 3, "m": 9, "l": 12, "x": 26}  # by their operations
BACKBONE = 2.0  # for a clip
# For a frame: passes of a detector, seconds for a million of its pixels, and seconds besides.
FRAME = {
    "simulate": (0, 0.1, 0.015),
    "poses": (1, 0.01, 0),
    "detect": (1.3, 0.01, 0.005),
    "scan": (0.8, 0.02, 0),
    "anonymize": (0.5, 0.05, 0.01),
    "search": (2, 0.05, 0.005),
    "expose": (0, 0.05, 0.005),
    "look": (0, 0.01, 0.005),
}
OTHER_FRAME = 0, 0, 0.001
# For a frame of a training batch, on poses and on silhouettes.
STEP = {"small": (0.002, 0.008), "full": (0.007, 0.06)}
QUICK_MODEL = 0.002  # for a clip that is trained on
TIMED = {"none", "blur", "face-blur", "pixelate", "mask-out", "avatar", "jitter", "retarget"}

VIDEO_BYTES = 800, 20_000  # for a frame, and for a million of its pixels
FRAME_BYTES, CLIP_BYTES = 400, 15_000  # of any other result that is kept by clip
MODEL_BYTES = {"quick": 1e6, "small": 1e6, "full": 25e6}  # for a checkpoint
OTHER_BYTES = 30e6
SPARE = 1.5

OPENED = 3  # recordings, which stand for the others
USUAL_PICTURE = 1280, 720


@dataclass(frozen=True)
class Footage:
    width: float
    height: float
    frames: float  # of a clip whose end is not listed
    is_known: bool = True

    def frames_of(self, clip: Clip) -> float:
        if clip.last_frame is None:
            return max(self.frames - clip.first_frame, 1)
        return clip.last_frame + 1 - clip.first_frame

    @property
    def megapixels(self) -> float:
        return self.width * self.height / 1e6

    def seconds_of(self, model: Yolo) -> float:
        """For one pass. Weights of another name are taken for the smallest."""
        named = re.search(r"yolo\d+([nsmlx])", model.weights)
        scale = model.imgsz / max(self.width, self.height)
        return YOLO * YOLO_SIZES[named[1] if named else "n"] * self.megapixels * scale**2


def estimate(footage: Footage, jobs: list[Job], cores: int, has_gpu: bool) -> Iterator[str]:
    """Notices about some jobs, which are in an order in which they can run."""
    ends, total = dict[Job, float](), 0.0
    for job in jobs:
        work = sum(seconds(part, footage, has_gpu) for part in job.parts)
        total += (own := work + (NETWORK_START if job.gpu else START))
        threads = min(cores, 8) if job.gpu and job.stage != "train" else 1
        ends[job] = own / threads + max((ends.get(need, 0) for need in job.needs), default=0)
    needed = OTHER_BYTES + sum(size(part, footage) for job in jobs for part in job.parts)
    longest = max(total / cores, *ends.values())
    said = (
        f"What is left of this study takes roughly {duration(longest)} "
        f"on {cores} {'core' if cores == 1 else 'cores'}, and {amount(needed)} of disk."
    )
    untimed = dict.fromkeys(filter(None, (_untimed(part) for job in jobs for part in job.parts)))
    if left_out := [*untimed, *["the work on the GPU"] * has_gpu]:
        said += f" That time leaves out {', '.join(left_out)}."
    if not footage.is_known:
        said += " No recording could be measured, so it is for pictures of {}×{}.".format(
            *USUAL_PICTURE
        )
    yield said
    results = Path(layout.RESULTS)  # may be a link to another disk
    if (free := shutil.disk_usage(results if results.exists() else Path()).free) < SPARE * needed:
        yield f"The disk may be too small: only {amount(free)} are free. Make room before the run."


def footage_of(study: CheckedStudy) -> Footage:
    if cohort := study.settings.simulate:
        return Footage(cohort.width, cohort.height, cohort.frames or 3.5 * cohort.fps)
    if study.settings.input != "video":
        return Footage(1, 1, USUAL_FRAMES)
    files = list(dict.fromkeys((clip.path, clip.topic) for clip in study.clips))
    paths = str(PACKAGE.parent), os.environ.get("PYTHONPATH")
    # In a process of its own, since Snakemake's need not have the libraries.
    answer = subprocess.run(
        [sys.executable, "-m", "gaitprivacy.data.video.extent"],
        input=json.dumps(files[:: -(-len(files) // OPENED)]),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        capture_output=True,
        text=True,
        check=False,
    )
    if not (found := [json.loads(line) for line in answer.stdout.splitlines()]):
        return Footage(*USUAL_PICTURE, USUAL_FRAMES, is_known=False)
    width, height, frames = map(fmean, zip(*found, strict=True))
    return Footage(width, height, frames)


def seconds(job: Job, footage: Footage, has_gpu: bool) -> float:
    """Without its start."""
    task, components = job.task, job.recipe.components if job.recipe else ()
    if isinstance(task, tasks.TrainTask | tasks.EvaluateTask):
        return 0 if has_gpu and job.gpu else _recognizing(task, footage)
    if isinstance(task, tasks.AnonymizeTask):
        components = task.scanners or ()
    clips = [clip for clip, _ in getattr(task, "work", ())]
    passes, by_size, besides = FRAME.get(job.stage, OTHER_FRAME)
    models = [footage.seconds_of(own) for own in components if isinstance(own, Yolo)]
    networks = passes * fmean(models or [0]) * (frames := sum(map(footage.frames_of, clips)))
    networks += BACKBONE * len(clips) * any(isinstance(own, Backbone) for own in components)
    return frames * (by_size * footage.megapixels + besides) + (
        0 if has_gpu and job.gpu else networks
    )


def _recognizing(task: tasks.TrainTask | tasks.EvaluateTask, footage: Footage) -> float:
    if isinstance(task, tasks.TrainTask):
        clips = task.clips * len(task.training)
    else:
        sides = {side for attack in task.attacks for side in (attack.gallery, attack.probes)}
        clips = [own for test in task.tests.values() for own in test.gallery + test.probes] * len(
            sides
        )
    if not isinstance(net := task.recognizer, NetworkSettings):
        return QUICK_MODEL * len(clips)
    step = STEP[net.size][isinstance(net, SilhouetteNetwork)]
    if isinstance(task, tasks.TrainTask):
        return step * net.iterations * (net.batch_people or 1) * net.batch_walks * net.frames
    return step / 3 * len(net.checkpoints()) * sum(map(footage.frames_of, clips))  # forward only


def size(job: Job, footage: Footage) -> float:
    """In bytes."""
    if isinstance(task := job.task, tasks.TrainTask):
        if isinstance(net := task.recognizer, NetworkSettings):
            return MODEL_BYTES[net.size] * len(net.checkpoints())
        return MODEL_BYTES["quick"]
    clips = [clip for clip, _ in getattr(task, "work", ())]
    is_video = job.outputs and job.outputs[0].path.endswith(".mp4")
    each = VIDEO_BYTES[0] + VIDEO_BYTES[1] * footage.megapixels if is_video else FRAME_BYTES
    return each * sum(map(footage.frames_of, clips)) + CLIP_BYTES * len(clips)


def _untimed(job: Job) -> str:
    if isinstance(task := job.task, tasks.AnonymizeTask) and task.anonymizer.method not in TIMED:
        return f"the method {task.anonymizer.method}"
    return ""


def duration(seconds: float) -> str:
    units = ((86400, "days"), (3600, "hours"), (60, "minutes"))
    length, unit = next((own for own in units if QUICKEST * seconds >= own[0]), units[-1])
    return (
        f"{max(round(QUICKEST * seconds / length), 1)} to {max(round(seconds / length), 2)} {unit}"
    )


def amount(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
