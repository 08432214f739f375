"""The contents of the report's parts: rows for their tables, and their figures."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from gaitprivacy.core import layout
from gaitprivacy.core.attacks import CONTROL
from gaitprivacy.core.clips import DELIVERED, ORIGINAL
from gaitprivacy.core.tables import ALL
from gaitprivacy.stages.report import accuracy_figures, picks, verdict_figures
from gaitprivacy.stages.report.colours import Colours
from gaitprivacy.stages.report.data import matching, read_table
from gaitprivacy.stages.report.plotting import embedded, save, save_numbers
from gaitprivacy.stages.report.skeleton_figure import displacement_figure
from gaitprivacy.study.model import Study


def first_screen(colours: Colours) -> dict[str, Any]:
    rows = picks.headlines(read_table("verdicts"))
    image = ""
    if len(rows):
        image = save(verdict_figures.headline_figure(rows, colours), rows, "verdicts")
    best = picks.best_inferences(read_table("attributes")).groupby("attribute", sort=False)
    attributes = [
        {"name": name, "domains": own.set_index("anonymizer").to_dict("index")}
        for name, own in best
    ]
    return {"headlines": rows.to_dict("records"), "headline_image": image, "attributes": attributes}


def tests(study: Study, colours: Colours) -> Iterator[dict[str, Any]]:
    names = "accuracy", "verdicts", "doubts", "attacks", "ranks", "pooling", "people", "views"
    tables = {name: read_table(name) for name in names}
    for split, test in (
        tables["accuracy"][["split", "test"]].drop_duplicates().itertuples(index=False)
    ):
        own = {name: matching(table, split=split, test=test) for name, table in tables.items()}
        folder = f"tests/{split}/{test}"
        own["people"] = picks.by_shared_scene(own["people"])
        curves = own["accuracy"][own["accuracy"].scene.isin({ALL, *own["people"].scene})]
        yield {
            "title": f"{split}, {test}",
            "verdicts": own["verdicts"].to_dict("records"),
            "doubts": own["doubts"].to_dict("records"),
            "attacks": own["attacks"].to_dict("records"),
            "checkpoints": picks.last_checkpoint(own["accuracy"]).to_dict("records"),
            "curves": list(_curves(study, curves.dropna(subset="rank1"), folder, colours)),
            **_strongest(own, study.report.names, folder, colours),
        }


def _strongest(
    tables: dict[str, pd.DataFrame], names: bool, folder: str, colours: Colours
) -> dict[str, Any]:
    best = picks.strongest(tables["attacks"])
    images = {"ranks": "", "pooling": "", "people": "", "views": ""}
    if len(best):
        ranks = picks.of_attacks(tables["ranks"], best)
        images["ranks"] = save(
            verdict_figures.rank_figure(ranks, colours), ranks, f"{folder}/ranks"
        )
        pooling = tables["pooling"]
        figure = verdict_figures.pooling_figure(pooling, colours)
        images["pooling"] = save(figure, pooling, f"{folder}/pooling")
        people = verdict_figures.most_exposed(picks.of_attacks(tables["people"], best), names)
        figure = verdict_figures.people_figure(people, colours)
        images["people"] = save(figure, people, f"{folder}/people")
    if len(views := picks.best_views(tables["views"])):
        images["views"] = save(
            verdict_figures.view_figure(views, colours), views, f"{folder}/views"
        )
    return {"strongest": best.to_dict("records"), "images": images}


def _curves(
    study: Study, accuracy: pd.DataFrame, folder: str, colours: Colours
) -> Iterator[dict[str, Any]]:
    trimmed = study.pairing == "common-run" and bool(study.anonymizers)
    domains = study.anonymizers or [ORIGINAL if study.originals else DELIVERED]
    for recognizer, settings in study.recognizers.items():
        own = matching(accuracy, recognizer=recognizer)
        cells = {name: picks.cells_of(own, name, trimmed) for name in domains}
        cells = {name: rows for name, rows in cells.items() if len(rows)}
        if len(settings.checkpoints()) > 1:
            for name, rows in cells.items():
                images = _over_training(rows, f"{folder}/{name}/{recognizer}", colours[name])
                yield {"title": f"{recognizer} against {name}", "images": images}
        elif cells:
            rows = pd.concat(rows.assign(anonymizer=name) for name, rows in cells.items())
            if not trimmed:  # or each anonymizer has a control of its own
                rows.loc[rows.attack == CONTROL, "anonymizer"] = ORIGINAL
            rows = rows.drop_duplicates()
            rows = rows.sort_values("anonymizer", key=lambda own: own != ORIGINAL, kind="stable")
            figure = accuracy_figures.grid_figure(rows, colours)
            image = save(figure, rows, f"{folder}/{recognizer}-accuracy")
            yield {"title": recognizer, "images": [image]}


def _over_training(rows: pd.DataFrame, name: str, colour: str) -> list[str]:
    images = [save(accuracy_figures.accuracy_figure(rows, colour), rows, f"{name}-accuracy")]
    if len(points := accuracy_figures.differences(rows)):
        figure = accuracy_figures.difference_figure(points, colour)
        images.append(save(figure, points, f"{name}-differences"))
    return images


def training(colours: Colours) -> dict[str, Any]:
    losses = []
    for (split, recognizer), rows in read_table("loss").groupby(
        ["split", "recognizer"], sort=False
    ):
        figure = accuracy_figures.loss_figure(rows, colours)
        image = save(figure, rows, f"loss/{split}/{recognizer}")
        losses.append({"title": f"{recognizer}, {split}", "image": image})
    return {"losses": losses, "models": read_table("models").to_dict("records")}


def videos(study: Study) -> dict[str, Any]:
    """What the anonymizers did to the video and to the poses."""
    displacement, coverage = read_table("displacement"), read_table("coverage")
    totals = picks.coverage_totals(coverage)
    save_numbers(totals, Path(layout.FIGURES, "coverage.csv"))
    skeletons = ""
    if len(displacement):
        skeletons = save(displacement_figure(displacement), displacement, "displacement")
    shown = list(totals.anonymizer) if study.report.frames else []
    return {
        "skeletons": skeletons,
        "displacement": displacement.to_dict("records"),
        "floors": [name for name, own in study.anonymizers.items() if own.method == "none"],
        "coverage": totals.to_dict("records"),
        "notes": picks.coverage_notes(coverage).to_dict("records"),
        "sheets": {
            name: embedded(Path(layout.contact_sheet(name)), "image/jpeg") for name in shown
        },
    }
