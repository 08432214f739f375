"""Finds the fullest summary, in the largest type, that fits on two pages."""

from datetime import date
from typing import NamedTuple

from gaitprivacy.core.clips import Clip
from gaitprivacy.stages.report.summary.blocks import Summary
from gaitprivacy.stages.report.summary.content import Content
from gaitprivacy.stages.report.summary.findings import Findings
from gaitprivacy.stages.report.summary.pdf import typeset

PAGES = 2
SIZES = 10, 9, 8, 7.5, 7  # points


class Fitted(NamedTuple):
    summary: Summary
    size: float
    pdf: bytes


def fitted_summary(found: Findings, clips: list[Clip]) -> Fitted:
    for lines in found.arrangements():
        summary = Content(found, lines, clips).summary(date.today())
        if typeset(summary, SIZES[-1])[1] > PAGES:
            continue
        for size in SIZES:
            pdf, pages = typeset(summary, size)
            if pages <= PAGES:
                return Fitted(summary, size, pdf)
    raise AssertionError("The shortest summary has three lines, and all its texts are bounded.")
