"""One file of a bag: its topics, its messages, and what is remembered of them between jobs."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from typing import Any

from compression import zstd
from filelock import FileLock
from rosbags import rosbag1, rosbag2
from rosbags.rosbag2.storage_mcap import McapReader, Schema
from rosbags.typesys import Stores, get_typestore

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.keys import digest, recording_key
from gaitprivacy.core.workspace import user_cache

ZSTD = b"\x28\xb5\x2f\xfd"  # how a compressed message starts; any other starts with a zero
type Reader = rosbag1.Reader | rosbag2.Reader

# The last reader that was used, by its file's key and by process. The next clip is most often in
# the same file, and opening one reads its whole index, or unpacks it.
_idle: dict[tuple[str, int], Reader] = {}
_swapping = RLock()
_types = cache(get_typestore)


class _Undescribed(dict[int, Schema]):
    """ROS 2 writes "unknown" as the language of a type whose definition it did not find. For one
    such topic the library would refuse the whole file, though no definition is needed here."""

    def __setitem__(self, key: int, schema: Schema) -> None:
        super().__setitem__(key, schema._replace(encoding=""))


class Part:
    def __init__(self, path: str) -> None:
        self.path = path
        self._key = recording_key(str(Path(path).resolve()))
        self._is_ros1 = path.lower().endswith(".bag")
        log = Path(f"{path}-wal")
        if log.exists() and log.stat().st_size:  # its messages would be passed over in silence
            raise AuditError(
                f"{path} was not closed, and some of its messages are still in {log.name}. Stop "
                "the recorder, or run `sqlite3 FILE 'pragma wal_checkpoint(truncate)'` on it."
            )
        self.topics: list[tuple[str, str, int]] = self.remembered(
            "list of topics", self._list_topics
        )

    def _list_topics(self) -> list[tuple[str, str, int]]:
        """The name, the type and the number of messages of each that has any."""
        counts: Counter[tuple[str, str]] = Counter()
        with self._opened() as reader:
            for connection in reader.connections:
                counts[connection.topic, connection.msgtype] += connection.msgcount
        return [(*topic, count) for topic, count in counts.items() if count]

    def count(self, topic: str) -> int:
        return sum(count for name, _, count in self.topics if name == topic)

    def remembered[Value](self, name: str, find: Callable[[], Value]) -> Value:
        """For what takes a pass over the file, and is about nobody. It is kept as JSON."""
        path = user_cache() / "bags" / f"{digest(self._key, name)}.json"
        path.parent.mkdir(0o700, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            try:
                return json.loads(path.read_bytes())
            except (FileNotFoundError, ValueError):
                pass
            value = find()
            with atomic(path) as temporary:
                temporary.write_text(json.dumps(value))
            return value

    def messages(self, topic: str, start: int | None = None) -> Iterator[tuple[int, Any]]:
        """Those that were recorded at `start` or later, each with that time in nanoseconds."""
        # These types are the same in all distributions, and Humble's db3 does not describe them.
        types = _types(Stores.ROS1_NOETIC if self._is_ros1 else Stores.ROS2_HUMBLE)
        unpack = types.deserialize_ros1 if self._is_ros1 else types.deserialize_cdr
        with self._opened() as reader:
            connections = [own for own in reader.connections if own.topic == topic]
            for connection, time, data in reader.messages(connections, start):
                if not self._is_ros1 and data.startswith(ZSTD):
                    data = zstd.decompress(data)
                yield time, unpack(memoryview(data), connection.msgtype)

    def unreadable(self, cause: object) -> AuditError:
        repair = "`rosbag reindex`" if self._is_ros1 else "`mcap recover` or `sqlite3 .recover`"
        return AuditError(
            f"{self.path} cannot be read as a ROS bag: {str(cause).rstrip('.')}. Copy it again. "
            f"If its recording was cut off, {repair} may repair it."
        )

    @contextmanager
    def _opened(self) -> Iterator[Reader]:
        """A reader that nothing else is using."""
        key = self._key, os.getpid()
        with _swapping:
            reader = _idle.pop(key, None)
        try:
            reader = reader or self._open()
            yield reader
        except Exception as error:  # a damaged file can fail in many ways
            if isinstance(error, OSError) and error.errno:
                raise
            raise self.unreadable(str(error) or "it is damaged") from error
        finally:
            if reader:
                with _swapping:
                    while _idle:
                        _idle.popitem()[1].close()
                    _idle[key] = reader

    def _open(self) -> Reader:
        """Under a plain name, since SQLite takes a path for an address, which ends at # or ?.

        The library's reader of folders would unpack all of a bag's files at once. This unpacks one,
        and deletes it while it is open, so that no kill leaves it behind.
        """
        name = self.path.lower().removesuffix(".zstd")
        with Path(self.path).open("rb") as stored, TemporaryDirectory() as folder:
            plain = Path(folder, f"part.{name.rpartition('.')[2]}")
            if name == self.path.lower():
                plain.symlink_to(Path(self.path).absolute())
            else:
                with zstd.open(stored) as packed, plain.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            reader = rosbag1.Reader(plain) if self._is_ros1 else rosbag2.Reader(plain)
            if isinstance(storage := getattr(reader, "storage", None), McapReader):
                storage.schemas = _Undescribed()
            try:
                reader.open()
            except (rosbag1.ReaderError, rosbag2.ReaderError) as error:
                raise ValueError(str(error).replace(str(plain), Path(self.path).name)) from error
        return reader
