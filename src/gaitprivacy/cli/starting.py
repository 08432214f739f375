"""The commands that prepare a study and run it."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.launcher import require_room, snakemake_command

app = typer.Typer()


@app.command()
def init(folder: Path) -> None:
    """Write a commented study to start from, and an empty sheet."""
    from gaitprivacy.core.installation import TEMPLATES

    if (folder / "study.yaml").exists():
        raise AuditError(f"{folder / 'study.yaml'} already exists. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("study.yaml", "walks.csv"):
        if not (folder / name).exists():
            shutil.copyfile(TEMPLATES / name, folder / name)
    print(f"In {folder}, fill in walks.csv and study.yaml. Then: gaitprivacy run study.yaml")


@app.command(context_settings={"ignore_unknown_options": True})
def run(
    arguments: Annotated[list[str] | None, Argument(metavar="[STUDY] [SNAKEMAKE OPTIONS]")] = None,
) -> None:
    """Run a study or a preset in the current folder; without one, the example."""
    require_room(Path())
    # As `api.run`, but in place of this process, so that signals reach Snakemake itself.
    os.execv(sys.executable, snakemake_command(arguments or []))
