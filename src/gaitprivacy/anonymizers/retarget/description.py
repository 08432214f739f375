"""All that `retarget` keeps of a recording, and the Parquet file that holds it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gaitprivacy.anonymizers.retarget.cycle import Gait
from gaitprivacy.data.formats.parquet import BOX_COLUMNS, METADATA_KEY
from gaitprivacy.vision.floor import Floor

FORMAT_VERSION = 1
CELLS = 16  # in the height of the scene; nothing but a figure is placed more finely
ACTIONS = ("walk", "run", "stand", "sit", "bend", "reach", "carry", "fall", "lie")
SCHEMA = pa.schema(
    [
        *((name, pa.int32()) for name in ("shot", "track")),
        ("kind", pa.string()),
        *((name, pa.float64()) for name in ("time", "x", "y", "heading")),
        *((name, pa.string()) for name in ("action", "gait")),
        *((name, pa.bool_()) for name in ("helmet", "vest")),
        *((name, pa.float64()) for name in BOX_COLUMNS),
    ]
)


@dataclass(frozen=True)
class Visit:
    """One person's K ≥ 2 waypoints. An action lasts until the next, and the last is the exit."""

    times: np.ndarray  # [K] seconds, rising
    places: np.ndarray  # [K] on the floor
    headings: np.ndarray  # [K] degrees clockwise from away; for `lie`, where the head points
    actions: tuple[str, ...]
    gait: str = ""  # the class that `keep: label` gave it
    helmet: bool = False
    vest: bool = False

    def frames(self, times: np.ndarray) -> tuple[int, int]:
        """The first frame that shows it, and the one after the last."""
        start, stop = np.searchsorted(times, self.times[[0, -1]] + [-1e-4, 1e-4]).tolist()
        return start, stop


@dataclass(frozen=True)
class Thing:
    """Something else that moves."""

    times: np.ndarray  # [K] seconds, rising
    boxes: np.ndarray  # [K, 4] in the scene's pixels


class Light(NamedTuple):
    """By how much each part of the empty scene is brighter than in its picture."""

    times: np.ndarray  # [K] seconds
    gains: np.ndarray  # [K, rows, columns, 3] of blue, green and red


@dataclass(frozen=True)
class Description:
    """One shot. The floor is that of the empty scene's picture."""

    floor: Floor
    picture: tuple[int, int]  # width and height of a frame
    times: np.ndarray  # [frames] seconds
    visits: list[Visit]
    things: list[Thing] = field(default_factory=list)
    gaits: dict[str, Gait] = field(default_factory=dict)  # each class's average, by its name
    views: np.ndarray | None = None  # [frames, 3, 3] a moving camera's pixels to the scene's
    light: Light | None = None


def write_description(file: Path | IO[bytes], shots: list[Description]) -> None:
    pq.write_table(table_of(shots), file, compression="zstd")


def table_of(shots: list[Description]) -> pa.Table:
    rows: list[dict[str, Any]] = []
    for number, shot in enumerate(shots):
        for track, visit in enumerate(shot.visits):
            own = {"shot": number, "track": track, "kind": "person", "gait": visit.gait or None}
            own |= {"helmet": visit.helmet, "vest": visit.vest}
            keys = zip(visit.times, visit.places, visit.headings, visit.actions, strict=True)
            rows += [
                own | {"time": time, "x": at.real, "y": at.imag, "heading": way, "action": action}
                for time, at, way, action in keys
            ]
        for track, thing in enumerate(shot.things, len(shot.visits)):
            rows += [
                {"shot": number, "track": track, "kind": "thing", "time": time}
                | dict(zip(BOX_COLUMNS, box, strict=True))
                for time, box in zip(thing.times, thing.boxes, strict=True)
            ]
    facts = {"format_version": FORMAT_VERSION, "shots": [_facts(shot) for shot in shots]}
    schema = SCHEMA.with_metadata({METADATA_KEY: json.dumps(facts, default=np.ndarray.tolist)})
    return pa.Table.from_pylist(rows, schema)


def _facts(shot: Description) -> dict[str, Any]:
    return {
        "floor": asdict(shot.floor),
        "width": shot.picture[0],
        "height": shot.picture[1],
        "times": shot.times,
        "gaits": {name: gait._asdict() for name, gait in shot.gaits.items()},
        "views": shot.views,
        "light": shot.light and shot.light._asdict(),
    }
