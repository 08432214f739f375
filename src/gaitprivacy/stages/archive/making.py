"""The steps that make a recording's video. Their code is part of its key."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaitprivacy.anonymizers.base import apply
from gaitprivacy.anonymizers.footage import NOBODY
from gaitprivacy.anonymizers.retarget.description import write_description
from gaitprivacy.anonymizers.retarget.gathering import shots
from gaitprivacy.anonymizers.retarget.on_video import Release, release_of
from gaitprivacy.core.files import atomic
from gaitprivacy.data.video.joining import join_videos
from gaitprivacy.data.video.timeline import read_timeline
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages.archive.pieces import Covered, detected, footage_of, save_covered
from gaitprivacy.stages.archive.places import keep_scene, placed_shots, retarget_of
from gaitprivacy.stages.archive.store import Item, Record, Sealed, checksum, load, save, save_each
from gaitprivacy.stages.archive.tools import Tools
from gaitprivacy.stages.verify.spans import spans

STAGED = "video.mp4", "video.parquet"  # in the order of `Order.outputs`


def cover(tools: Tools, item: Item, piece: int) -> None:
    """Paints the piece, or gathers what it will be drawn anew from."""
    method, footage = tools.order.method, footage_of(tools, item, piece)
    if method.is_redrawn:
        settings, first = retarget_of(tools.order), item.pieces[piece].start
        found = shots(footage, settings.gear, bool(settings.live), first)
        save_each(item.file("shots", piece), (shot.condensed() for shot in found))
    else:
        _write(item, piece, apply(method, "video", footage), footage.video.times)
    save_covered(item, piece, footage)


def describe(tools: Tools, item: Item, _: int) -> None:
    """Of the whole recording, so that no route breaks at a seam."""
    footage = tools.footage(tools.video(item))
    release = release_of(retarget_of(tools.order), footage, placed_shots(tools, item))
    with atomic(item.work / STAGED[1]) as path:
        write_description(path, release.shots)
    save(item.file("describe"), (release.shots, release.scenes, release.live))


def draw(tools: Tools, item: Item, piece: int) -> None:
    frames = item.pieces[piece]
    described, scenes, live = load(item.file("describe"))
    release = Release(described, scenes, live, tools.video(item, frames))
    if len(item.pieces) > 1:
        release = release.part(frames, release.video)

    def counted() -> Iterable[np.ndarray]:
        for image in release:
            tools.tick()
            yield image

    _write(item, piece, counted(), release.times)
    save(item.file("draw", piece), len(release.times))


def join(tools: Tools, item: Item, _: int) -> None:
    """Leaves the record that the video will have."""
    order, times, staged = tools.order, tools.video(item).times, item.work / STAGED[0]
    numbers = range(len(item.pieces))
    with atomic(staged) as path:
        if len(numbers) == 1:
            shutil.copyfile(_piece(item, 0), path)
        else:
            join_videos(path, [_piece(item, own) for own in numbers], times)
    timeline = read_timeline(str(staged))
    save(item.file("joined-timeline"), timeline)

    counts, doubts = Counter[str](), defaultdict[str, list[int]](list)
    for number in numbers:
        covered: Covered = load(item.file("cover", number))
        counts += covered.counts
        for why, frames in covered.doubts.items():
            doubts[why] += frames
    if len(doubts[NOBODY]) < item.frames:
        del doubts[NOBODY]
    looked = (own for own in numbers if item.file("detect", own).exists())
    seen = (plain for own in looked for plain, _ in detected(item, own))
    record = Record(
        name=item.name,
        output=item.output,
        folder=str(order.folder),
        state=item.state,
        key=item.key,
        made_with=order.made_with,
        checksum=checksum(order.folder / item.name),
        files={
            name: Sealed.of(item.work / own)
            for name, own in zip(order.outputs(item.output), STAGED, strict=False)
        },
        frames=len(timeline.times),
        has_people=any(seen),
        counts=dict(counts),
        doubts={why: list(spans(own, times)) for why, own in doubts.items()},
    )
    if order.method.is_redrawn:
        cameras = {own.camera: None for own in load(item.file("survey")) if own}
        scenes = [keep_scene(order, own) for own in load(item.file("describe"))[1]]
        record = replace(record, cameras=list(cameras), scenes=list(dict.fromkeys(scenes)))
    save(item.file("join"), record)
    for number in numbers:
        _piece(item, number).unlink()


def _write(item: Item, piece: int, images: Iterable[np.ndarray], times: np.ndarray) -> None:
    with atomic(_piece(item, piece)) as path:
        write_video(path, images, times - times[0])


def _piece(item: Item, number: int) -> Path:
    return item.work / f"{number}.mp4"
