"""Where the weights of DINOv2 and DETR lie. This is loaded while planning, so it stays light."""

import json
from pathlib import Path

from gaitprivacy.core.keys import recording_key
from gaitprivacy.study.weights.priors import FETCHED, is_hub_name

DOWNLOADED = Path("resources/weights/backbones")
FILES = ["config.json", "model.safetensors"]
KINDS = {"DINOv2": ("dinov2", "dinov2_with_registers"), "DETR": ("detr",)}


def folder(weights: str) -> Path:
    return DOWNLOADED / weights if is_hub_name(weights) else Path(weights).expanduser()


def downloads(weights: str) -> list[str]:
    return [str(folder(weights) / FETCHED)] if is_hub_name(weights) else []


def file_keys(weights: str) -> list[str]:
    """Of a user's own folder. A download is known by its name."""
    files = [] if downloads(weights) else sorted(folder(weights).glob("*.*"))
    return [recording_key(str(file)) for file in files]


def checked(weights: str, design: str, example: str) -> str:
    """Validates a setting."""
    if not downloads(weights) and (own := problem(folder(weights), design)):
        raise ValueError(
            f"{weights} {own}. Give a model's owner/name, such as {example}, or its folder, from "
            "the working directory"
        )
    return weights


def problem(model: Path, *designs: str) -> str:
    """What keeps a folder from being of one of the designs, as the end of a sentence about it."""
    if missing := [name for name in FILES if not (model / name).is_file()]:
        return f"lacks {' and '.join(missing)}"
    try:
        kind = json.loads((model / "config.json").read_bytes())["model_type"]
    except (ValueError, KeyError, TypeError):
        return "has a damaged config.json"
    is_known = any(kind in KINDS[design] for design in designs)
    return "" if is_known else f"holds a {kind} model, not {' or '.join(designs)}"
