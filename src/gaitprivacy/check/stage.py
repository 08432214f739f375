"""Tries every supplied file that is new, and reports all the bad ones together."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gaitprivacy.cache import code_key
from gaitprivacy.check.files import problem_with
from gaitprivacy.errors import raise_all
from gaitprivacy.lineage import record_shared_footage
from gaitprivacy.progress import progress

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import CheckTask


def run(task: CheckTask, hardware: Hardware) -> None:
    code, passed = code_key(__name__), set()
    with suppress(
        OSError, ValueError, LookupError, TypeError
    ):  # without a usable record, everything is tried
        passed.update(json.loads(Path(task.output.path).read_bytes())[code])
    files = [(domain, clip, keys[clip.id]) for domain, keys in task.files for clip in task.clips]
    new = [(domain, clip) for domain, clip, key in files if key not in passed]
    problems = (
        problem_with(task.input, domain, task.originals, clip)
        for domain, clip in progress(new, "checking", "clip")
    )
    raise_all(list(dict.fromkeys(filter(None, problems))))
    record_shared_footage(task.clips)
    with task.output.write() as path:
        path.write_text(json.dumps({code: [key for _, _, key in files]}))
