"""The report's parts on utility, on dose and response, and on impersonation."""

from collections.abc import Iterator
from typing import Any

from gaitprivacy.stages.report import dose_figures, imitation_figures
from gaitprivacy.stages.report.colours import Colours
from gaitprivacy.stages.report.data import matching, read_table
from gaitprivacy.stages.report.plotting import save


def utility(colours: Colours) -> dict[str, Any]:
    differences, image = read_table("differences"), ""
    if len(differences):
        image = save(
            imitation_figures.difference_map_figure(differences), differences, "differences"
        )
    rows = read_table("utility")
    measures = rows.measure + rows.split.map(lambda split: f" ({split})" if split else "")
    groups = rows.groupby(measures, sort=False)
    return {
        "utility": [
            {"name": name, "original": own.original.iloc[0]}
            | {"values": dict(zip(own.anonymizer, own.anonymized, strict=True))}
            for name, own in groups
        ],
        "difference_maps": image,
        "doses": list(_doses(colours)),
        "imitations": list(_imitations(colours)),
    }


def _doses(colours: Colours) -> Iterator[dict[str, Any]]:
    thresholds = read_table("thresholds")
    for (split, test), rows in read_table("doses").groupby(["split", "test"], sort=False):
        if len(rows := rows.dropna(subset="rank1")) and dose_figures.measured_axes(rows):
            figure = dose_figures.dose_figure(rows, colours)
            yield {
                "title": f"{split}, {test}",
                "image": save(figure, rows, f"tests/{split}/{test}/doses"),
                "thresholds": matching(thresholds, split=split, test=test).to_dict("records"),
            }


def _imitations(colours: Colours) -> Iterator[dict[str, Any]]:
    shifts, maps = read_table("rank_shifts"), read_table("embedding_map")
    keys = ["split", "test", "anonymizer"]
    for values, rows in read_table("impersonation").groupby(keys, sort=False):
        place = dict(zip(keys, values, strict=True))
        folder, ranks = "/".join(map(str, ("tests", *values))), matching(shifts, **place)
        figure = imitation_figures.rank_shift_figure(ranks, colours)
        images = [save(figure, ranks, f"{folder}/rank-shifts")]
        if len(points := matching(maps, **place)):
            points = matching(points, fold=points.fold.iloc[0], seed=points.seed.iloc[0])
            images.append(save(imitation_figures.map_figure(points), points, f"{folder}/map"))
        title = "{anonymizer}: {split}, {test}".format(**place)
        yield {"title": title, "rows": rows.to_dict("records"), "images": images}
