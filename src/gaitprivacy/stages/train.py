"""Trains one recognizer on one domain or on two, and records what it was trained on."""

from pathlib import Path

import numpy as np

from gaitprivacy.core.attacks import control
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import claimed
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.lineage import record_learning
from gaitprivacy.core.tables import write_rows
from gaitprivacy.data.rates import Timed, usual_rate
from gaitprivacy.data.stored import Reader
from gaitprivacy.data.walks import ADVICE
from gaitprivacy.recognizers.base import Outcome, TrainingSet
from gaitprivacy.recognizers.checks import checked_training
from gaitprivacy.study.plan.tasks import TrainTask
from gaitprivacy.study.settings.base import invoke


def run(task: TrainTask, hardware: Hardware) -> None:
    with claimed(Path(task.folder), task.output.key):
        record_learning(Path(task.folder), task.clips, [frames.domain for frames in task.training])
        _train(task, hardware)


def _train(task: TrainTask, hardware: Hardware) -> None:
    sees = task.recognizer.sees
    reader, model = Reader(task.recognizer), invoke(task.recognizer)
    sides = {
        frames: {clip: Timed(walk.times) for clip, walk in reader.found(task.clips, frames)}
        for frames in task.training
    }
    found = (walk for walks in sides.values() for walk in walks.values())
    fps = (
        None
        if task.recognizer.as_released
        else model.checkpoint_fps or task.fps or usual_rate(found)
    )
    clips = [clip for walks in sides.values() for clip in walks]
    people, labels = np.unique([clip.subject for clip in clips], return_inverse=True)
    # Linking needs both sides; with the originals alone it would be another attack.
    fewest = min(len({clip.subject for clip in walks}) for walks in sides.values())
    shortage = f"usable {sees} were found for {fewest} of the training people"
    if trained := fewest >= 2:
        scenes = [f"{frames.domain}/{clip.scene}" for frames, own in sides.items() for clip in own]
        walks = reader.offered([reader.later(c, side, fps) for side in sides for c in sides[side]])
        data = TrainingSet(
            walks, labels, np.unique(scenes, return_inverse=True)[1], task.seed, task.folder, fps
        )
        outcome = checked_training(task.recognizer, data, hardware)
    elif task.training == control().training and not task.recognizer.built_in:
        raise AuditError(f"In the original recordings, {shortage}. {ADVICE[sees]}")
    else:
        # An anonymizer that defeats pose extraction is a finding, not a fault.
        outcome = Outcome(device="", note=f"not trained: {shortage}")

    notes = [outcome.note]
    if task.fps and fps and fps != task.fps:
        notes.append(f"walks are at the checkpoint's {fps:g} frames a second, not {task.fps:g}")
    record = {
        "people": len(people),
        "clips": len(clips),
        "fps": fps,
        "lost_clips": len(task.clips) * len(sides) - len(clips),
        "device": outcome.device,
        "folder": task.folder if trained else "",
        "note": "; ".join(filter(None, notes)),
    }
    with task.output.write() as path:
        coarse = [record] if outcome.coarse else []
        write_rows(path, {"models": [record], "loss": outcome.losses, "coarse": coarse})
