"""Sets a user's names and titles in the PDF, whatever their script.

DejaVu Sans has Latin, Greek and Cyrillic. ReportLab can neither join letters, write from right to
left nor embed most system fonts, so Matplotlib draws other words as small pictures. Where this
machine has no font for Chinese, Japanese or Korean, the PDF asks its reader for one.
"""

import base64
import io
import re
import textwrap
import unicodedata
from functools import cache
from itertools import groupby

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

from gaitprivacy.stages.report.fonts import FAMILY, family_with

REGULAR, BOLD = "DejaVuSans", "DejaVuSans-Bold"
# By an encoding that has the same characters.
ASIAN_FONTS = {"gbk": "STSong-Light", "shift_jis": "HeiseiKakuGo-W5", "cp949": "HYGothic-Medium"}
PICTURE, UNKNOWN = "picture", "unknown"
MIN_DRAWN = 12  # characters before a phrase is broken between lines


@cache
def register_fonts() -> None:
    for name, weight in ((REGULAR, "normal"), (BOLD, "bold")):
        pdfmetrics.registerFont(
            TTFont(name, findfont(FontProperties(family=FAMILY, weight=weight)))
        )
    pdfmetrics.registerFontFamily(REGULAR, REGULAR, BOLD)
    for name in ASIAN_FONTS.values():
        pdfmetrics.registerFont(UnicodeCIDFont(name))


def lettered(markup: str, size: float, room: float) -> str:
    """`room` is a line's width in points. Tags and entities are ASCII, and so pass unchanged."""
    ways = list(map(_way, markup))
    # One picture takes a whole phrase, or its words would stand from left to right.
    for gap in re.finditer(r"(?<=[^\0-\x7f])[ _.,0-9-]+(?=[^\0-\x7f])", markup):
        if ways[gap.start() - 1] == ways[gap.end()] == PICTURE:
            ways[gap.start() : gap.end()] = [PICTURE] * len(gap[0])
    parts = []
    for way, run in groupby(zip(ways, markup, strict=True), lambda pair: pair[0]):
        text = "".join(character for _, character in run)
        if way == PICTURE:
            lines = textwrap.wrap(text, max(int(room / size), MIN_DRAWN))
            parts.append(" ".join(_picture(line, size, room) for line in lines))
        elif way == UNKNOWN:  # empty boxes would make different names look alike
            parts.append("".join(f"[{ord(character):04X}]" for character in text))
        else:
            parts.append(text if way == REGULAR else f'<font name="{way}">{text}</font>')
    return "".join(parts)


@cache
def _way(character: str) -> str:
    family = family_with(character)
    if family == FAMILY and unicodedata.bidirectional(character) not in ("R", "AL"):
        return REGULAR
    asian = (font for code, font in ASIAN_FONTS.items() if character.encode(code, "ignore"))
    return PICTURE if family else next(asian, UNKNOWN)


def _picture(text: str, size: float, room: float) -> str:
    """It cannot break between lines, so one that is too wide shrinks."""
    source, width, height = _drawn(text)
    scale = min(size, room / width)
    sides = f'width="{scale * width}" height="{scale * height}"'
    return f'<img src="{source}" {sides} valign="{-scale / 4}"/>'


@cache
def _drawn(text: str) -> tuple[str, float, float]:
    """Its address, and its width and height in type of one point."""
    families = list(dict.fromkeys(filter(None, map(family_with, text))))
    figure, file, size, dpi = Figure(), io.BytesIO(), 10, 600
    figure.text(0, 0, text, size=size, family=families, parse_math=False)
    figure.savefig(file, format="png", dpi=dpi, bbox_inches="tight", pad_inches=0, transparent=True)
    width, height = (72 * pixels / dpi / size for pixels in ImageReader(file).getSize())
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}", width, height
