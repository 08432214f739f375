"""The commands that make a release and check it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from gaitprivacy import api
from gaitprivacy.cli.options import Mirror

if TYPE_CHECKING:
    from gaitprivacy.stages.verify.evidence import Verification

MAX_FINDINGS, MAX_TIMES = 10, 4  # that are printed; the page has them all

app = typer.Typer()


@app.command()
def anonymize(
    source: Annotated[Path, Argument(metavar="IN", help="A video, or a folder of frames.")],
    target: Annotated[Path, Argument(metavar="OUT", help="An .mp4, .mov or .mkv file.")],
    method: Annotated[str, Option(help="A method, or one of the study's anonymizers.")],
    study: Annotated[Path | None, Option(help="Gives the models and their settings.")] = None,
    force: Annotated[bool, Option("--force", help="Replace OUT if it exists.")] = False,
    check: Annotated[bool, Option(help="Check OUT as verify does, into OUT.evidence.")] = True,
    mirror: Mirror = None,
) -> None:
    """Anonymize everyone in one video. The exit status is 3 if a frame is exposed or unjudged."""
    try:
        done = api.anonymize(
            source, target, method, study=study, force=force, mirror=mirror, check=check
        )
    except api.ExposureError as error:
        done = error.result
    print(f"{target}: {done['frames']} frames.")
    for reason, spans in done.doubts.items():
        print(f"In doubt ({reason}): {', '.join(_first(spans, MAX_TIMES))}")
    if done.verification is None:
        print("It is not checked. Run `gaitprivacy verify` before you hand it on.")
    else:
        _conclude(done.verification)


@app.command()
def verify(
    original: Annotated[Path, Argument(help="A video, or a folder of videos or of frames.")],
    delivered: Annotated[Path, Argument(help="The same, anonymized.")],
    out: Annotated[Path, Option(metavar="DIR", help="For exposure.csv and review.html.")],
    study: Annotated[Path | None, Option(help="Gives the detectors and their settings.")] = None,
    covers: Annotated[Literal["body", "face"], Option(help="What must not show.")] = "body",
    mirror: Mirror = None,
) -> None:
    """Look for people left visible. The exit status is 3 if a frame is exposed or unjudged."""
    _conclude(api.verify(original, delivered, out, study=study, covers=covers, mirror=mirror))


def _conclude(found: "Verification") -> None:
    for line in _first(found.findings, MAX_FINDINGS):
        print(line)
    frames = sum(row["frames"] for row in found.videos)
    print(f"Frames: {frames}. Exposed: {found.exposed_frames}. Unjudged: {found.unjudged_frames}.")
    print(f"Look at {found.review}, and keep it private.")
    if not found.passed:
        raise typer.Exit(3)


def _first(items: Sequence[object], most: int) -> list[str]:
    rest = len(items) - most
    return [*map(str, items[:most]), *([f"and {rest} more"] if rest > 0 else [])]
