"""Files of those whom only the check's own search finds: mask files with a column `kind`."""

from pathlib import Path
from typing import Literal, NamedTuple

import pyarrow as pa

from gaitprivacy.data.formats.masks import FORMAT_VERSION, Mask, read_masks, write_masks
from gaitprivacy.data.formats.parquet import read_clip_table
from gaitprivacy.data.video.reader import VideoInfo

# A detector saw a person in the picture as it is, or only once it was turned. Or else something
# travels through the scene: in the shape of a walker, or in any other.
Kind = Literal["upright", "turned", "walker", "mover"]


class Find(NamedTuple):
    mask: Mask
    kind: Kind


def write_finds(path: Path, finds: list[Find], video: VideoInfo) -> None:
    kinds = pa.array([own.kind for own in finds], pa.string())
    write_masks(path, [own.mask for own in finds], video, kind=kinds)


def read_finds(path: str) -> list[Find]:
    kinds = read_clip_table(path, FORMAT_VERSION, "kind")[0]["kind"].to_pylist()
    return list(map(Find, read_masks(path), kinds))
