"""The benchmark. It prints Markdown tables; run it on a machine that does nothing else."""

import tempfile
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from benchmarks.inputs import Inputs, Missing

Part = StrEnum(
    "Part",
    "startup example kinect commands stages anonymize peers poses networks memory deepprivacy2 kth",
)


def main(
    parts: Annotated[list[Part] | None, Argument(help="All, unless some are named.")] = None,
    weights: Annotated[
        Path, Option(help="A folder with yolo11n-pose.pt and yolo11n-seg.pt.")
    ] = Path("resources/weights"),
    video: Annotated[
        list[Path] | None, Option(help="From a fixed camera; it is brought to 720p. Repeatable.")
    ] = None,
    kth: Annotated[Path, Option(help="The sheet of KTH.")] = Path("resources/kth/walks.csv"),
    kinect: Annotated[Path, Option(help="The sheet of the Kinect study.")] = Path(
        "resources/kinect/walks.csv"
    ),
    busy: Annotated[
        Path | None, Option(resolve_path=True, help="A busy street; it is brought to 720p.")
    ] = None,
    quiet: Annotated[
        Path | None, Option(resolve_path=True, help="Some minutes of a mostly empty place.")
    ] = None,
    deface: Annotated[Path | None, Option(resolve_path=True, help="That program.")] = None,
):
    """Times every stage and method. A part whose inputs are missing is skipped, and says so."""
    with tempfile.TemporaryDirectory() as scratch:
        sheets = kth.absolute(), kinect.absolute()
        inputs = Inputs(
            weights.absolute(), video or [], *sheets, Path(scratch), busy, quiet, deface
        )
        for part in parts or Part:
            print(f"## {part}\n", flush=True)
            (folder := Path(scratch, part)).mkdir()
            try:
                import_module(f"benchmarks.{part}").run(inputs, folder)
            except Missing as reason:
                print(f"Skipped: {reason}\n")


if __name__ == "__main__":
    typer.run(main)
