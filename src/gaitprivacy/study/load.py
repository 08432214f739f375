"""Loads a study and checks all that can be checked before a job starts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from gaitprivacy.core.clips import Clip
from gaitprivacy.core.errors import AuditError, raise_all
from gaitprivacy.core.schema import suggest
from gaitprivacy.study.attributes import Attribute, read_attribute
from gaitprivacy.study.document import Document, Place
from gaitprivacy.study.methods import method_problems
from gaitprivacy.study.model import Study, StudySettings
from gaitprivacy.study.recordings import list_clips, list_rows
from gaitprivacy.study.seeds import expand_seeds
from gaitprivacy.study.settings.cohort import simulated_clips
from gaitprivacy.study.splits import Fold, resolve_splits
from gaitprivacy.study.sweeps import Dose, expand_sweeps


@dataclass(frozen=True)
class CheckedStudy:
    settings: Study
    clips: list[Clip]
    splits: dict[str, list[Fold]]
    sweeps: dict[str, Dose]  # by anonymizer
    empty_folders: list[str]  # of a tree of recordings; they are skipped
    repeats: dict[str, str]  # an anonymizer's further seeds, each with its name
    attributes: dict[str, Attribute]
    pins: Mapping[str, str] = field(default_factory=dict)  # where jobs get other libraries

    @property
    def folds(self) -> list[Fold]:
        return [fold for folds in self.splits.values() for fold in folds]


def load_study(files: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> CheckedStudy:
    document = Document(files, overrides)
    sweeps, repeats = expand_sweeps(document), expand_seeds(document)
    study = parse_study(document, Study)
    empty: list[str] = []
    clips = _clips(study, document, empty)
    splits = resolve_splits(study.splits, clips, document)
    attributes = _attributes(study, clips, document)
    checked = CheckedStudy(study, clips, splits, sweeps, empty, repeats, attributes)
    _report(method_problems(study, clips, checked.folds), document)
    if study.input == "video":
        check_weights(study, document, simulated=study.simulate is not None)
    return checked


def check_weights(study: StudySettings, document: Document, simulated: bool) -> None:
    detectors = {"pose": study.pose, "segmentation": study.segmentation}
    problems = (
        ((key, setting), text)
        for key, detector in detectors.items()
        for setting, text in detector.problems(simulated).items()
    )
    _report(problems, document)


def _report(problems: Iterable[tuple[Place, str]], document: Document) -> None:
    raise_all([f"{document.where(*place)}: {text}" for place, text in dict.fromkeys(problems)])


def parse_study[Parsed: StudySettings](document: Document, model: type[Parsed]) -> Parsed:
    try:
        return model.model_validate(document.data)
    except ValidationError as error:
        raise AuditError(
            "\n".join(
                _explain(item, document)
                for item in error.errors()
                if item["type"] != "default_factory_not_called"
            )
        ) from None


def _explain(error: ErrorDetails, document: Document) -> str:
    place, context = error["loc"], error.get("ctx", {})
    match error["type"]:
        case "unknown_key":
            place, text = (*place, context["key"]), error["msg"]
        case "missing":
            text = f"`{place[-1]}` is missing. Add it."
        case "union_tag_not_found":
            text = f"{context['discriminator']} is missing. Add it."
        case "union_tag_invalid":
            known = context["expected_tags"].replace("'", "").split(", ")
            text = f"{context['tag']!r} is unknown. {suggest(context['tag'], known)}"
        case "explained":
            text = error["msg"]
        case "value_error":
            text = f"{context['error']}."
        case "model_type" | "model_attributes_type" | "dict_type":
            text = "this needs `key: value` settings under it."
        case _:
            text = f"{error['msg']}, not {error['input']!r}."
    return f"{document.where(*place)}: {text}"


def _attributes(study: Study, clips: list[Clip], document: Document) -> dict[str, Attribute]:
    if not (study.attributes and study.recordings):
        return {}
    rows = list(list_rows(str(Path(study.recordings).expanduser()), study.input, []))
    try:
        return {name: read_attribute(name, rows, clips) for name in study.attributes}
    except AuditError as error:
        raise AuditError(f"{document.where('attributes')}: {error}") from None


def _clips(study: Study, document: Document, empty: list[str]) -> list[Clip]:
    if study.simulate:
        return simulated_clips(study.simulate)
    assert study.recordings is not None
    try:
        clips = list_clips(str(Path(study.recordings).expanduser()), study.input, empty)
    except AuditError as error:
        raise AuditError(
            f"{document.where('recordings')}:\n{error}\n{study.about.source}".strip()
        ) from None
    return [replace(c, topic=study.topic) if study.topic and not c.topic else c for c in clips]
