"""Figures of the strongest attacks: how badly each anonymizer leaks, and for whom."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from gaitprivacy.stages.report.colours import Colours
from gaitprivacy.stages.report.plotting import make_panels, with_one_legend

MOST_EXPOSED = 25


def headline_figure(rows: pd.DataFrame, colours: Colours) -> Figure:
    """One bar an anonymizer, between what guessing gives and what the originals give."""
    figure = Figure((5.4, min(1.5 + 0.62 * len(rows), 5.2)), layout="constrained")
    panel, places = figure.subplots(), np.arange(len(rows))
    panel.barh(places, rows.rank1, 0.55, color=rows.anonymizer.map(colours))
    panel.plot(rows.pooled_rank1, places, "D", color="0.1", mfc="white", label="walks pooled")
    panel.hlines(places, rows.low, rows.high, color="0.1", linewidth=1.2, label="95 % interval")
    panel.vlines(rows.chance, places - 0.4, places + 0.4, "black", "dashed", label="guessing")
    if rows.control.notna().any():
        panel.plot(rows.control, places - 0.39, "v", color="0.4", label="originals")
    for place in places[rows.rank1.isna()]:
        panel.annotate("not measured", (0.02, place), va="center")
    gap = "\n" if len(rows) <= 6 else ", "
    panel.set_yticks(places, rows.anonymizer + f"{gap}leak: " + rows.severity, size=10)
    panel.set(
        xlim=(0, 1.02),
        ylim=(len(rows) - 0.5, -0.6),
        xlabel="single walks in which the right person was named",
    )
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    panel.grid(False, axis="y")
    return with_one_legend(figure, [panel], columns=2)


def rank_figure(rows: pd.DataFrame, colours: Colours) -> Figure:
    figure, (panel,) = make_panels(1)
    sns.lineplot(
        rows, x="rank", y="accuracy", hue="anonymizer", palette=colours, marker="o", ax=panel
    )
    panel.plot(rows.groupby("rank").chance.min(), color="0.35", linewidth=1, label="chance")
    panel.set(ylim=(0, 1.04), xlabel="k", ylabel="right person among the first k")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    return with_one_legend(figure, [panel])


def pooling_figure(rows: pd.DataFrame, colours: Colours) -> Figure:
    figure, (panel,) = make_panels(1)
    for name, own in rows.groupby("anonymizer", sort=False):
        colour = colours[str(name)]
        panel.plot(own.walks, own.rank1, color=colour, marker="o", label=name)
        panel.fill_between(own.walks, own.low, own.high, color=colour, alpha=0.15, lw=0)
    panel.axhline(rows.chance.min(), color="0.35", linewidth=1, label="chance")
    panel.set(ylim=(0, 1.04), xlabel="walks pooled for each person", ylabel="people named")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    return with_one_legend(figure, [panel])


def most_exposed(rows: pd.DataFrame, names: bool) -> pd.DataFrame:
    """The people who are recognized most. Unless `names`, their rank stands for their id."""
    anonymized = rows[rows.attack != "control"]
    means = (anonymized if len(anonymized) else rows).groupby("subject").rank1.mean()
    order = means.sort_values(ascending=False, kind="stable").index[:MOST_EXPOSED]
    places = rows.subject.map({subject: place for place, subject in enumerate(order, 1)})
    shown = rows.assign(place=places).dropna(subset="place").sort_values("place", kind="stable")
    return shown if names else shown.assign(subject=[f"#{place:.0f}" for place in shown.place])


def people_figure(rows: pd.DataFrame, colours: Colours) -> Figure:
    titles = [
        f"{name}\nchance {chance:.0%}"
        for name, chance in rows.groupby("anonymizer", sort=False).chance.mean().items()
    ]
    return _heatmaps(rows, "anonymizer", "subject", "scene", titles, "person", colours)


def view_figure(rows: pd.DataFrame, colours: Colours) -> Figure:
    titles = [
        f"{row.probe_domain}: {row.recognizer}, {row.attack}\n"
        f"across views {row.cross_view:.0%}, chance {row.chance:.0%}"
        for row in rows.drop_duplicates("probe_domain").itertuples()
    ]
    return _heatmaps(
        rows, "probe_domain", "probe_view", "gallery_view", titles, "probe view", colours
    )


def _heatmaps(
    rows: pd.DataFrame,
    panel_by: str,
    y: str,
    x: str,
    titles: list[str],
    label: str,
    colours: Colours,
) -> Figure:
    lines, columns = rows[y].unique(), rows[x].unique()
    figure, panels = make_panels(len(titles), height=1.1 + 0.24 * len(lines), sharey=False)
    for (name, own), title, panel in zip(
        rows.groupby(panel_by, sort=False), titles, panels, strict=True
    ):
        grid = 100 * own.pivot_table("rank1", y, x).reindex(index=lines, columns=columns)
        sns.heatmap(
            grid,
            vmin=0,
            vmax=100,
            cmap=sns.light_palette(colours[str(name)], as_cmap=True),
            annot=len(columns) <= 12,
            fmt=".0f",
            annot_kws={"size": 7},
            cbar=False,
            yticklabels=True,
            ax=panel,
        )
        panel.set(
            title=title, xlabel=x.replace("_", " "), ylabel=label if panel is panels[0] else ""
        )
        panel.tick_params("y", rotation=0)
    return figure
