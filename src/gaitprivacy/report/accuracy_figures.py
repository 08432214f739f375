"""Figures of recognition: accuracy, the two differences, and the loss."""

import math
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

# Colour tells the model, and the dashes what it is tested on.
BLUE, ORANGE = "#0173b2", "#d55e00"
CELLS = {
    "ORG on ORG": (BLUE, "", "o"),
    "ORG on ANON": (BLUE, (4, 1.5), "s"),
    "ORG on ORG → ANON": (BLUE, (1, 1.5), "^"),
    "ANON on ORG": (ORANGE, "", "o"),
    "ANON on ANON": (ORANGE, (4, 1.5), "s"),
    "ANON on ORG → ANON": (ORANGE, (1, 1.5), "^"),
}
DIFFERENCES = (("ORG on ANON", "ORG on ORG"), ("ANON on ORG", "ANON on ANON"))
SPREAD = ("pi", 100)  # from the lowest seed to the highest


def accuracy_figure(rows: pd.DataFrame) -> Figure:
    """One panel a scene: rank-1 over iterations, or by cell for a model with one checkpoint."""
    scenes = list(rows.scene.unique())
    cells = [cell for cell in CELLS if cell in set(rows.cell)]
    colours, dashes, markers = ({cell: CELLS[cell][i] for cell in cells} for i in range(3))
    figure, panels = _panels(len(scenes), sharey=True)
    for scene, panel in zip(scenes, panels, strict=True):
        own = rows[rows.scene == scene]
        curves = rows.iteration.nunique() > 1
        sns.lineplot(
            own if curves else own.assign(iteration=own.cell.map(cells.index)),
            x="iteration",
            y="rank1",
            hue="cell",
            style="cell",
            hue_order=cells,
            style_order=cells,
            palette=colours,
            dashes=dashes,
            markers=markers,
            markersize=5 if curves else 9,
            errorbar=SPREAD,
            err_style="band" if curves else "bars",
            ax=panel,
        )
        for chance in own.chance.round(3).unique():
            panel.axhline(chance, color="0.35", linewidth=1, label="chance")
        panel.set(title=f"scene: {scene}", ylim=(0, 1.04), ylabel="rank-1 accuracy")
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        if not curves:
            panel.set(xticks=[], xlabel="", xlim=(-0.7, len(cells) - 0.3))
    return _with_one_legend(figure, panels)


def difference_figure(rows: pd.DataFrame) -> Figure | None:
    """How much each model gains or loses on the other domain, in points of rank-1."""
    wide = rows.pivot(index=["seed", "iteration", "scene"], columns="cell", values="rank1")
    known = [pair for pair in DIFFERENCES if set(pair) <= set(wide)]
    if not known:
        return None
    scenes = list(rows.scene.unique())
    colours = dict(
        zip(scenes, ["0.1", *sns.color_palette("colorblind", len(scenes) - 1)], strict=True)
    )
    figure, panels = _panels(len(known), sharey=True)
    for (other, own), panel in zip(known, panels, strict=True):
        points = (100 * (wide[other] - wide[own])).reset_index(name="points")
        common: dict[str, Any] = {
            "y": "points",
            "hue": "scene",
            "hue_order": scenes,
            "palette": colours,
        }
        if rows.iteration.nunique() > 1:
            sns.lineplot(points, x="iteration", marker="o", errorbar=SPREAD, ax=panel, **common)
        else:
            sns.barplot(points, x="scene", order=scenes, errorbar=SPREAD, ax=panel, **common)
        panel.axhline(0, color="0.35", linewidth=1)
        panel.set(title=f"{other} − {own}", ylabel="points of rank-1")
    return _with_one_legend(figure, panels)


def loss_figure(rows: pd.DataFrame) -> Figure:
    trimmed = rows.paired_with.map(lambda name: f" (paired with {name})" if name else "")
    rows = rows.assign(model="trained on " + rows.train_domain + trimmed)
    terms = list(rows.term.unique())
    figure, panels = _panels(len(terms), sharey=False)
    for term, panel in zip(terms, panels, strict=True):
        own = rows[rows.term == term]
        spread = SPREAD if own.seed.nunique() > 1 else None
        sns.lineplot(own, x="iteration", y="loss", hue="model", errorbar=spread, ax=panel)
        panel.set(title=term, ylim=(0, None))
    return _with_one_legend(figure, panels)


def _panels(count: int, sharey: bool) -> tuple[Figure, list[Axes]]:
    columns = count if count <= 4 else 3
    lines = math.ceil(count / columns)
    size = (10.4 if count > 1 else 7), 2.7 * lines + 0.6
    figure = Figure(size, layout="constrained")
    panels = list(figure.subplots(lines, columns, sharey=sharey, squeeze=False).flat)
    for panel in panels:
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 2.5, 5, 10]))
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def _with_one_legend(figure: Figure, panels: list[Axes]) -> Figure:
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
            ncols=4,
            frameon=False,
            handlelength=3,
        )
    return figure
