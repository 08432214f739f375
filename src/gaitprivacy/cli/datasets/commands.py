"""The commands that prepare public data sets."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

app = typer.Typer()


@app.command()
def kth(
    folder: Annotated[Path, Argument(help="Files already here are used.")] = Path("resources/kth"),
) -> None:
    """Download the KTH walking videos (non-commercial use only) and write their sheet."""
    from gaitprivacy.cli.datasets.kth import prepare_kth

    print(prepare_kth(folder))


@app.command()
def casia_c(
    source: Annotated[Path, Argument(help="The unpacked silhouettes.")],
    folder: Annotated[Path, Argument(help="For the sheet.")] = Path("resources/casia-c"),
) -> None:
    """Write the sheet of your copy of CASIA-C."""
    from gaitprivacy.cli.datasets.casia_c import prepare_casia_c

    print(prepare_casia_c(source, folder))


@app.command()
def scoliosis1k(
    source: Annotated[Path, Argument(help="The tree of pickles.")],
    folder: Annotated[Path, Argument(help="For the sheet.")] = Path("resources/scoliosis1k"),
) -> None:
    """Write the sheet of your copy of Scoliosis1K."""
    from gaitprivacy.cli.datasets.scoliosis1k import prepare_scoliosis1k

    print(prepare_scoliosis1k(source, folder))


@app.command()
def gist(
    source: Annotated[Path, Argument(help="The unpacked Kinect skeletons.")],
    folder: Annotated[Path, Argument(help="For the results.")] = Path("resources/gist"),
) -> None:
    """Turn your copy of the GIST pathological gaits into poses and silhouettes, with sheets."""
    from gaitprivacy.cli.datasets.gist import convert_gist

    convert_gist(source, folder)
    print(f"The sheets are in {folder}.")


@app.command()
def kinect(
    source: Annotated[Path, Argument(help="Your copy of github.com/Vortander/KinectGait.")],
    folder: Annotated[Path, Argument(help="For the results.")] = Path("resources/kinect"),
) -> None:
    """Turn your copy of KinectGait into poses of walks from door to door, with their sheet."""
    from gaitprivacy.cli.datasets.kinect import convert_kinect

    print(f"The sheet is {convert_kinect(source, folder)}.")
