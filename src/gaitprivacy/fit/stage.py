"""Learns one lesson from the original clips of the people under `fit`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

from gaitprivacy.anonymize.examples import Examples
from gaitprivacy.files import claim_folder

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import FitTask


def run(task: FitTask, hardware: Hardware) -> None:
    folder = Path(task.output.path).parent
    claim_folder(folder, task.output.key)
    task.lesson.learn(Examples(task.clips, task.originals), folder, hardware)
    with task.output.write() as path:
        path.write_text(json.dumps({"subjects": sorted({clip.subject for clip in task.clips})}))
