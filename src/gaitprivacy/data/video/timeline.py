"""Which frames a video shows, and when.

In most files each packet is one frame, so nothing is decoded. Where the packets leave doubt, the
first frames are decoded to test the guess. Only if it fails, or cannot be made, are all decoded.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from av.format import Flags
from av.video import VideoStream

from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.video.clock import LONGEST_PAUSE, steady
from gaitprivacy.data.video.decoding import decode, open_video, packets_of, unreadable
from gaitprivacy.data.video.packets import after_losses, list_packets

HEAD = 20  # frames that test a guess: more than a decoder may hold back for reordering
PROGRESSIVE = (0, 1)  # FFmpeg's field orders: unknown, and progressive


@dataclass(frozen=True)
class Timeline:
    times: np.ndarray  # [frames], rising, in seconds from the first frame
    packets: np.ndarray | None  # [frames], the number of each one's packet, if that is known
    keys: np.ndarray  # the frames at which decoding may start, rising
    stamps: np.ndarray | None  # [packets], if the file has an index that finds a packet by them
    damaged: frozenset[int]  # packets that cannot be right, whatever the decoder says
    pixel_aspect: float  # a stored pixel's width over its height


@dataclass(frozen=True)
class Coding:
    codec: str
    starts_afresh: bool  # the first packet gives a frame by itself
    reorders: bool  # frames may be stored in another order than they are shown in
    has_fields: bool  # a frame may take two packets
    is_by_place: bool  # stamps belong to places in the file, and not to the pictures in them


_given: dict[tuple[str, int, int], Timeline] = {}


def read_timeline(path: str) -> Timeline:
    state = _state(path)
    return _given.get(state) or _read_timeline(*state)


def use_timeline(path: str, timeline: Timeline) -> None:
    """Spares this process from reading the whole file for what another has read already."""
    _given[_state(path)] = timeline


def _state(path: str) -> tuple[str, int, int]:
    status = Path(path).stat()
    return path, status.st_size, status.st_mtime_ns


@lru_cache(maxsize=16)  # several clips are often cut from one video
def _read_timeline(path: str, size: int, modified: int) -> Timeline:
    with open_video(path) as (container, stream):
        kind, codec = container.format.name.split(",")[0], stream.codec_context.name
        flags = Flags(container.format.flags)
        is_spliced, is_bare = Flags.ts_discont in flags, Flags.no_timestamps in flags
        tick, rate = float(stream.time_base or 0), float(stream.codec_context.framerate or np.nan)
        aspect = float(stream.sample_aspect_ratio or 1)
        packets, starts_afresh = list_packets(container, stream)
        reorders = stream.codec_context.has_b_frames
        has_fields = codec == "h264" and stream.codec_context.field_order not in PROGRESSIVE
        coding = Coding(codec, starts_afresh, reorders, has_fields, kind == "avi" and reorders)
        declared = 0 if is_spliced or is_bare else _declared_seconds(stream, kind)
    if packets["is_hidden"].all():
        raise AuditError(f"{path} holds no frames. Copy it again from the camera.")
    if kind == "avi":  # it stores frames in decoding order, with no presentation times
        packets["pts"] = packets["dts"]
    _check_length(path, packets[~packets["is_hidden"]], tick, declared)

    shown, is_counted = _shown(path, packets, coding)

    stamps = packets["pts"][-len(shown) :] if coding.is_by_place else _stamps(packets, shown)
    longest = LONGEST_PAUSE / tick if is_spliced else np.inf
    times = steady(stamps, 1 / (rate * tick), longest) * tick
    if np.isnan(times).any():
        raise AuditError(
            f"{path} has neither timestamps nor a frame rate. Give it one: "
            "ffmpeg -r RATE -i IN -c copy OUT.mp4"
        )
    return Timeline(
        times,
        packets=None if is_counted else shown,
        keys=np.zeros(0, int) if is_counted else np.flatnonzero(packets["is_key"][shown]),
        stamps=packets["pts"].copy() if kind in ("mov", "matroska") else None,
        damaged=after_losses(packets),
        pixel_aspect=aspect,
    )


def _shown(path: str, packets: np.ndarray, coding: Coding) -> tuple[np.ndarray, bool]:
    """The packets that give a frame, in the order of display, and whether they are only counted."""
    # An MP4 that lists no key frames calls every frame one.
    starts_afresh = coding.starts_afresh and not (coding.reorders and packets["is_key"].all())
    shown = _guess(packets, coding.reorders)
    # An empty packet gives a frame only if it stands in for one that was packed into another.
    spare = (packets["pictures"] - 1).cumsum()
    if coding.codec == "mpeg4" and (spare.min() < 0 or spare.max() > 1):
        shown = None
    if shown is not None:
        # AVI does not tell the order of frames, but their number and times are known without it.
        is_whole = starts_afresh and not coding.has_fields
        if coding.is_by_place and is_whole and _starts_whole(path):
            return shown, True
        is_late = not starts_afresh or shown[0] != shown.min()
        # Frames that are reordered should have stamps out of order.
        if is_late or coding.has_fields or (coding.reorders and (np.diff(shown) > 0).all()):
            shown = _tested(path, packets, shown, is_late)
    if shown is None:
        may_skip = coding.has_fields or coding.codec not in ("h264", "hevc")
        shown = _census(path, packets, starts_afresh, may_skip)
    return shown, False


def _guess(packets: np.ndarray, reorders: bool) -> np.ndarray | None:
    """The numbers of the packets in the order of display, if their stamps tell it."""
    numbers = np.flatnonzero(~packets["is_hidden"])
    pts, dts = packets["pts"][numbers], packets["dts"][numbers]
    if len(_restarts(packets)):
        return None
    order = np.argsort(pts)
    if (np.diff(pts[order]) > 0).all():
        return numbers[order]
    return None if reorders or (pts > dts).any() else numbers


def _restarts(packets: np.ndarray) -> np.ndarray:
    """The numbers of the packets at which the clock has gone back."""
    stamped = np.flatnonzero(~np.isnan(packets["dts"]) & ~packets["is_hidden"])
    return stamped[1:][np.diff(packets["dts"][stamped]) < 0]


def _starts_whole(path: str) -> bool:
    """Whether the first two packets give frames. In an open GOP the second needs earlier ones."""
    return sum(is_sound for _, is_sound in _decoded(path, 2)) == 2


def _tested(path: str, packets: np.ndarray, guess: np.ndarray, is_late: bool) -> np.ndarray | None:
    """The guess, if the first frames bear it out. One that `is_late` may lose its start."""
    head: list[int] = []
    for number, is_sound in _decoded(path):
        if is_sound:
            head.append(number)
        elif packets["is_key"][number]:
            return None
        if len(head) == HEAD:
            break
    if is_late and head:
        guess = guess[(guess == head[0]).argmax() :]
    return guess if guess[:HEAD].tolist() == head else None


def _census(path: str, packets: np.ndarray, starts_afresh: bool, may_skip: bool) -> np.ndarray:
    """The numbers of the packets that give a frame, in the order of display.

    `may_skip` says that a sound packet of this stream can give none.
    """
    numbers, is_sound = np.fromiter(_decoded(path), (int, 2)).T
    shown, every = numbers[is_sound == 1], np.arange(len(packets))
    if not len(shown):
        raise unreadable(path, "it holds no complete frame")
    is_shown = np.isin(every, shown)
    is_lost = np.isin(every, numbers[is_sound == 0])
    if not may_skip:
        is_lost |= ~is_shown & ~packets["is_hidden"]
        # A key frame that only begins a refresh gives no frame.
        first_key = packets["is_key"].argmax()
        is_lost[first_key] &= starts_afresh or first_key in numbers
    for piece in np.split(every, _restarts(packets)):
        # Up to the first key frame, and just after it, packets may need others from before a cut.
        key = piece[packets["is_key"][piece].argmax()]
        resumed = piece[(piece > key) & is_shown[piece]]
        is_lost[piece[0] : key] = False
        is_lost[key + 1 : resumed[0] if len(resumed) else key] = False
    if is_lost.any():
        raise unreadable(path, f"frame {(shown < is_lost.argmax()).sum()} is damaged or missing")
    return shown


def _decoded(path: str, count: int | None = None) -> Iterator[tuple[int, bool]]:
    """The packet of each frame that the first `count` packets give, and whether it is sound."""
    with open_video(path) as (container, stream):
        stream.codec_context.options = {"skip_loop_filter": "all"}  # nobody sees these pictures
        packets = islice(enumerate(packets_of(container, stream)), count)
        for number, frame in decode(stream, packets):
            yield number, frame is not None


def _stamps(packets: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """[frames] stamps. They are sorted between restarts, as some files stamp in decoding order."""
    stamps = packets["pts"][shown]
    known = np.flatnonzero(~np.isnan(stamps))
    piece = np.searchsorted(_restarts(packets), shown[known], side="right")
    stamps[known] = stamps[known][np.lexsort((stamps[known], piece))]
    return stamps


def _check_length(path: str, packets: np.ndarray, tick: float, declared: float) -> None:
    stamped = packets[~np.isnan(packets["pts"])]
    if not len(stamped):
        return
    end = (stamped["pts"] + stamped["duration"]).max()
    found = (end - min(stamped["pts"].min(), 0)) * tick
    if declared - found > 2.5 * found / len(stamped):
        raise AuditError(
            f"{path} is cut short: it declares {declared:.2f} s and holds {found:.2f} s. "
            "Copy it again from the camera."
        )


def _declared_seconds(stream: VideoStream, kind: str) -> float:
    """The length in the file's header, or 0 where it gives none."""
    if kind == "matroska":
        hours, minutes, seconds = stream.metadata.get("DURATION", "0:0:0").split(":")
        return 3600 * int(hours) + 60 * int(minutes) + float(seconds)
    ticks = stream.frames if kind == "avi" else stream.duration
    return (ticks or 0) * float(stream.time_base or 0)
