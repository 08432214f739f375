"""The memory that a recognizer's job needs for its walks, from the sizes that earlier jobs noted.

`python -m benchmarks memory` compares these figures with measured peaks.
"""

from contextlib import suppress
from pathlib import Path
from statistics import fmean

from gaitprivacy.core import layout
from gaitprivacy.core.memo import MOST_BYTES
from gaitprivacy.study.plan.jobs import Job
from gaitprivacy.study.plan.tasks import EvaluateTask, TrainTask

FOLDERS = {"poses": layout.POSES, "silhouettes": layout.SILHOUETTES}
FRAME_BYTES = {"poses": 1500, "silhouettes": 4500}  # with what is derived from each
TIME_BYTES = 100  # for a frame of which only the time and the box are kept
# For each walk, whatever its length: the features of its pieces, or its embeddings.
WALK_BYTES = 150_000
PAIR_BYTES = 40  # for each probe and each walk of the gallery
USUAL_FRAMES = 100  # of a clip whose size is not known yet, as in a dry run
SPARE = 1.25


def size_note(job: Job) -> Path:
    """Holds the mean number of rows in a batch's files, as planning cannot read Parquet."""
    return Path(f"{job.target}.rows")


def stores(job: Job, *kinds: str) -> bool:
    folders = tuple(f"{FOLDERS[kind]}/" for kind in kinds if kind in FOLDERS)
    return not job.declared and any(own.path.startswith(folders) for own in job.outputs[:1])


def data_megabytes(job: Job) -> int:
    """Beyond what the job takes with no data."""
    sizes = list(map(_data_bytes, job.parts))
    remembered = min(sum(sizes), MOST_BYTES) if job.members else 0
    return round(SPARE * (max(sizes) + remembered) / 1e6)


def _data_bytes(job: Job) -> float:
    if isinstance(task := job.task, TrainTask):
        walks, pairs = len(task.clips) * len(task.training), 0
    elif isinstance(task, EvaluateTask):
        sides = {side for attack in task.attacks for side in (attack.gallery, attack.probes)}
        tests = task.tests.values()
        walks = len(sides) * len({clip for test in tests for clip in test.gallery + test.probes})
        pairs = max(len(test.gallery) * len(test.probes) for test in tests)
    else:
        return 0
    sees, noted = task.recognizer.sees, []
    for need in filter(lambda own: stores(own, sees), job.needs):
        with suppress(FileNotFoundError):
            noted.append(float(size_note(need).read_text()))
    frames = fmean(noted or [USUAL_FRAMES])
    frame_bytes = FRAME_BYTES.get(sees, 0) if _holds_frames(task) else TIME_BYTES
    return walks * (frames * frame_bytes + WALK_BYTES) + pairs * PAIR_BYTES


def _holds_frames(task: TrainTask | EvaluateTask) -> bool:
    """Silhouettes are read one walk at a time, unless they are needed again and again."""
    own = task.recognizer
    is_read_again = own.gpu if isinstance(task, TrainTask) else len(own.checkpoints()) > 1
    return own.sees != "silhouettes" or own.is_foreign or is_read_again
