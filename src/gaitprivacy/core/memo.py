"""Lets the parts of one job share what they compute, such as several models that read one walk."""

import hashlib
import pickle
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps

MOST_BYTES = 200_000_000


class _Memory:
    """Results are kept pickled, so that no caller can change what another one gets."""

    def __init__(self) -> None:
        self.results, self.size = OrderedDict[tuple[object, bytes], bytes](), 0

    def call[Result](self, function: Callable[..., Result], arguments: tuple) -> Result:
        key = function, hashlib.sha256(pickle.dumps(arguments)).digest()
        if key in self.results:
            self.results.move_to_end(key)
            return pickle.loads(self.results[key])
        self.results[key] = pickle.dumps(result := function(*arguments))
        self.size += len(self.results[key])
        while self.size > MOST_BYTES:
            self.size -= len(self.results.popitem(last=False)[1])
        return result


_memory = ContextVar[_Memory | None]("memory", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """The files that `remembered` functions read must not change meanwhile."""
    token = _memory.set(_Memory())
    try:
        yield
    finally:
        _memory.reset(token)


def remembered[*Arguments, Result](
    function: Callable[[*Arguments], Result],
) -> Callable[[*Arguments], Result]:
    """While `remembering`, it is not called again with arguments of the same content."""

    @wraps(function)
    def call(*arguments: *Arguments) -> Result:
        memory = _memory.get()
        return memory.call(function, arguments) if memory else function(*arguments)

    return call
