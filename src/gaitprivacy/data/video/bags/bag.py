"""One image topic of a bag, over all of its files: its frames, their times, and its lens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.keys import recording_key
from gaitprivacy.core.source import BAG_METADATA, Camera, Source, bag_files
from gaitprivacy.data.video.bags.lens import INFO, calibration, info_topic, lens
from gaitprivacy.data.video.bags.part import Part
from gaitprivacy.data.video.bags.pictures import KINDS, is_lossy, picture_of
from gaitprivacy.data.video.clock import LONGEST_PAUSE, steady

SECOND = 10**9  # ROS counts nanoseconds
LONGEST_BREAK = 3600 * SECOND  # Beyond it, the recorder's own clock was set.


def open_bag(source: Source) -> "Bag":
    return _open_bag(source.path, source.topic, bool(source.original), recording_key(source.path))


class Bag:
    def __init__(self, path: str, topic: str, is_copy: bool) -> None:
        self.path = path
        listed = _listed_files(path)
        self._parts = [Part(file) for file in listed or bag_files(path)]
        self._images = self._topics(KINDS)
        self.topic = self._choose(topic, is_copy)
        # For each file, [frames, 2]: when a message was recorded, and its header's stamp.
        self._stamps = {part: self._read_stamps(part) for part in self._having(self.topic)}
        if not listed:
            self._require_one_recording()
        self.times = frame_times(*np.concatenate(list(self._stamps.values())).T)
        if np.isnan(self.times).any():
            raise AuditError(f"{path}: all frames of {self.topic} have one time. Record it again.")

    def pictures(self, frames: Sequence[int]) -> Iterator[np.ndarray]:
        """Grey or BGR, of any depth, for frame numbers that rise."""
        for frame, message in zip(frames, self._messages(frames), strict=True):
            try:
                yield picture_of(message)
            except ValueError as error:
                raise AuditError(
                    f"{self.path}: frame {frame} of {self.topic} {error}. Choose another topic "
                    "or other frames, or convert it to video."
                ) from error

    @cached_property
    def is_lossy(self) -> bool:
        return is_lossy(next(self._messages([0])))

    @cached_property
    def camera(self) -> Camera | None:
        """From the first message of its camera_info."""
        if not (topic := info_topic(self.topic, self._topics([INFO]), len(self._images) == 1)):
            return None
        part = self._having(topic)[0]
        try:
            return lens(
                **part.remembered(topic, lambda: calibration(next(part.messages(topic))[1]))
            )
        except ValueError as error:
            raise AuditError(
                f"{self.path}: {topic} {error}. Give `camera` in the study, which replaces it."
            ) from error

    def _topics(self, kinds: Sequence[str]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for part in self._parts:
            counts.update({name: count for name, kind, count in part.topics if kind in kinds})
        return counts

    def _having(self, topic: str) -> list[Part]:
        return [part for part in self._parts if part.count(topic)]

    def _choose(self, wanted: str, is_copy: bool) -> str:
        """A copy of a bag may have its one topic under another name."""
        if named := [name for name in self._images if name.strip("/") == wanted.strip("/")]:
            return named[0]
        if len(self._images) == 1 and (is_copy or not wanted):
            return next(iter(self._images))
        if not self._images:
            kinds = sorted({kind for part in self._parts for _, kind, _ in part.topics})
            raise AuditError(
                f"{self.path} holds no {' or '.join(KINDS)}, but {', '.join(kinds) or 'nothing'}. "
                "Convert its pictures to video."
            )
        problem = f"has no image topic {wanted}" if wanted else "has several image topics"
        listing = (f"  {name} ({count:,} frames)\n" for name, count in sorted(self._images.items()))
        raise AuditError(
            f"{self.path} {problem}. It has:\n{''.join(listing)}Choose one with --topic, with "
            "`topic` in the study, or in a column `topic` of the sheet."
        )

    def _read_stamps(self, part: Part) -> np.ndarray:
        stamps = part.remembered(self.topic, partial(_stamps, part, self.topic))
        if len(stamps) != (count := part.count(self.topic)):
            raise part.unreadable(f"it declares {count:,} frames, and gives {len(stamps):,}")
        return np.array(stamps, np.int64)

    def _require_one_recording(self) -> None:
        for (one, before), (other, after) in pairwise(self._stamps.items()):
            if not -SECOND <= after[0, 0] - before[-1, 0] <= LONGEST_PAUSE * SECOND:
                raise AuditError(
                    f"{other.path} does not go on where {one.path} ends, so {self.path} is not "
                    "one recording. Name each bag by itself."
                )

    def _messages(self, frames: Sequence[int]) -> Iterator[Any]:
        numbers, offset = np.asarray(frames), 0
        for part, stamps in self._stamps.items():
            own = numbers[(offset <= numbers) & (numbers < offset + len(stamps))] - offset
            offset += len(stamps)
            if not len(own):
                continue
            start = int(stamps[own[0], 0])
            position = int(np.searchsorted(stamps[:, 0], start))  # several may have that time
            messages = part.messages(self.topic, start)
            for frame in own.tolist():
                time, message = next(islice(messages, frame - position, None), (None, None))
                if time != stamps[frame, 0] or _stamp(message) != stamps[frame, 1]:
                    raise part.unreadable("it has changed since it was opened")
                position = frame + 1
                yield message


@lru_cache(maxsize=16)  # several clips are often cut from one bag
def _open_bag(path: str, topic: str, is_copy: bool, key: str) -> Bag:
    return Bag(path, topic, is_copy)


def frame_times(recorded: np.ndarray, stamps: np.ndarray) -> np.ndarray:
    """[frames] rising seconds from 0, from when each was recorded and its header's stamp, in ns.

    Headers tell when a picture was taken, while messages arrive late and in bursts. A stamp of 0 is
    none. A pause counts only if the recorder saw one as long; otherwise a clock was set.
    """
    if len(stamps) == 1:
        return np.zeros(1)
    known = stamps[stamps != 0]
    if np.count_nonzero(np.diff(known) > 0) < (len(stamps) - 1) / 2:
        ticks = (recorded - recorded[0]).astype(float)
    else:
        ticks = np.where(stamps == 0, np.nan, stamps - known[0])
    waits = np.diff(recorded)
    return steady(ticks, np.nan, waits[waits <= LONGEST_BREAK].max(initial=0) + SECOND) / SECOND


def _stamps(part: Part, topic: str) -> list[tuple[int, int]]:
    return [(time, _stamp(message)) for time, message in part.messages(topic)]


def _stamp(message: Any) -> int:
    return message.header.stamp.sec * SECOND + message.header.stamp.nanosec


def _listed_files(path: str) -> list[str]:
    """Those that a ROS 2 folder's metadata names. A recorder that was killed has written none."""
    try:
        facts = yaml.safe_load(Path(path, BAG_METADATA).read_bytes())
        names = facts["rosbag2_bagfile_information"]["relative_file_paths"]
        files = [Path(path, Path(name).name) for name in names]
    except (FileNotFoundError, NotADirectoryError, yaml.YAMLError, LookupError, TypeError):
        return []
    if missing := [file.name for file in files if not file.exists()]:
        raise AuditError(f"{path} lacks {', '.join(missing)}. Copy the whole bag.")
    return list(map(str, files))
