"""Finds the people in a piece of a recording, and gives a method that piece.

Detection is independent of the other pieces. Covering is not, since whoever the detectors have lost
stays covered for as long as they stand. So each piece goes on from the one before it, and sees its
neighbours' detections, as a chunk of one video does.
"""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.stages.archive.store import Item, load, load_each, save, save_each
from gaitprivacy.stages.archive.tools import Tools
from gaitprivacy.vision.chunks import CONTEXT, Chunk, chunks
from gaitprivacy.vision.detectors import sightings
from gaitprivacy.vision.people import Person, Sightings
from gaitprivacy.vision.scan import scanned


class Covered(NamedTuple):
    """What is known once a method has gone through a piece."""

    counts: Counter[str]
    doubts: dict[str, list[int]]  # frames of the recording
    carried: dict[str, Any]


def detect(tools: Tools, item: Item, piece: int) -> None:
    """Stores, for each frame, whom the plain detectors see, and those with the harder search's."""
    video, plain = tools.video(item, item.pieces[piece]), deque[list[Person]]()

    def noted() -> Sightings:
        for image, people in sightings(video, tools.order.settings, tools.hardware, tools.finders):
            plain.append(people)
            yield image, people

    looker = tools.looker if tools.order.method.needs_people else None
    found = scanned(looker, noted(), video.times) if looker else noted()
    save_each(item.file("detect", piece), ((plain.popleft(), everyone) for _, everyone in found))


def detected(item: Item, piece: int) -> Iterator[tuple[list[Person], list[Person]]]:
    return load_each(item.file("detect", piece))


def footage_of(tools: Tools, item: Item, piece: int) -> Footage:
    own = item.pieces[piece]
    footage = tools.footage(tools.video(item, own))
    if not tools.order.method.needs_people:
        return footage
    carried = load(item.file("cover", piece - 1)).carried if piece else {}
    wide = range(max(own.start - CONTEXT, 0), min(own.stop + CONTEXT, item.frames))

    def people() -> Iterator[list[Person]]:
        for number in range(max(piece - 1, 0), min(piece + 2, len(item.pieces))):
            first = item.pieces[number].start
            rows = islice(detected(item, number), max(wide.start - first, 0), wide.stop - first)
            yield from (everyone for _, everyone in rows)

    def chunked() -> Iterator[Chunk]:
        for chunk in chunks(
            zip(tools.video(item, wide), people(), strict=True),
            tools.video(item).times[wide.start : wide.stop],
            tools.order.method.covers_motion,
            range(own.start - wide.start, own.stop - wide.start),
            carried.get("held", ()),
        ):
            carried["held"] = chunk.held
            yield chunk

    return replace(footage, chunks=chunked(), carried=carried)


def save_covered(item: Item, piece: int, footage: Footage) -> None:
    first = item.pieces[piece].start
    doubts = {why: [first + own for own in frames] for why, frames in footage.doubts.items()}
    save(item.file("cover", piece), Covered(footage.counts, doubts, footage.carried))
