"""Sets the summary on A4 pages."""

import io
from collections.abc import Iterator
from typing import Any

from markupsafe import escape
from reportlab import platypus
from reportlab.graphics.shapes import Drawing, Line, Rect
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm

from gaitprivacy.stages.report.summary.blocks import Bar, Summary, Table
from gaitprivacy.stages.report.summary.lettering import BOLD, REGULAR, lettered, register_fonts

MARGIN = 14 * mm
WIDTH = A4[0] - 2 * MARGIN - 12  # a frame has 6 points of padding
PADDING = 3  # points, on either side of a cell
INK, QUIET, RULE, TRACK, NOTICE = map(
    HexColor, ("#1c2530", "#566270", "#ccd3da", "#e9edf0", "#fff4d6")
)


def typeset(summary: Summary, size: float) -> tuple[bytes, int]:
    """`size` is the text's, in points. Returns the file, and its number of pages."""
    register_fonts()
    file = io.BytesIO()
    margins: dict[str, Any] = {
        f"{side}Margin": MARGIN for side in ("left", "right", "top", "bottom")
    }
    document = platypus.SimpleDocTemplate(
        file, pagesize=A4, title=summary.title, author="gaitprivacy", lang="en", **margins
    )
    document.build(list(_flowables(summary, _styles(size))))
    return file.getvalue(), document.page


def _styles(size: float) -> dict[str, ParagraphStyle]:
    def style(scale: float = 1, **more: Any) -> ParagraphStyle:
        usual: dict[str, Any] = {"fontName": REGULAR, "textColor": INK, "spaceAfter": 0.3 * size}
        return ParagraphStyle("", fontSize=scale * size, leading=1.3 * scale * size, **usual | more)

    bullet: dict[str, Any] = {"bulletText": "•", "bulletFontName": REGULAR, "bulletFontSize": size}
    return {
        "title": style(1.7, fontName=BOLD),
        "subtitle": style(0.9, textColor=QUIET),
        "heading": style(1.2, fontName=BOLD, spaceBefore=size, keepWithNext=True),
        "plain": style(),
        "point": style(leftIndent=1.2 * size, **bullet),
        "notice": style(backColor=NOTICE, borderPadding=2, spaceBefore=5, spaceAfter=6),
        "cell": style(0.9),
        "column": style(0.8, textColor=QUIET),
    }


def _flowables(summary: Summary, styles: dict[str, ParagraphStyle]) -> Iterator[platypus.Flowable]:
    yield _paragraph(summary.title, styles["title"])
    yield _paragraph(summary.subtitle, styles["subtitle"])
    for heading, blocks in summary.sections.items():
        yield _paragraph(heading, styles["heading"])
        for block in blocks:
            if isinstance(block, Table):
                yield _table(block, styles)
            else:
                yield _paragraph(block.text, styles[block.kind])


def _paragraph(text: str, style: ParagraphStyle, width: float = WIDTH) -> platypus.Paragraph:
    room = width - style.leftIndent - 2 * PADDING
    return platypus.Paragraph(lettered(str(escape(text)), style.fontSize, room), style)


def _table(table: Table, styles: dict[str, ParagraphStyle]) -> platypus.Table:
    widths = [WIDTH * share / 100 for share in table.columns.values()]
    rows = [
        [
            _bar(cell, width - 2 * PADDING, styles["cell"].fontSize)
            if isinstance(cell, Bar)
            else _paragraph(cell, styles["cell"], width)
            for cell, width in zip(row, widths, strict=True)
        ]
        for row in table.rows
    ]
    head = [_paragraph(heading, styles["column"]) for heading in table.columns]
    everywhere = (0, 0), (-1, -1)
    paddings = {"LEFT": PADDING, "RIGHT": PADDING, "TOP": 1.5, "BOTTOM": 2}
    style: list[Any] = [
        (f"{side}PADDING", *everywhere, points) for side, points in paddings.items()
    ]
    style += [("VALIGN", *everywhere, "MIDDLE"), ("LINEBELOW", *everywhere, 0.4, RULE)]
    return platypus.Table([head, *rows], widths, style=style, repeatRows=1, spaceAfter=3)


def _bar(bar: Bar, width: float, height: float) -> Drawing:
    drawing = Drawing(width, height)
    for share, colour in ((1, TRACK), (bar.value, HexColor(bar.colour))):
        drawing.add(Rect(0, 0, share * width, height, fillColor=colour, strokeColor=None))
    drawing.add(Line(bar.low * width, height / 2, bar.high * width, height / 2, strokeWidth=0.6))
    drawing.add(Line(bar.chance * width, -1.5, bar.chance * width, height + 1.5, strokeWidth=1.2))
    return drawing
