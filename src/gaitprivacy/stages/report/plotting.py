"""What the report's figures share: their style, their layout, and how they are saved."""

import base64
import math
from pathlib import Path

import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from gaitprivacy.core import layout
from gaitprivacy.core.tables import write_table
from gaitprivacy.stages.report.fonts import FAMILY, family_with

PAGE_WIDTH = 10.4  # inches
DPI = 130


def set_style(names: set[str]) -> None:
    """Takes in the fonts that `names` need."""
    families = sorted({family_with(character) for character in set("".join(names))} - {"", FAMILY})
    # A scene named $1$ is text, not a formula.
    rc = {"text.parse_math": False, "pdf.fonttype": 42, "font.family": [FAMILY, *families]}
    sns.set_theme(style="whitegrid", palette="colorblind", font_scale=0.85, rc=rc)


def make_panels(count: int, height: float = 2.7, sharey: bool = True) -> tuple[Figure, list[Axes]]:
    columns = count if count <= 4 else 3
    lines = math.ceil(count / columns)
    figure = Figure((PAGE_WIDTH if count > 1 else 7, height * lines + 0.6), layout="constrained")
    panels = list(figure.subplots(lines, columns, sharey=sharey, squeeze=False).flat)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def with_one_legend(figure: Figure, panels: list[Axes], columns: int = 4) -> Figure:
    entries: dict[str, Artist] = {}
    for panel in panels:
        handles, labels = panel.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if legend := panel.get_legend():
            legend.remove()
    if entries:
        figure.legend(
            entries.values(),
            entries,
            loc="outside lower center",
            ncols=columns,
            frameon=False,
            handlelength=3,
        )
    return figure


def save(figure: Figure, data: pd.DataFrame, name: str) -> str:
    """Saves a figure as PNG and PDF, and its numbers as CSV. Returns the picture as an address."""
    png, pdf, csv = map(Path, layout.figure(name))
    png.parent.mkdir(parents=True, exist_ok=True)
    # While it has a layout engine, each `savefig` first draws it once more.
    FigureCanvasAgg(figure).figure.set_dpi(DPI)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(png, dpi=DPI)
    figure.savefig(pdf, metadata={"CreationDate": None})
    save_numbers(data, csv)
    return embedded(png, "image/png")


def save_unmeasured(name: str) -> None:
    figure = Figure((4, 0.6))
    figure.text(0.5, 0.5, "Nothing was measured for this figure.", ha="center", va="center")
    save(figure, pd.DataFrame({"note": ["not measured"]}), name)


def save_numbers(data: pd.DataFrame, path: Path) -> None:
    columns, cells = list(data.columns), data.astype(object).where(data.notna(), None).to_numpy()
    write_table(path, columns, (dict(zip(columns, row, strict=True)) for row in cells))


def embedded(path: Path, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
