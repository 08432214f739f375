"""Writes the report as one HTML file that opens offline, each of its figures as PNG, PDF and CSV,
and its summary."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from gaitprivacy.core import layout
from gaitprivacy.core.files import atomic
from gaitprivacy.stages.report import sections, trade_offs
from gaitprivacy.stages.report.colours import method_colours
from gaitprivacy.stages.report.plotting import save_unmeasured, set_style
from gaitprivacy.stages.report.provenance import provenance
from gaitprivacy.stages.report.summary.findings import Findings
from gaitprivacy.stages.report.summary.fitting import fitted_summary

if TYPE_CHECKING:
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import ReportTask


def run(task: ReportTask, hardware: Hardware) -> None:
    set_style(_names(task))
    with task.output.write() as path:
        Path(layout.FIGURES).mkdir(exist_ok=True)
        path.write_text(_page(task), "utf-8")
        for name in task.figures:
            if not Path(layout.figure(name)[0]).exists():
                save_unmeasured(name)
        write_summary(task)


def write_summary(task: ReportTask) -> None:
    summary, size, pdf = fitted_summary(Findings(task.study, task.sweeps, task.repeats), task.clips)
    page = _template("summary.html").render(summary=summary, size=size)
    with atomic(layout.SUMMARY_HTML) as html_path, atomic(layout.SUMMARY_PDF) as pdf_path:
        html_path.write_text(page, "utf-8")
        pdf_path.write_bytes(pdf)


def _names(task: ReportTask) -> set[str]:
    """The user's words that figures may show."""
    ids = (name for clip in task.clips for name in (clip.subject, clip.scene, clip.view))
    return {*task.study.anonymizers, *task.study.recognizers, *ids}


def _template(name: str) -> jinja2.Template:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("pages")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.filters |= {"percent": _percent, "number": _number}
    pages.tests["measured"] = lambda value: not math.isnan(value)
    return pages.get_template(name)


def _page(task: ReportTask) -> str:
    colours = method_colours(list(task.study.anonymizers), task.sweeps, task.repeats)
    return _template("report.html").render(
        study=task.study,
        clips=len(task.clips),
        people=len({clip.subject for clip in task.clips}),
        tests=list(sections.tests(task.study, colours)),
        **sections.first_screen(colours),
        **sections.training(colours),
        **sections.videos(task.study),
        **trade_offs.utility(colours),
        **provenance(task.study, task.sample_poses),
    )


def _percent(share: float, decimals: int = 1) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.{decimals}f}\N{NO-BREAK SPACE}%"


def _number(value: float, decimals: int = 0) -> str:
    return "–" if math.isnan(value) else f"{value:,.{decimals}f}"
