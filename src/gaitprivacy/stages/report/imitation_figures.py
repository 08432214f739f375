"""GaitProtector's figures: shifts of rank, a map of embeddings, and where silhouettes change."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from gaitprivacy.core.clips import ORIGINAL
from gaitprivacy.data.silhouettes import SIZE
from gaitprivacy.stages.report.colours import Colours
from gaitprivacy.stages.report.plotting import make_panels, with_one_legend


def rank_shift_figure(rows: pd.DataFrame, colours: Colours) -> Figure:
    figure, panels = make_panels(rows.recognizer.nunique(), height=2.3)
    for (name, own), panel in zip(rows.groupby("recognizer", sort=False), panels, strict=True):
        for (person, side), curve in own.groupby(["whose", "side"], sort=False):
            ranks = np.arange(1, own["rank"].max() + 1)
            shares = curve.set_index("rank").share.reindex(ranks, fill_value=0).cumsum()
            colour = colours[ORIGINAL if side == "before" else own.anonymizer.iloc[0]]
            panel.plot(
                shares, "-" if person == "source" else "--", color=colour, label=f"{person}, {side}"
            )
        panel.set(title=name, xlabel="k", ylim=(0, 1.04))
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    panels[0].set_ylabel("among the first k")
    return with_one_legend(figure, panels)


def map_figure(rows: pd.DataFrame) -> Figure:
    figure, panels = make_panels(rows.recognizer.nunique(), sharey=False)
    colours = sns.color_palette("colorblind")
    for (name, own), panel in zip(rows.groupby("recognizer", sort=False), panels, strict=True):
        for role, marker in (("original", "o"), ("anonymized", "x")):
            points = own[own.role == role]
            shades = [colours[int(person) - 1] for person in points.person]
            panel.scatter(points.x, points.y, 16, shades, marker=marker, linewidths=1, label=role)
        panel.set(title=name, xticks=[], yticks=[])
    return with_one_legend(figure, panels)


def difference_map_figure(rows: pd.DataFrame) -> Figure:
    """Each anonymizer's mean change over everyone, so that it shows no one's outline."""
    figure, panels = make_panels(rows.anonymizer.nunique(), height=2.4)
    for (name, own), panel in zip(rows.groupby("anonymizer", sort=False), panels, strict=True):
        source, added, removed = maps = np.zeros((3, SIZE, SIZE))
        maps[:, own.row, own.column] = own[["source", "added", "removed"]].to_numpy().T
        blue, red = (4 * added).clip(max=1), (4 * removed).clip(max=1)
        panel.imshow(np.dstack([1 - blue, (1 - blue) * (1 - red), 1 - red]))
        panel.contour(source, [source.max() / 2], colors="0.2", linewidths=0.7)
        panel.set_title(str(name))
        panel.set_axis_off()
    return figure
