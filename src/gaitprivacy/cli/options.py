"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Log = Annotated[Path | None, Option(help="Log to this file instead of the terminal.")]

Mirror = Annotated[
    str | None, Option(envvar="GAITPRIVACY_MIRROR", help="An address that serves weights by name.")
]

Topic = Annotated[str, Option(help="The image topic of ROS bags that have several.")]
