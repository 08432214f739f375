"""Reads a description that may be anyone's, and refuses a file that holds anything else."""

import io
import json
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gaitprivacy.anonymizers.retarget.actions import RATE
from gaitprivacy.anonymizers.retarget.backdrop import LIGHTS, MAX_GAIN
from gaitprivacy.anonymizers.retarget.cycle import Gait, common_gait
from gaitprivacy.anonymizers.retarget.description import (
    ACTIONS,
    FORMAT_VERSION,
    SCHEMA,
    Description,
    Light,
    Thing,
    Visit,
    table_of,
    write_description,
)
from gaitprivacy.anonymizers.retarget.things import INTERVAL
from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.formats.parquet import BOX_COLUMNS, METADATA_KEY
from gaitprivacy.vision.floor import Floor

LARGEST = 1e6  # of any number: seconds, metres or pixels
LONGEST_ROUTE = 1e5  # metres
LONGEST_NAME = 200  # letters of a class
ENVELOPE = 12  # bytes of a Parquet file that are neither its columns nor its footer
BULK = 1.1  # times the size that it has when written anew; libraries compress differently


def read_description(path: Path) -> list[Description]:
    """The shots, if the file has all that `write_description` would write of them, and no more."""
    try:
        with pq.ParquetFile(path) as file:
            _require(file.schema_arrow.equals(SCHEMA), "its columns are not a description's")
            table, footer = file.read(use_threads=False), file.metadata
        shots = _shots(table)
        _require(
            table.equals(table_of(shots), check_metadata=True)
            and set(footer.metadata) == {METADATA_KEY, b"ARROW:schema"},
            "it has more rows, values or metadata than its shots need",
        )
        write_description(anew := io.BytesIO(), shots)
        size = path.stat().st_size
        is_tight = size == _stated_size(footer) and size <= BULK * len(anew.getvalue())
        _require(is_tight, "it has bytes that are no part of its table")
    except (pa.ArrowException, OSError, ValueError) as error:
        raise AuditError(f"It is not a valid description: {error}.") from error
    except (LookupError, TypeError, AttributeError, OverflowError) as error:
        raise AuditError("It is not a valid description: its metadata is not one's.") from error
    return shots


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _stated_size(footer: pq.FileMetaData) -> int:
    groups = map(footer.row_group, range(footer.num_row_groups))
    chunks = (group.column(own) for group in groups for own in range(footer.num_columns))
    return ENVELOPE + footer.serialized_size + sum(own.total_compressed_size for own in chunks)


def _numbers(values: object, name: str, *shape: int) -> np.ndarray:
    """Of that shape, in which -1 is any length."""
    array = np.array(values, float)
    is_shaped = array.ndim == len(shape) and all(
        side in (-1, own) for side, own in zip(shape, array.shape, strict=True)
    )
    _require(is_shaped and array.size and (abs(array) < LARGEST).all(), f"`{name}` is malformed")
    return array


def _times(values: object) -> np.ndarray:
    times = _numbers(values, "times", -1)
    _require((np.diff(times) >= 0).all(), "its times do not rise")
    return times


def _shots(table: pa.Table) -> list[Description]:
    facts = json.loads(table.schema.metadata[METADATA_KEY])
    _require(
        facts["format_version"] == FORMAT_VERSION,
        f"this release reads format version {FORMAT_VERSION} only",
    )
    _require(facts["shots"], "it has no shot")
    shots = [_empty(own) for own in facts["shots"]]
    for (number, _), group in groupby(table.to_pylist(), lambda row: (row["shot"], row["track"])):
        shot, rows = shots[number], list(group)
        times = _times([row["time"] for row in rows])
        _require(len(rows) > 1, "a track has only one waypoint")
        if rows[0]["kind"] == "person":
            shot.visits.append(_visit(rows, times, shot))
        else:
            _require((np.diff(times) == INTERVAL).all(), "a thing has not one box a second")
            boxes = [[row[side] for side in BOX_COLUMNS] for row in rows]
            shot.things.append(Thing(times, _numbers(boxes, "box", -1, 4)))
    return shots


def _empty(facts: dict[str, Any]) -> Description:
    """A shot without its tracks."""
    times, floor = _times(facts["times"]), Floor(**facts["floor"])
    picture = facts["width"], facts["height"]
    numbers = [*picture, *vars(floor).values()]
    _require(all(isinstance(own, int | float) for own in numbers), "`floor` is malformed")
    _numbers(numbers, "floor", -1)
    _require(min(floor.fx, floor.fy, floor.elevation) > 0, "`floor` is malformed")
    views = light = None
    if facts["views"] is not None:
        views = _numbers(facts["views"], "views", len(times), 3, 3)
    if facts["light"] is not None:
        moments = _times(facts["light"]["times"])
        gains = _numbers(facts["light"]["gains"], "gains", len(moments), -1, -1, 3)
        is_coarse = len(moments) <= len(times) and np.less_equal(gains.shape[2:0:-1], LIGHTS).all()
        _require(is_coarse and gains.min() > 0 and gains.max() <= MAX_GAIN, "`light` is malformed")
        light = Light(moments, gains)
    gaits = {}
    for name, gait in facts["gaits"].items():
        series = _numbers(gait["series"], "series", *common_gait().series.shape)
        stride, pace = _numbers([gait["stride"], gait["pace"]], "gaits", 2).tolist()
        _require(len(name) <= LONGEST_NAME and min(stride, pace) > 0, "`gaits` is malformed")
        gaits[name] = Gait(series, stride, pace)
    return Description(floor, picture, times, [], [], gaits, views, light)


def _visit(rows: list[dict[str, Any]], times: np.ndarray, shot: Description) -> Visit:
    x, y, headings = (
        _numbers([row[name] for row in rows], name, -1) for name in ("x", "y", "heading")
    )
    places, actions = x + 1j * y, tuple(row["action"] for row in rows)
    gait, helmet, vest = rows[0]["gait"] or "", bool(rows[0]["helmet"]), bool(rows[0]["vest"])
    _require(set(actions) <= set(ACTIONS), "it has an unknown action")
    _require(not gait or gait in shot.gaits, "it has an unknown class")
    _require(
        (np.diff(times) > 0).all()
        and shot.times[0] - 1 < times[0] < times[-1] < shot.times[-1] + 1,
        "a track's times do not rise within its shot",
    )
    _require(len(rows) <= RATE * (np.ptp(times) + 1), "a route is as fine as a recording")
    _require(abs(np.diff(places)).sum() < LONGEST_ROUTE, "a route is too long")
    return Visit(times, places, headings, actions, gait, helmet, vest)
