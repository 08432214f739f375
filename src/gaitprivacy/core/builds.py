"""The conda environment, with the build of PyTorch that GAITPRIVACY_TORCH names."""

import os
import re
from pathlib import Path

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.installation import ENVIRONMENT

BUILDS = "cpu", "cu126"  # besides PyPI's own, which is for CUDA 13
INDEX = "https://download.pytorch.org/whl"


def environment_text() -> str:
    text = ENVIRONMENT.read_text("utf-8")
    if not (build := os.environ.get("GAITPRIVACY_TORCH")):
        return text
    if build not in BUILDS:
        raise AuditError(
            f"GAITPRIVACY_TORCH is {build!r}. Unset it, or give {' or '.join(BUILDS)}."
        )
    # Pages of links, since a whole second index could stand in for any other package.
    return re.sub(
        r"(?m)^( +- )(torch|torchvision)==(\S+)$",
        rf"\1--find-links {INDEX}/{build}/\2/\n\1\2==\3+{build}",
        text,
    )


def environment_file() -> Path:
    """For Snakemake, which takes only a file."""
    if not (build := os.environ.get("GAITPRIVACY_TORCH")):
        return ENVIRONMENT
    text, path = environment_text(), Path(f".snakemake/gaitprivacy-{build}.yaml").absolute()
    if not path.exists() or path.read_text("utf-8") != text:  # a cluster's nodes only read it
        with atomic(path) as temporary:
            temporary.write_text(text, "utf-8")
    return path
