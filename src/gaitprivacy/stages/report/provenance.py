"""What produced the results, without the ids and folders that would name people."""

from pathlib import Path
from typing import Any

import yaml

from gaitprivacy.core.code_keys import library_version
from gaitprivacy.core.files import sha256
from gaitprivacy.core.version import VERSION
from gaitprivacy.data.formats.poses import read_poses
from gaitprivacy.study.model import Study

LIBRARIES = ("ultralytics", "torch", "openvino", "av", "numpy")
PATHS = ("recordings", "path", "weights", "checkpoint", "directory", "generator", "prior")
SCENES = ("scenes", "gallery", "probe")


def provenance(study: Study, sample_poses: str) -> dict[str, Any]:
    models = (study.pose, study.segmentation) if study.input == "video" else ()
    components = *models, *study.anonymizers.values(), *study.recognizers.values()
    files = [file for own in components for file in own.watched_files()]
    files += [
        Path(path) for own in study.recognizers.values() if (path := getattr(own, "checkpoint", ""))
    ]
    versions = {name: own for name in LIBRARIES if (own := library_version(name, {}))}
    return {
        "extractor": read_poses(sample_poses).extractor if sample_poses else "",
        "checksums": {file.name: sha256(file) for file in files if file.exists()},
        "versions": {"gaitprivacy": VERSION} | versions,
        "settings": _settings(study),
    }


def _settings(study: Study) -> str:
    settings = study.model_dump(mode="json", exclude={"about"})
    if not study.report.names:
        settings = _without_names(settings)
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _without_names(block: dict[str, Any]) -> dict[str, Any]:
    def shown(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return _without_names(value)
        if key == "subjects" and value:
            return f"{len(value)} people"
        if key == "command":  # its arguments may hold folders and secrets
            return Path(value[0]).name
        if isinstance(value, list):
            return [shown(key, item) for item in value]
        # Others' methods have their own names for paths. A scene such as nm-01/3 is none.
        if isinstance(value, str) and (key in PATHS or ("/" in value and key not in SCENES)):
            return Path(value).name
        return value

    return {key: shown(key, value) for key, value in block.items()}
