"""The industrial study's figures: accuracy over training, the two differences, and the loss."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from gaitprivacy.core.tables import ALL
from gaitprivacy.stages.report.colours import GREY, Colours
from gaitprivacy.stages.report.plotting import make_panels, with_one_legend

# By attack: its label, whether it has the anonymizer's colour (it is tested on that) or the
# originals', and its dashes and marker (what it was trained on).
CELLS = {
    "control": ("ORG on ORG (control)", False, "", "o"),
    "informed": ("ORG on ANON (informed)", True, "", "o"),
    "transfer": ("ANON on ORG", False, (4, 1.5), "s"),
    "retrained": ("ANON on ANON (retrained)", True, (4, 1.5), "s"),
    "naive": ("naive", True, (1, 1.5), "^"),
    "linking": ("linking", True, (4, 1.5, 1, 1.5), "X"),
}
DIFFERENCES = {
    "ORG on ANON − ORG on ORG": ("informed", "control"),
    "ANON on ORG − ANON on ANON": ("transfer", "retrained"),
}
SPREAD = ("pi", 100)  # from the lowest seed to the highest


def accuracy_figure(rows: pd.DataFrame, colour: str) -> Figure:
    """One panel a scene: rank-1 over iterations."""
    scenes = list(rows.scene.unique())
    styles = [style for attack, style in CELLS.items() if attack in set(rows.attack)]
    cells = [style[0] for style in styles]
    colours = {style[0]: colour if style[1] else GREY for style in styles}
    dashes, markers = ({style[0]: style[i] for style in styles} for i in (2, 3))
    rows = rows.assign(cell=[CELLS[attack][0] for attack in rows.attack])
    figure, panels = make_panels(len(scenes))
    for scene, panel in zip(scenes, panels, strict=True):
        own = rows[rows.scene == scene]
        sns.lineplot(
            own,
            x="iteration",
            y="rank1",
            hue="cell",
            style="cell",
            hue_order=cells,
            style_order=cells,
            palette=colours,
            dashes=dashes,
            markers=markers,
            markersize=5,
            errorbar=_spread(own),
            ax=panel,
        )
        for chance in own.chance.round(3).unique():
            panel.axhline(chance, color="0.35", linewidth=1, label="chance")
        panel.set(title=f"scene: {scene}", ylim=(0, 1.04), ylabel="rank-1 accuracy")
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    return with_one_legend(figure, panels)


def grid_figure(rows: pd.DataFrame, colours: Colours) -> Figure:
    """All of a recognizer that has no checkpoints: rank-1 for each `anonymizer` and attack, in
    each scene. It is the mean over seeds."""
    grid = rows.pivot_table("rank1", ["anonymizer", "attack"], "scene", sort=False)
    figure, (panel,) = make_panels(1, height=0.5 + 0.2 * len(grid))
    hues = [colours[name] if CELLS[attack][1] else GREY for name, attack in grid.index]
    shades = (sns.light_palette(hue, as_cmap=True) for hue in hues)
    pixels = np.array([shade(row) for shade, row in zip(shades, grid.to_numpy(), strict=True)])
    panel.imshow(pixels, aspect="auto", interpolation="none")
    for (y, x), share in np.ndenumerate(grid.to_numpy() if grid.shape[1] <= 16 else []):
        text = "–" if np.isnan(share) else f"{100 * share:.0f}"
        ink = "white" if share > 0 and pixels[y, x, :3].mean() < 0.5 else "black"
        panel.text(x, y, text, ha="center", va="center", color=ink, size=8)
    panel.set_yticks(range(len(grid)), [f"{name}: {CELLS[own][0]}" for name, own in grid.index])
    panel.set_xticks(range(grid.shape[1]), grid.columns, rotation=0 if grid.shape[1] < 8 else 90)
    panel.set(title=f"rank-1 in per cent; chance is {rows.chance.mean():.0%}", xlabel="scene")
    panel.grid(False)
    return figure


def differences(rows: pd.DataFrame) -> pd.DataFrame:
    """How much each model gains or loses on the other domain, in points of rank-1."""
    wide = rows.pivot_table("rank1", ["seed", "iteration", "scene"], "attack", sort=False)
    known = {
        name: 100 * (wide[other] - wide[own])
        for name, (other, own) in DIFFERENCES.items()
        if other in wide and own in wide
    }
    points = pd.DataFrame(known, wide.index).rename_axis(columns="difference")
    return points.melt(value_name="points", ignore_index=False).dropna().reset_index()


def difference_figure(rows: pd.DataFrame, colour: str) -> Figure:
    """All scenes together are in the anonymizer's colour, and each alone in a paler shade."""
    colours = dict.fromkeys(rows.scene, sns.light_palette(colour, 5)[2]) | {ALL: colour}
    figure, panels = make_panels(rows.difference.nunique(), height=2.4)
    for (name, own), panel in zip(rows.groupby("difference", sort=False), panels, strict=True):
        sns.lineplot(
            own,
            x="iteration",
            y="points",
            hue="scene",
            style="scene",
            style_order=list(rows.scene.unique()),
            palette=colours,
            markers=True,
            markersize=8,
            markeredgewidth=0,
            errorbar=_spread(own),
            ax=panel,
        )
        panel.axhline(0, color="0.35", linewidth=1)
        panel.set(title=name, ylabel="points of rank-1")
    return with_one_legend(figure, panels)


def loss_figure(rows: pd.DataFrame, colours: Colours) -> Figure:
    """A model that learned from both the originals and an anonymizer is dashed."""
    trimmed = rows.paired_with.map(lambda name: f" (paired with {name})" if name else "")
    rows = rows.assign(model=rows.train_domain + trimmed)
    models = dict(zip(rows.model, rows.train_domain.str.split("+"), strict=True))
    palette = {name: colours[domains[-1]] for name, domains in models.items()}
    dashes = {name: (4, 1.5) if len(domains) > 1 else "" for name, domains in models.items()}
    figure, panels = make_panels(rows.term.nunique(), sharey=False)
    for (term, own), panel in zip(rows.groupby("term", sort=False), panels, strict=True):
        sns.lineplot(
            own,
            x="iteration",
            y="loss",
            hue="model",
            style="model",
            palette=palette,
            dashes=dashes,
            errorbar=_spread(own),
            linewidth=1,
            ax=panel,
        )
        panel.set(title=term, ylim=(0, None))
    return with_one_legend(figure, panels)


def _spread(rows: pd.DataFrame) -> tuple[str, int] | None:
    return SPREAD if rows.seed.nunique() > 1 else None
