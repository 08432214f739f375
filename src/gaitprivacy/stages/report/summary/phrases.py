"""Numbers and lists as the summary writes them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from gaitprivacy.stages.report.summary.findings import Line

NOT_MEASURED = "not measured"


def per_cent(share: float) -> str:
    """Rounding makes neither "none" of a few nor "all" of nearly all."""
    if math.isnan(share):
        return NOT_MEASURED
    number = "<1" if 0 < share < 0.01 else ">99" if 0.99 < share < 1 else f"{100 * share:.0f}"
    return f"{number}\N{NO-BREAK SPACE}%"


def with_range(share: float, low: float, high: float) -> Markup:
    if math.isnan(share):
        return Markup(NOT_MEASURED)
    ends = (round(100 * end, 6) for end in (low, high))
    return Markup("<b>{}</b> ({}–{})").format(
        per_cent(share), math.floor(next(ends)), math.ceil(next(ends))
    )


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def listed(items: Sequence[str], most: int = 100) -> Markup:
    """As in "a, b and c"."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return Markup(" and ").join(filter(None, (Markup(", ").join(items[:-1]), items[-1])))


def bold(text: str) -> Markup:
    return Markup("<b>{}</b>").format(text)


def names(lines: Iterable[Line]) -> Markup:
    return listed([bold(line.label) for line in lines])


def shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 1]}…"


def grouped[Said](pairs: Iterable[tuple[Line, Said]]) -> dict[Said, list[Line]]:
    """So that what holds for several is said once."""
    groups: dict[Said, list[Line]] = defaultdict(list)
    for line, said in pairs:
        if line not in groups[said]:
            groups[said].append(line)
    return groups
