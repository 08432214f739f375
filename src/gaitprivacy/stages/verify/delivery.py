"""Pairs everything that was delivered with its original."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gaitprivacy.core import layout
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.source import IMAGE_SUFFIXES, is_bag
from gaitprivacy.data.video.writer import CONTAINERS
from gaitprivacy.study.folders import list_recordings, output_names, stem_of

CLUTTER = (".DS_Store", "desktop.ini")


class Pair(NamedTuple):
    name: str
    delivered: Path
    originals: list[Path]  # all that have its name; only one can be judged
    description: Path | None = None  # what lies beside it as one

    @property
    def is_evidence(self) -> bool:
        return _is_evidence(self.delivered)


def pair_videos(original: Path, delivered: Path) -> list[Pair]:
    """In folders, a video's original has the same path but for its ending."""
    for path in (original, delivered):
        if not path.exists():
            raise AuditError(f"{path} does not exist.")
    ours, theirs = list(items_in(original)), list(items_in(delivered))
    if not theirs:
        raise AuditError(f"{delivered} holds nothing to check.")
    if theirs == [delivered] and ours == [original]:
        return [Pair(delivered.absolute().name, delivered, [original], _description(delivered))]
    by_name = defaultdict(list)
    listed = list_recordings(original).recordings if original.is_dir() else []
    listed = [name for name in listed if name != "."]
    made = {_normal(new): [original / old] for old, new in output_names(original, listed).items()}
    for path in (original / name for name in listed):
        by_name[_stem(path, original)].append(path)
    # Subtitles beside a recording are no second original, but a file of any ending may be the one.
    taken = set(by_name)
    for path in ours:
        if (stem := _stem(path, original)) not in taken:
            by_name[stem].append(path)
    pairs = []
    for path in theirs:
        named = by_name[_stem(path, delivered)]
        alike = [own for own in named if own.suffix.lower() == path.suffix.lower()]
        name = _name(path, delivered).as_posix()
        pairs.append(
            Pair(name, path, made.get(_normal(name)) or alike or named, _description(path))
        )
    # A description is judged with its video.
    described = {pair.description for pair in pairs}
    return [pair for pair in pairs if pair.delivered not in described]


def _description(video: Path) -> Path | None:
    path = Path(layout.description(str(video)))
    return path if video.suffix.lower() in CONTAINERS and path.is_file() else None


def _is_evidence(path: Path) -> bool:
    return path.absolute().name.endswith(layout.EVIDENCE) and path.is_dir()


def items_in(root: Path) -> Iterator[Path]:
    """Every file, whatever its kind: a stray one is part of the release. A folder of nothing but
    images is one video, as is a bag, and one of evidence is one item too."""
    if not root.is_dir():
        yield root
    for folder, inner, names in os.walk(root, onerror=_unlisted, followlinks=True):
        inner.sort()
        files = [Path(folder, name) for name in sorted(names) if name not in CLUTTER]
        if is_bag(folder) or ((files or inner) and _is_evidence(Path(folder))):
            inner.clear()
            yield Path(folder)
        elif files and not inner and all(own.suffix.lower() in IMAGE_SUFFIXES for own in files):
            yield Path(folder)
        else:
            yield from files


def _unlisted(error: OSError) -> None:
    if not isinstance(error, NotADirectoryError):
        raise AuditError(f"{error.filename} cannot be listed: {error.strerror}.")


def _name(path: Path, root: Path) -> Path:
    return Path(path.absolute().name) if path == root else path.relative_to(root)


def _stem(path: Path, root: Path) -> str:
    return _normal(
        stem_of(path.absolute().parent if path == root else root, _name(path, root).as_posix())
    )


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name)
