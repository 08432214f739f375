"""What the summary is made of, whichever form shows it.

Text is `Markup` with no tag but `<b>`, which a browser and ReportLab read alike.
"""

from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup


@dataclass(frozen=True)
class Text:
    text: Markup
    kind: Literal["plain", "point", "notice"] = "plain"


@dataclass(frozen=True)
class Bar:
    """Shares from 0 to 1: a bar to `value`, a line from `low` to `high`, a mark at `chance`."""

    value: float
    low: float
    high: float
    chance: float
    colour: str


@dataclass(frozen=True)
class Table:
    columns: dict[str, int]  # each heading, with its width in per cent
    rows: list[list[Markup | Bar]]
    kind: Literal["table"] = "table"


Block = Text | Table


@dataclass(frozen=True)
class Summary:
    title: str
    subtitle: str
    sections: dict[str, list[Block]]  # by heading
