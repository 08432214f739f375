"""Fetches video priors, DINOv2 and DETR from the Hugging Face Hub, for the download rule."""

import json
import shutil
from pathlib import Path

from huggingface_hub import constants, model_info, snapshot_download
from safetensors import SafetensorError, safe_open

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.study.weights import backbones
from gaitprivacy.study.weights.priors import missing_parts

# Repositories hold the same weights again as pickles and in half precision.
FILES = ["*/*.json", "tokenizer/*", "*model.safetensors", "*model-0*.safetensors", "README.md"]
DAY = 86_400  # seconds


def fetch_prior(target: Path) -> None:
    """Fills the folder of `target`, which ends in <owner>/<name>, and then writes `target`."""
    folder = target.parent
    name = _snapshot(folder, FILES, "prior", "prior")
    try:
        _check_model(folder)
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        shutil.rmtree(folder)
        raise AuditError(
            f"{name} is no text-to-video model in diffusers' layout with safetensors weights: "
            f"{error}. Choose another `prior`."
        ) from error
    with atomic(target) as path:
        path.write_text(f"{name}\n")


def fetch_backbone(target: Path) -> None:
    """As `fetch_prior`."""
    name = _snapshot(target.parent, backbones.FILES, "model", "weights")
    if problem := backbones.problem(target.parent, *backbones.KINDS):
        shutil.rmtree(target.parent)
        raise AuditError(f"{name} {problem}. Choose other `weights`.")
    with atomic(target) as path:
        path.write_text(f"{name}\n")


def _snapshot(folder: Path, files: list[str], kind: str, setting: str) -> str:
    name = f"{folder.parent.name}/{folder.name}"
    # Mirrors set it to years, to mean no limit, and that overflows the wait for a connection.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, DAY)
    try:
        # Without a network, the download alone would pass off a half-filled folder as whole.
        snapshot_download(
            name, revision=model_info(name).sha, local_dir=folder, allow_patterns=files
        )
    except Exception as error:  # the client passes on those of its HTTP library
        raise AuditError(
            f"The {kind} {name} is no folder, and could not be downloaded: {error}\nCheck the name "
            f"and try again, or fetch it on another machine and give its folder as `{setting}`."
        ) from error
    return name


def _check_model(folder: Path) -> None:
    """Reads only headers, as this runs on a login node."""
    if missing := missing_parts(folder):
        raise ValueError(f"it lacks {', '.join(missing)}")
    kind = json.loads((folder / "unet/config.json").read_bytes())["_class_name"]
    if kind != "UNet3DConditionModel":
        raise ValueError(f"its denoiser is a {kind}")
    files = set(folder.glob("*/*.safetensors"))
    for index in folder.glob("*/*.safetensors.index.json"):
        if not index.with_name(index.name.removesuffix(".index.json")).exists():
            files |= set(
                map(index.with_name, json.loads(index.read_bytes())["weight_map"].values())
            )
    for file in files:
        with safe_open(file, "numpy") as weights:
            if not weights.keys():
                raise ValueError(f"{file.relative_to(folder)} holds no weights")
