"""Learns one lesson from the original clips of the people under `fit`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

from gaitprivacy.anonymize.examples import Examples
from gaitprivacy.clips import ORIGINAL
from gaitprivacy.files import claimed
from gaitprivacy.lineage import record_learning

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import FitTask


def run(task: FitTask, hardware: Hardware) -> None:
    folder = Path(task.output.path).parent
    with claimed(folder, task.output.key):
        record_learning(folder, task.clips, [ORIGINAL])
        task.lesson.learn(Examples(task.clips, task.originals), folder, hardware)
        with task.output.write() as path:
            path.write_text(json.dumps({"subjects": sorted({clip.subject for clip in task.clips})}))
