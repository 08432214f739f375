"""The commands that prepare a study and run it."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gaitprivacy.cli.options import Mirror, Topic
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.launcher import require_room, snakemake_command
from gaitprivacy.stages.walks import NAMING_PAGE, SHEET

app = typer.Typer()


Cameras = Annotated[
    str | None,
    Option(metavar="PATTERN", help="Names cameras by path, as in '{camera}/*', not by picture."),
]


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    recordings: Annotated[
        Path | None, Option(metavar="FOLDER", help="Uncut recordings, to fit the study to.")
    ] = None,
    cameras: Cameras = None,
    topic: Topic = "",
) -> None:
    """Write a commented study to start from, and an empty sheet."""
    from gaitprivacy.core.installation import TEMPLATES

    study, sheet = folder / "study.yaml", folder / SHEET
    if study.exists():
        raise AuditError(f"{study} already exists. Choose another folder.")
    text = (TEMPLATES / study.name).read_text("utf-8")
    advice = f"In {folder}, fill in walks.csv and study.yaml. Then: gaitprivacy run study.yaml"
    if recordings:
        from gaitprivacy.stages.walks.fitting import fitted_study

        text, facts = fitted_study(text, recordings, folder, cameras, topic)
        print(*facts, sep="\n")
        command = ["gaitprivacy", "walks", str(recordings), "--out", str(folder)]
        command += ["--cameras", cameras] if cameras else []
        is_drafted = (folder / NAMING_PAGE).exists()
        advice = f"Wrote {study}. " + (
            f"Once the walks are named, run in {folder}: gaitprivacy run study.yaml"
            if is_drafted
            else f"Next: {shlex.join(command)}"
        )
    elif cameras or topic:
        raise AuditError("--cameras and --topic describe recordings. Add --recordings FOLDER.")
    folder.mkdir(parents=True, exist_ok=True)
    study.write_text(text, "utf-8")
    if not sheet.exists():
        shutil.copyfile(TEMPLATES / sheet.name, sheet)
    print(advice)


@app.command()
def walks(
    folder: Annotated[Path, Argument(help="Uncut recordings, with any number of people in view.")],
    out: Annotated[Path, Option(metavar="DIR", help="For walks.csv and name-walks.html.")],
    study: Annotated[
        Path | None, Option(help="Gives the pose model. By default DIR/study.yaml, if it exists.")
    ] = None,
    cameras: Cameras = None,
    topic: Topic = "",
    mirror: Mirror = None,
) -> None:
    """Find the walks in recordings, to be named. The exit status is 1 if one cannot be read."""
    from gaitprivacy.stages.walks.folder import find_walks

    if not study and (out / "study.yaml").exists():
        print(f"The pose model is that of {(study := out / 'study.yaml')}.")
    draft, recordings = find_walks(folder, out, study, cameras, topic, mirror)
    sheet, page = out / SHEET, out / NAMING_PAGE
    scenes = {walk.row["scene"] for walk in draft.walks}
    groups = {walk.group for walk in draft.walks}
    print(
        f"Walks: {len(draft.walks)}. Scenes: {len(scenes)}. Model-labelled groups: {len(groups)}."
    )
    lists = {"Recordings without a walk": draft.without_walks, "Other files": recordings.others}
    for title, names in lists.items():
        if names:
            print(f"{title}: {len(names)}, such as {', '.join(names[:3])}.")
    if not draft.is_written:
        print(f"{sheet} holds your work, and is left as it is. The page starts from its names.")
    if draft.unmatched:
        print(f"Rows of it that the page lacks, and so will not save: {draft.unmatched}.")
    print(f"Name the walks in {page}, and save its sheet as {sheet}. Keep both private.")
    if failed := recordings.failed:
        raise AuditError("\n".join([f"Recordings left out: {len(failed)}.", *failed.values()]))


@app.command(context_settings={"ignore_unknown_options": True})
def run(
    arguments: Annotated[list[str] | None, Argument(metavar="[STUDY] [SNAKEMAKE OPTIONS]")] = None,
) -> None:
    """Run a study or a preset in the current folder; without one, the example."""
    require_room(Path())
    # As `api.run`, but in place of this process, so that signals reach Snakemake itself.
    os.execv(sys.executable, snakemake_command(arguments or []))
