"""Deletes all that the results in this folder derive from one participant, or from anyone."""

import glob
import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.layout import Holds
from gaitprivacy.core.lineage import BYSTANDERS, FITTED_ON, LEARNED
from gaitprivacy.core.schema import suggest
from gaitprivacy.core.workspace import alone
from gaitprivacy.stages.walks import FOUND_WALKS, NAMING_PAGE
from gaitprivacy.study.document import normal_id


def forget_subject(subject: str | None, dry_run: bool = False) -> Iterator[Path]:
    """None is everyone. Yields each file or folder once it is gone; the rest reruns as needed."""
    pictures = [Path(NAMING_PAGE), Path(FOUND_WALKS)]  # of everyone, before they have names
    if not any(path.exists() for path in (Path(layout.RESULTS), *pictures)):
        raise AuditError("There is no results folder here. Run this where the study ran.")
    with alone("work", "A run is at work in this folder. Stop it first."):
        found = _of_anyone() if subject is None else _of_subject(normal_id(subject))
        chosen = dict.fromkeys(path for path in (*pictures, *found) if path.exists())
        for path in chosen:
            if not any(parent in chosen for parent in path.parents):
                if not dry_run:
                    _delete(path)
                yield path


def foreign_results() -> list[Path]:
    """What lies among the results and is of no known kind, such as a user's own rule's output."""
    own = {*_with_stamps(layout.KINDS), Path(layout.LOCKS).parent}
    return sorted(set(Path(layout.RESULTS).glob("*")) - own)


def _of_anyone() -> list[Path]:
    return _with_stamps(layout.places(Holds.EVERYONE, Holds.MODELS, Holds.CLIPS, Holds.LINEAGE))


def _of_subject(subject: str) -> list[Path]:
    """The participant's own folders come last, so that an interrupted deletion can be repeated."""
    by_clip, learned = (list(map(Path, layout.places(own))) for own in (Holds.CLIPS, Holds.MODELS))
    folders = [path for kind in by_clip for path in kind.glob("*/*/")]
    records = (path for kind in learned for path in kind.rglob(LEARNED))
    models = {path.parent: json.loads(path.read_bytes()) for path in records}
    known = {folder.name for folder in folders}.union(*(own["subjects"] for own in models.values()))
    known.update(path.name for path in BYSTANDERS.glob("*"))
    if subject not in known:
        raise AuditError(f"No result here is of {subject!r}. {suggest(subject, sorted(known))}")
    fitted = sorted(path.parent.name for path in FITTED_ON.glob("*/*") if path.name == subject)
    found = _with_stamps(layout.places(Holds.EVERYONE))
    found += [file for kind in learned for file in kind.glob("*") if file.is_file()]  # their scores
    found += [
        folder
        for folder, own in sorted(models.items())
        if subject in own["subjects"] or set(fitted).intersection(own["domains"])
    ]
    found += [kind / anonymizer for anonymizer in fitted for kind in by_clip]
    for clip in (BYSTANDERS / subject).glob("*/*/*"):
        place = glob.escape(str(clip.parent.relative_to(BYSTANDERS / subject)))
        files = (file for kind in by_clip for file in kind.glob(f"*/{place}/*"))
        found += [file for file in files if clip.name in _sequences(file.name)]
    found += [FITTED_ON / anonymizer for anonymizer in fitted] + [BYSTANDERS / subject]
    found += [path for path in BYSTANDERS.glob("*/*") if path.name == subject]
    return found + sorted(folder for folder in folders if folder.name == subject)


def _with_stamps(places: Iterable[str]) -> list[Path]:
    """A single file may have a hidden stamp and a half-written copy beside it."""
    forms = "{}", ".{}.key", ".{}.part"
    return [path.with_name(form.format(path.name)) for path in map(Path, places) for form in forms]


def _sequences(name: str) -> tuple[str, str]:
    """Whose file this may be: 1.parquet, or its stamp .1.parquet.key."""
    return name.rsplit(".", 1)[0], name[1:].rsplit(".", 2)[0]


def _delete(path: Path) -> None:
    """Any folder may be a link to another disk."""
    if path.is_dir():
        for link in filter(Path.is_symlink, list(path.rglob("*"))) if _holds_results(path) else ():
            _delete(link)
        shutil.rmtree(path.resolve())
    path.unlink(missing_ok=True)


def _holds_results(path: Path) -> bool:
    """Links among an external program's scratch files may lead anywhere."""
    return any(map(path.is_relative_to, layout.places(Holds.CLIPS, Holds.MODELS)))
