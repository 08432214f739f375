"""Hands recognizers their walks. Silhouettes are large, so they are read one walk at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

from gaitprivacy.core.clips import Clip
from gaitprivacy.core.domains import Frames
from gaitprivacy.data.rates import at_rate
from gaitprivacy.data.releases import loader
from gaitprivacy.study.settings.recognizers import Recognizer


class Stored(Sequence[Any]):
    """Walks that are read again whenever they are asked for."""

    def __init__(self, readers: list[Callable[[], Any]]) -> None:
        self._readers = readers

    def __len__(self) -> int:
        return len(self._readers)

    def __getitem__(self, index: Any) -> Any:
        return self._readers[index]()

    def __iter__(self) -> Iterator[Any]:
        return (read() for read in self._readers)


class Reader:
    """One recognizer's walks."""

    def __init__(self, recognizer: Recognizer) -> None:
        self._load, self._is_listed = loader(recognizer), recognizer.is_foreign
        self._is_listed |= recognizer.sees != "silhouettes" or recognizer.as_released
        self._last = lru_cache(1)(self._read)  # the pieces of a long walk follow one another

    def found(
        self, clips: list[Clip], frames: Frames, fps: float | None = None
    ) -> Iterator[tuple[Clip, Any]]:
        """The clips that have a walk, each with it."""
        walks = ((clip, self._last(clip, frames, fps)) for clip in clips)
        return ((clip, walk) for clip, walk in walks if walk is not None)

    def later(self, clip: Clip, frames: Frames, fps: float | None) -> Callable[[], Any]:
        return partial(self._last, clip, frames, fps)

    def offered(self, readers: list[Callable[[], Any]]) -> Sequence[Any]:
        """Plug-ins are promised a list."""
        return [read() for read in readers] if self._is_listed else Stored(readers)

    def _read(self, clip: Clip, frames: Frames, fps: float | None) -> Any:
        walk = self._load([clip], frames).get(clip)
        return walk if walk is None or not fps else at_rate(walk, fps)
