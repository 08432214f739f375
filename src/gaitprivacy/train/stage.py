"""Trains one recognizer on one domain, and records what it was trained on."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gaitprivacy.clips import ORIGINAL
from gaitprivacy.domains import Frames
from gaitprivacy.errors import AuditError
from gaitprivacy.recognizers.base import Outcome, TrainingSet
from gaitprivacy.tables import write_rows
from gaitprivacy.walks import load_walks

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import TrainTask


def run(task: TrainTask, hardware: Hardware) -> None:
    _claim_folder(Path(task.folder), task.output.key)
    walks = load_walks(task.clips, task.frames)
    people, labels = np.unique([clip.subject for clip in walks], return_inverse=True)
    shortage = f"usable poses were found for {len(people)} of the training people"
    if trained := len(people) >= 2:
        scenes = np.unique([clip.scene for clip in walks], return_inverse=True)[1]
        data = TrainingSet(list(walks.values()), labels, scenes, task.seed, task.folder)
        outcome = task.recognizer.train(data, hardware)
    elif task.frames == Frames(ORIGINAL):
        raise AuditError(
            f"In the original recordings, {shortage}. Check that people are in view and that "
            "`pose.weights` and `pose.imgsz` suit the video."
        )
    else:
        # An anonymizer that defeats pose extraction is a finding, not a fault.
        outcome = Outcome(device="", note=f"not trained: {shortage}")

    model = {"people": len(people), "clips": len(walks), "lost_clips": len(task.clips) - len(walks)}
    facts = {
        "device": outcome.device,
        "folder": task.folder if trained else "",
        "note": outcome.note,
    }
    with task.output.write() as path:
        write_rows(path, {"models": [model | facts], "loss": outcome.losses})
    Path(task.folder, "resume.pt").unlink(missing_ok=True)


def _claim_folder(folder: Path, key: str) -> None:
    """Keeps what an interrupted run of this same training left, and nothing else."""
    marker = folder / f".started-{key}"
    if not marker.exists():
        for other in folder.glob(".started-*"):
            other.unlink()  # first, so that a half-emptied folder belongs to nobody
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        marker.touch()
