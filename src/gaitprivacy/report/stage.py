"""Writes one HTML file that opens offline, and its figures as PNG files."""

from __future__ import annotations

import base64
import math
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd
import seaborn as sns
import yaml
from matplotlib.figure import Figure

from gaitprivacy import layout
from gaitprivacy.clips import ORIGINAL
from gaitprivacy.formats.poses import read_poses
from gaitprivacy.report import summary
from gaitprivacy.report.accuracy_figures import accuracy_figure, difference_figure, loss_figure
from gaitprivacy.report.data import cells_of, read_table
from gaitprivacy.report.skeleton_figure import displacement_figure
from gaitprivacy.version import VERSION

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.study.model import Study
    from gaitprivacy.tasks import ReportTask


def run(task: ReportTask, hardware: Hardware) -> None:
    # A scene named $1$ is text, not a formula.
    sns.set_theme(
        style="whitegrid", palette="colorblind", font_scale=0.85, rc={"text.parse_math": False}
    )
    shutil.rmtree(layout.FIGURES, ignore_errors=True)
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    pages.filters |= {"percent": _percent, "number": _number}
    page = pages.get_template("report.html.jinja").render(_contents(task))
    with task.output.write() as path:
        path.write_text(page, "utf-8")


def _contents(task: ReportTask) -> dict[str, Any]:
    study = task.study
    displacement, coverage = read_table("displacement"), read_table("coverage")
    # Splits, recordings and checkpoints name people and folders; the rest is safe to hand on.
    settings = study.model_dump(mode="json", exclude={"about", "recordings", "splits"})
    for block in (
        settings["pose"],
        settings["segmentation"],
        *settings["anonymizers"].values(),
        *settings["recognizers"].values(),
    ):
        block |= {
            key: Path(block[key]).name
            for key in ("weights", "path", "checkpoint")
            if block.get(key)
        }
    return {
        "study": study,
        "clips": len(task.clips),
        "people": len({clip.subject for clip in task.clips}),
        "tests": list(_tests(study, read_table("accuracy"))),
        "losses": [
            {
                "title": f"{recognizer}, {split}",
                "image": _image(loss_figure(rows), f"loss/{split}/{recognizer}"),
            }
            for (split, recognizer), rows in read_table("loss").groupby(
                ["split", "recognizer"], sort=False
            )
        ],
        "models": read_table("models").to_dict("records"),
        "skeletons": study.anonymizers
        and _image(displacement_figure(displacement), "displacement"),
        "displacement": displacement.to_dict("records"),
        "coverage": summary.coverage_totals(coverage).to_dict("records"),
        "notes": summary.coverage_notes(coverage).to_dict("records"),
        "extractor": read_poses(layout.poses(ORIGINAL, task.clips[0])).extractor,
        "versions": {"gaitprivacy": VERSION}
        | {name: version(name) for name in ("torch", "av", "numpy")},
        "settings": yaml.safe_dump(
            settings, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
    }


def _tests(study: Study, accuracy: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for (split, test), rows in accuracy.groupby(summary.TEST, sort=False):
        attacks = summary.final_accuracy(rows)
        figures = []
        for recognizer, measured in rows.dropna(subset="rank1").groupby("recognizer", sort=False):
            for anonymizer in study.anonymizers or [ORIGINAL]:
                trimmed = study.pairing == "common-run" and anonymizer != ORIGINAL
                cells = cells_of(measured, anonymizer, trimmed)
                if not cells.empty:
                    name = f"{split}/{test}/{recognizer}/{anonymizer}"
                    figures.append(
                        {
                            "title": f"{recognizer} against {anonymizer}",
                            "accuracy": _image(accuracy_figure(cells), f"accuracy/{name}"),
                            "difference": _image(difference_figure(cells), f"difference/{name}"),
                        }
                    )
        yield {
            "title": f"{split}, {test}",
            "strongest": summary.strongest_attacks(attacks),
            "attacks": attacks.to_dict("records"),
            "figures": figures,
        }


def _image(figure: Figure | None, name: str) -> str:
    """Saves the figure, and returns it as an address that holds the picture itself."""
    if figure is None:
        return ""
    path = Path(layout.FIGURES, f"{name}.png")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)
    return f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}"


def _percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.1f}\N{NO-BREAK SPACE}%"


def _number(value: float, decimals: int = 0) -> str:
    return "–" if math.isnan(value) else f"{value:,.{decimals}f}"
