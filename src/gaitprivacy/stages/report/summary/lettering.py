"""Sets a user's names and titles in the PDF, whatever their script.

DejaVu Sans has Latin, Greek and Cyrillic. Chinese, Japanese and Korean take the standard fonts
that PDF readers bring along. ReportLab can neither join letters nor write from right to left, so
Matplotlib draws all other words as small pictures.
"""

import base64
import io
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
MAX_DRAWN = 48  # characters; a picture cannot break between lines, so a longer one shrinks


@cache
def register_fonts() -> None:
    for name, weight in ((REGULAR, "normal"), (BOLD, "bold")):
        pdfmetrics.registerFont(TTFont(name, findfont(FontProperties([FAMILY], weight=weight))))
    pdfmetrics.registerFontFamily(REGULAR, REGULAR, BOLD)
    for name in ASIAN_FONTS.values():
        pdfmetrics.registerFont(UnicodeCIDFont(name))


def lettered(markup: str, size: float) -> str:
    """Tags and entities are ASCII, and so pass unchanged."""
    ways = list(map(_way, markup))
    for place in range(1, len(ways) - 1):  # or words would stand from left to right
        if markup[place] == " " and ways[place - 1] == ways[place + 1] == PICTURE:
            ways[place] = PICTURE
    parts = []
    for way, run in groupby(zip(ways, markup, strict=True), lambda pair: pair[0]):
        text = "".join(character for _, character in run)
        if way == PICTURE:
            parts.append(_picture(text, size))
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
    return next(asian, PICTURE if family else UNKNOWN)


@cache
def _picture(text: str, size: float) -> str:
    families = list(dict.fromkeys(filter(None, map(family_with, text))))
    figure, file, dpi = Figure(), io.BytesIO(), 600
    fitted = size * min(1, MAX_DRAWN / len(text))
    figure.text(0, 0, text, size=fitted, family=families, parse_math=False)
    figure.savefig(file, format="png", dpi=dpi, bbox_inches="tight", pad_inches=0, transparent=True)
    width, height = (72 * pixels / dpi for pixels in ImageReader(file).getSize())
    source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return f'<img src="{source}" width="{width}" height="{height}" valign="{-size / 4}"/>'
