"""Files of those whom only the check's own search finds: mask files with two more columns."""

from pathlib import Path
from typing import Literal, NamedTuple

import pyarrow as pa

from gaitprivacy.data.formats.masks import FORMAT_VERSION, Mask, read_masks, write_masks
from gaitprivacy.data.formats.parquet import read_clip_table
from gaitprivacy.data.video.reader import VideoInfo

# A detector saw a person in the picture as it is, or only once it was turned. Or something
# travels through the scene in the shape of a walker. Anything else may be a person, or may not.
Kind = Literal["upright", "turned", "walker", "unsure"]


class Find(NamedTuple):
    mask: Mask
    kind: Kind
    head: tuple[float, ...] | None = None  # x and y from the mask's corner, and a radius


def write_finds(path: Path, finds: list[Find], video: VideoInfo) -> None:
    kinds = pa.array([own.kind for own in finds], pa.string())
    heads = pa.array([own.head for own in finds], pa.list_(pa.float32()))
    write_masks(path, [own.mask for own in finds], video, kind=kinds, head=heads)


def read_finds(path: str) -> list[Find]:
    table = read_clip_table(path, FORMAT_VERSION, "kind")[0]
    heads = (own and tuple(own) for own in table["head"].to_pylist())
    return list(map(Find, read_masks(path), table["kind"].to_pylist(), heads))
