"""Writes poses and silhouettes in the layout that FastPoseGait and OpenGait read."""

import json
from pathlib import Path

from gaitprivacy.core.domains import Frames
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.progress import progress
from gaitprivacy.core.workspace import keep_private
from gaitprivacy.data.foreign.pickles import portable_pickle
from gaitprivacy.data.walks import LOADERS
from gaitprivacy.study.load import CheckedStudy, load_study
from gaitprivacy.study.plan.domain_jobs import in_either_environment


def export_study(file: Path, folder: Path) -> None:
    """The frames that this product's recognizers get, and a partition file for each test."""
    study = load_study([file])
    for made in in_either_environment(study):
        wanted = [(kind, name) for kind in study.settings.modalities for name in made.domains]
        if all(job.is_fresh() for each in wanted for job in made.get(*each).jobs_for(study.clips)):
            break
    else:
        raise AuditError(f"The results here are not those of {file}. Run it first.")
    if folder.exists() and any(folder.iterdir()):
        raise AuditError(f"{folder} is not empty. Name a new folder.")
    if study.settings.private:
        keep_private()
    for kind, name in wanted:
        written = 0
        for clip in progress(made.clips_of(name), f"{kind} of {name}", "clip"):
            for walk in LOADERS[kind]([clip], Frames(name)).values():
                array = walk.joints if kind == "poses" else walk.frames
                with atomic(folder / kind / name / clip.id / f"{clip.sequence}.pkl") as path:
                    path.write_bytes(portable_pickle(array))
                written += 1
        print(f"{folder / kind / name}: {written} of {len(study.clips)} clips")
    _write_partitions(study, folder / "partitions")


def _write_partitions(study: CheckedStudy, folder: Path) -> None:
    for split, folds in study.splits.items():
        for number, fold in enumerate(folds, 1):
            train = list(dict.fromkeys(clip.subject for clip in fold.train))
            for name, test in fold.tests.items():
                with atomic(folder / split / f"{name}-{number}.json") as path:
                    path.write_text(json.dumps({"TRAIN_SET": train, "TEST_SET": test.people}))
