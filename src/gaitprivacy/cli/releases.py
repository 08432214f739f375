"""The commands that make a release and check it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from gaitprivacy import api
from gaitprivacy.cli.options import Mirror, Topic
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import legible
from gaitprivacy.core.hardware import Device, Hardware

if TYPE_CHECKING:
    from gaitprivacy.stages.archive.outcome import Archived
    from gaitprivacy.stages.verify.evidence import Verification

MAX_FINDINGS, MAX_TIMES = 10, 4  # that are printed; the page has them all

app = typer.Typer()


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def anonymize(
    context: typer.Context,
    source: Annotated[
        Path, Argument(metavar="IN", help="A video, a bag, or a folder of them or of frames.")
    ],
    target: Annotated[
        Path, Argument(metavar="OUT", help="An .mp4, .mov or .mkv file; for recordings, a folder.")
    ],
    method: Annotated[str, Option(help="A method, or one of the study's anonymizers.")],
    study: Annotated[Path | None, Option(help="Gives the models and their settings.")] = None,
    force: Annotated[bool, Option("--force", help="Replace OUT, or make all of it anew.")] = False,
    check: Annotated[bool, Option(help="Check OUT as verify does, into OUT.evidence.")] = True,
    topic: Topic = "",
    mirror: Mirror = None,
    cameras: Annotated[
        str | None, Option(help="Names each recording's camera, as '{camera}/*' does.")
    ] = None,
    job_frames: Annotated[
        int | None, Option(help="The most frames in one job of a folder; 4500 unless given.")
    ] = None,
    cores: Annotated[str | None, Option(help="For a folder; all unless given.")] = None,
    profile: Annotated[str | None, Option(help="For a folder on a cluster, such as slurm.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", "-n", help="Say what a folder needs, with its time and disk.")
    ] = False,
) -> None:
    """Anonymize everyone in a video, or in a folder of recordings.

    The exit status is 3 if a frame is exposed or unjudged, and else 1 if a recording failed.
    For a folder, further options at the end are Snakemake's.
    """
    if stray := [own for own in map(str, (source, target)) if own.startswith("--")]:
        raise AuditError(f"{stray[0]} is no option here. Snakemake's options go after OUT.")
    if context.args and not context.args[0].startswith("-"):
        raise AuditError("Give one IN and one OUT. For several videos, name their folder.")
    given = (("--cores", cores), ("--profile", profile))
    options = [*(word for own in given if own[1] for word in map(str, own)), *context.args]
    try:
        done = api.anonymize(
            source,
            target,
            method,
            study=study,
            force=force,
            mirror=mirror,
            check=check,
            topic=topic,
            cameras=cameras,
            job_frames=job_frames,
            options=options,
            dry_run=dry_run,
        )
    except (api.ExposureError, api.IncompleteError) as error:
        done = error.result
    if isinstance(done, dict):
        print(f"{target}: {done['frames']} frames.")
        for reason, spans in done.doubts.items():
            print(f"In doubt ({reason}): {', '.join(_first(spans, MAX_TIMES))}")
    else:
        _tell_of_folder(done, dry_run)
    if done.verification is not None:
        _conclude(done.verification)
    elif not check and not dry_run:
        print("It is not checked. Run `gaitprivacy verify` before you hand it on.")
    if not isinstance(done, dict) and done.failed:
        raise AuditError(f"Recordings without a video: {len(done.failed)}. They are listed above.")


def _tell_of_folder(done: "Archived", is_dry: bool) -> None:
    lines = [
        f"{'To do' if is_dry else 'Made'}: {len(done.made)}. Done before: {len(done.skipped)}. "
        f"Failed: {len(done.failed)}."
    ]
    if done.left_out:
        lines.append(f"No recordings, and left out: {', '.join(_first(done.left_out, MAX_TIMES))}")
    shared = [
        f"Taken for one camera: {', '.join(_first(names, MAX_TIMES))}"
        for names in done.cameras.values()
        if len(names) > 1
    ]
    lines += [*_first(shared, MAX_FINDINGS), *done.notes]
    lines += [f"Failed: {name}: {why}" for name, why in done.failed.items()]
    lines += [] if is_dry else [f"The manifest is {done.manifest}."]
    print(legible("\n".join(lines)))


@app.command(hidden=True)
def archive_job(run: Path, number: int, threads: int = 1, device: Device = "cpu") -> None:
    """Run a job that `anonymize` has planned for a folder."""
    from gaitprivacy.stages.archive.worker import run_job
    from gaitprivacy.stages.runner import start_log

    start_log(None)
    run_job(run, number, Hardware(threads, device))


@app.command()
def verify(
    original: Annotated[Path, Argument(help="A video, or a folder of videos or of frames.")],
    delivered: Annotated[Path, Argument(help="The same, anonymized.")],
    out: Annotated[Path, Option(metavar="DIR", help="For exposure.csv and review.html.")],
    study: Annotated[Path | None, Option(help="Gives the detectors and their settings.")] = None,
    covers: Annotated[Literal["body", "face"], Option(help="What must not show.")] = "body",
    topic: Topic = "",
    mirror: Mirror = None,
) -> None:
    """Look for people left visible. The exit status is 3 if a frame is exposed or unjudged."""
    _conclude(
        api.verify(original, delivered, out, study=study, covers=covers, mirror=mirror, topic=topic)
    )


def _conclude(found: "Verification") -> None:
    for line in _first(found.findings, MAX_FINDINGS):
        print(legible(line))
    frames = sum(row["frames"] for row in found.videos)
    print(f"Frames: {frames}. Exposed: {found.exposed_frames}. Unjudged: {found.unjudged_frames}.")
    print(f"Look at {found.review}, and keep it private.")
    if not found.passed:
        raise typer.Exit(3)


def _first(items: Sequence[object], most: int) -> list[str]:
    rest = len(items) - most
    return [*map(str, items[:most]), *([f"and {rest} more"] if rest > 0 else [])]
