"""Progress on long work: a bar on a terminal, and a line now and then in the job's log."""

import logging
import time
from collections.abc import Collection, Iterator

from tqdm import tqdm

LOG_EVERY_SECONDS = 30

log = logging.getLogger(__name__)


def progress[T](items: Collection[T], title: str, unit: str) -> Iterator[T]:
    started = logged = time.monotonic()
    bar = tqdm(items, desc=title, unit=unit, leave=False, disable=None, dynamic_ncols=True)
    for done, item in enumerate(bar, 1):
        yield item
        now = time.monotonic()
        if now - logged > LOG_EVERY_SECONDS or done == len(items):
            log.info("%s: %d of %d %ss in %.1f s", title, done, len(items), unit, now - started)
            logged = now
