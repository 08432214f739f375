"""Lists the recordings in a folder as a camera, a recorder or a person has filled it."""

import os
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.source import IMAGE_SUFFIXES, is_bag, natural_order

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".3gp", ".ogv"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob", ".mxf", ".dav", ".dv", ".y4m", ".gif"),
    *(".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg"),
)
SYSTEM = ("@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information", "lost+found")
CLUTTER = ("desktop.ini", "Thumbs.db")
MIN_FRAMES = 5  # fewer images in a folder are snapshots


class Listing(NamedTuple):
    """Paths from the folder, with forward slashes, in natural order."""

    recordings: list[str]  # videos, bags, and folders of frames
    others: list[str]  # files of any other kind
    unreadable: dict[str, str]  # folders that cannot be listed, with the reason


def list_recordings(folder: Path) -> Listing:
    """Nothing is opened. What is hidden, and an earlier release with its evidence, is passed over.

    If the folder is itself a bag or a folder of frames, its one recording is ".".
    """
    found = Listing([], [], {})

    def visit(here: Path, above: frozenset[Path]) -> None:
        name = here.relative_to(folder).as_posix()
        try:
            names = {entry.name: entry.is_dir() for entry in os.scandir(here)}
        except OSError as error:
            found.unreadable[name] = f"{here} cannot be listed: {error.strerror}."
            return
        shown = [own for own in names if own[0] != "." and own not in SYSTEM + CLUTTER]
        files = [here / own for own in shown if not names[own]]
        videos = {own for own in files if own.name.lower().endswith(VIDEO_SUFFIXES) or is_bag(own)}
        if is_bag(here):
            found.recordings.append(name)
            return
        images = {own for own in files if own.suffix.lower() in IMAGE_SUFFIXES}
        # A recorder may keep a thumbnail beside each video.
        if len(images) >= MIN_FRAMES and not videos:
            found.recordings.append(name)
            files = [own for own in files if own not in images]
        for file in files:
            kind = found.recordings if file in videos else found.others
            kind.append(file.relative_to(folder).as_posix())
        for own in filter(names.get, shown):
            is_ours = own.endswith(layout.EVIDENCE) or names.get(own + layout.EVIDENCE)
            if not is_ours and (real := (here / own).resolve()) not in above:  # a link may loop
                visit(here / own, above | {real})

    visit(folder, frozenset([folder.resolve(), *folder.resolve().parents]))
    if "." in found.recordings and len(found.recordings) > 1:  # snapshots, above the recordings
        found.recordings.remove(".")
        images = (own.name for own in folder.iterdir() if own.suffix.lower() in IMAGE_SUFFIXES)
        found.others.extend(own for own in images if own[0] != ".")
    found.recordings.sort(key=natural_order)
    found.others.sort(key=natural_order)
    return found


def stem_of(folder: Path, name: str) -> str:
    """A recording's name without its ending. A folder has none."""
    if (folder / name).is_dir():
        return name
    return Path(name.removesuffix(".zstd")).with_suffix("").as_posix()


def output_names(folder: Path, recordings: list[str]) -> dict[str, str]:
    """What each is called in a release: `a.mov` is `a.mp4`, or `a.mov.mp4` beside an `a.avi`.
    One whose name is taken even so is left out."""

    def alike(name: str) -> str:
        """A release may be copied to any file system."""
        return unicodedata.normalize("NFC", name).casefold()

    stems = {name: stem_of(folder, name) for name in recordings}
    counts, outputs, taken = Counter(map(alike, stems.values())), {}, set()
    for name in sorted(recordings, key=lambda name: name != stems[name] + ".mp4"):
        is_plain = counts[alike(stems[name])] == 1 or name == stems[name] + ".mp4"
        output = (stems[name] if is_plain else name) + ".mp4"
        if alike(output) not in taken:
            outputs[name] = output
            taken.add(alike(output))
    return outputs


def named_cameras(names: list[str], pattern: str | None) -> dict[str, str]:
    """The camera of each recording whose name fits a pattern such as `{camera}/*`."""
    if pattern is None:
        return {}
    if pattern.count("{camera}") != 1:
        raise AuditError(f"--cameras needs {{camera}} once, as in '{{camera}}/*', not {pattern!r}.")
    parts = (".*?".join(map(re.escape, own.split("*"))) for own in pattern.split("{camera}"))
    form = re.compile("(.+?)".join(parts), re.DOTALL)
    cameras = {name: found[1] for name in names if (found := form.fullmatch(name))}
    if names and not cameras:
        raise AuditError(f"--cameras {pattern!r} fits no recording's path, such as {names[0]}.")
    return cameras
