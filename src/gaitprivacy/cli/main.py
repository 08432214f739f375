"""The `gaitprivacy` command. Commands import what they need, so that help appears at once."""

import logging
import signal
import sys
from typing import Annotated

import typer
from typer import Option

from gaitprivacy.cli import releases, starting, studies
from gaitprivacy.cli.datasets import commands as datasets
from gaitprivacy.core.errors import explained
from gaitprivacy.core.version import VERSION

app = typer.Typer(
    help="Tells whether people in anonymized video can still be recognized by their walk.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (starting, releases, studies, datasets):
    app.add_typer(group.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"gaitprivacy {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Declares the options that come before a command."""


def main() -> None:
    log = logging.getLogger("gaitprivacy")
    # So that a cancelled job ends its children and deletes its scratch files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="gaitprivacy")
    except Exception as error:
        expected = explained(error)
        if any(isinstance(handler, logging.FileHandler) for handler in log.handlers):
            log.error("%s", expected or error, exc_info=not expected)
        if not expected:
            raise
        sys.exit(f"error: {expected}")
