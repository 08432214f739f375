"""A file passes as a description only if it is one, and nothing more."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gaitprivacy.anonymizers.retarget.cycle import common_gait
from gaitprivacy.anonymizers.retarget.description import (
    Description,
    Light,
    Thing,
    Visit,
    table_of,
    write_description,
)
from gaitprivacy.anonymizers.retarget.reading import read_description
from gaitprivacy.core.errors import AuditError
from helpers.filming import SITE, SIZE

pytestmark = pytest.mark.usefixtures("here")
PATH = Path("out.parquet")
VISIT = Visit(np.array([0.0, 2]), np.array([4j, 2 + 4j]), np.full(2, 90), ("walk",) * 2, "limp")
SHOT = Description(
    SITE.floor,
    SIZE,
    np.arange(21) / 10,
    [VISIT],
    [Thing(np.arange(2.0), np.full((2, 4), 45.0))],
    {"limp": common_gait()},
    np.tile(np.eye(3), (21, 1, 1)),
    Light(np.ones(1), np.ones((1, 3, 4, 3))),
)
TABLE = table_of([SHOT])


def with_facts(**more):
    facts = json.loads(TABLE.schema.metadata[b"gaitprivacy"]) | more
    return TABLE.replace_schema_metadata({"gaitprivacy": json.dumps(facts)})


def with_column(name, values):
    return TABLE.set_column(TABLE.column_names.index(name), name, pa.array(values))


def test_what_was_written_is_read():
    write_description(PATH, [SHOT, replace(SHOT, visits=[], views=None, light=None)])
    first, second = read_description(PATH)
    np.testing.assert_array_equal(first.visits[0].places, VISIT.places)
    assert (first.floor, first.visits[0].gait, len(second.things)) == (SITE.floor, "limp", 1)


FINE = Visit(np.linspace(0, 2, 60), np.linspace(4j, 6j, 60), np.zeros(60), ("walk",) * 60)
OTHERS = {
    "a column": TABLE.append_column("name", pa.array(["Maria"] * 4)),
    "a key": TABLE.replace_schema_metadata(TABLE.schema.metadata | {b"name": b"Maria"}),
    "no metadata": TABLE.replace_schema_metadata(),
    "a fact": with_facts(name="Maria"),
    "another version": with_facts(format_version=2),
    "a name as an action": with_column("action", ["Maria", "walk", None, None]),
    "a name on a thing": with_column("gait", ["limp", "limp", "Maria", None]),
    "a person's box": with_column("box_top", [45.0] * 4),
    "no place": with_column("x", [np.nan, 2, None, None]),
    "a route for each frame": table_of([replace(SHOT, visits=[FINE])]),
    "a box for each frame": table_of([replace(SHOT, things=[Thing(SHOT.times, np.ones((21, 4)))])]),
    "a picture as the light": table_of(
        [replace(SHOT, light=Light(np.ones(1), np.ones((1, 48, 64, 3))))]
    ),
}


@pytest.mark.parametrize("name", OTHERS)
def test_anything_else_in_the_table_is_refused(name):
    pq.write_table(OTHERS[name], PATH, compression="zstd")
    with pytest.raises(AuditError, match="not a valid description"):
        read_description(PATH)


def test_bytes_that_no_reader_shows_are_refused():
    write_description(PATH, [SHOT])
    data = PATH.read_bytes()
    footer = 8 + int.from_bytes(data[-8:-4], "little")
    PATH.write_bytes(data[:-footer] + b"Maria" + data[-footer:])
    assert pq.read_table(PATH).equals(TABLE)
    with pytest.raises(AuditError, match="bytes that are no part"):
        read_description(PATH)
