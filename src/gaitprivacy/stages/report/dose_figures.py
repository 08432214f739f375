"""The strongest attack against distortion and against utility, for all anonymizers together."""

from textwrap import fill

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gaitprivacy.stages.report.colours import Colours
from gaitprivacy.stages.report.plotting import make_panels, with_one_legend

AXES = {
    "displacement": "mean keypoint displacement, of body height",
    "position_error": "mean position error, of body height",
    "person_found": "frames in which the person is still found",
    "silhouette_iou": "overlap with the original silhouette",
    "label_accuracy": "balanced accuracy on the label",
}
MARKERS = "osD^vP*X"


def measured_axes(rows: pd.DataFrame) -> list[str]:
    return [name for name in AXES if rows[name].notna().any()]


def dose_figure(rows: pd.DataFrame, colours: Colours) -> Figure:
    """A sweep is a line. Hollow markers are anonymizers that were not found identifiable."""
    axes = measured_axes(rows)
    figure, panels = make_panels(len(axes), height=3.1)
    groups = rows.groupby(rows.sweep.where(rows.sweep != "", rows.anonymizer), sort=False)
    for axis, panel in zip(axes, panels, strict=True):
        for number, (name, own) in enumerate(groups):
            marker = MARKERS[number % len(MARKERS)]
            _draw(panel, own.sort_values("value"), axis, str(name), colours, marker)
        panel.axhline(rows.chance.mean(), color="0.35", linewidth=1, label="chance")
        panel.set(xlabel=fill(AXES[axis], 28), ylim=(0, 1.04))
        panel.set_xlim(0, None if axis in ("displacement", "position_error") else 1.04)
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        panel.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        panel.locator_params("x", nbins=4)
    panels[0].set_ylabel("rank-1 of the strongest attack")
    return with_one_legend(figure, panels)


def _draw(
    panel: Axes, rows: pd.DataFrame, x: str, name: str, colours: Colours, marker: str
) -> None:
    shades = [colours[own] for own in rows.anonymizer]
    panel.vlines(rows[x], rows.low, rows.high, colors=shades, linewidth=1, alpha=0.4)
    panel.plot(rows[x], rows.rank1, color=shades[-1], marker=marker, linewidth=1.2, label=name)
    faces = pd.Series(shades, rows.index).where(rows.verdict == "identifiable", "white")
    panel.scatter(rows[x], rows.rank1, 40, list(faces), marker=marker, edgecolors=shades, zorder=3)
