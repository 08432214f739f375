"""Starts the workflow from an installed package. The only module that knows of Snakemake."""

import ctypes
import signal
import subprocess
import sys
from collections import deque
from pathlib import Path

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.installation import PRESETS, PROFILES, SNAKEFILE
from gaitprivacy.core.workspace import require_writable, user_cache

# With any of these, the user has said where jobs run.
PLACEMENT = ("--cores", "--jobs", "--profile", "--executor", "-c", "-j", "-e")


def snakemake_command(arguments: list[str], snakefile: Path = SNAKEFILE) -> list[str]:
    """Turns `[STUDY] [Snakemake's options]` into a command line."""
    options, study = list(arguments), []
    if options and not options[0].startswith("-"):
        study = ["--configfile", str(find_study(options.pop(0)))]
    elif options and options[-1].endswith((".yaml", ".yml")) and "--configfile" not in options:
        # Snakemake would take it for a target, and find nothing to do.
        study = ["--configfile", str(find_study(options.pop()))]
    if not any(option.startswith(PLACEMENT) for option in options):
        study += ["--cores", "all"]
    for index, option in enumerate(options[:-1]):
        if option == "--profile" and not Path(name := options[index + 1]).exists():
            options[index + 1] = str(PROFILES / name) if (PROFILES / name).is_dir() else name
    # --snakefile comes after --configfile, which would otherwise take a target for another study.
    return [sys.executable, "-m", "snakemake", *study, "--snakefile", str(snakefile), *options]


def end_with_parent() -> None:
    """For a child before it starts: it is interrupted when its parent ends, even by a kill."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell has background jobs ignore it
    set_death_signal = 1  # from Linux's prctl.h
    ctypes.CDLL(None).prctl(set_death_signal, int(signal.SIGINT))


def require_room(folder: Path) -> None:
    """Snakemake writes here before it reads the workflow, and would end in a traceback."""
    user_cache("snakemake")
    require_writable(folder)


def run_workflow(arguments: list[str], folder: Path) -> None:
    """Runs it in a child process, whose output is shown as it comes and quoted if it fails."""
    require_room(folder)
    last: deque[str] = deque(maxlen=40)
    command, pipe = snakemake_command(arguments), subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stderr=pipe, text=True, errors="replace") as child:
        assert child.stderr is not None
        try:
            for line in child.stderr:
                sys.stderr.write(line)
                last.append(line)
        except KeyboardInterrupt:
            child.send_signal(signal.SIGINT)  # a notebook may interrupt this process alone
            child.communicate()
            raise
    if child.returncode:
        raise AuditError(f"The run in {folder} failed. Its last lines:\n{''.join(last)}")


def find_study(name: str) -> Path:
    for path in (Path(name), PRESETS / f"{name}.yaml"):
        if path.is_file():
            return path
    presets = ", ".join(sorted(path.stem for path in PRESETS.glob("*.yaml")))
    raise AuditError(f"{name} is neither a study file nor a preset ({presets}).")
