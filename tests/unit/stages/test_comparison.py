"""Paired intervals between anonymizers, and the table and the LaTeX that show them."""

import shutil
import subprocess
from functools import cache

import numpy as np
import pytest
from scipy.special import ndtri

from gaitprivacy.core.attacks import attacks_on
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.tables import COLUMNS
from gaitprivacy.stages.judge.contrasts import best_attacks, contrast
from gaitprivacy.stages.judge.evidence import Cohort, Result, votes_of
from gaitprivacy.stages.tabulate.comparison import comparison
from gaitprivacy.stages.tabulate.latex import comparison_tex, escaped
from gaitprivacy.study import splits

NAIVE, INFORMED = attacks_on("method", ("naive", "informed"), False)[1:]


@cache
def design(people, scenes):
    def clip(person, scene):
        return Clip(str(person), str(scene), "1", f"{person}/{scene}")

    probes = [clip(*place) for place in np.ndindex(people, scenes)]
    return Cohort([splits.TestClips([clip(own, "known") for own in range(people)], probes, "")])


def result(cohort, hits, name="one", attack=NAIVE):
    """A miss names the next person, and NaN is a lost probe."""
    people = len(cohort.people)
    distances = 1 - np.eye(people)[(cohort.person + (hits != 1)) % people]
    distances[np.isnan(hits)] = np.nan
    return Result(attack, name, False, cohort, distances[None])


def best(*results):
    return best_attacks(list(results), votes_of(list(results)))


def simulate(random, cohort, first, second, personal):
    """`first` and `second` are each attack's true rank-1. `personal` is the share of a hit's
    variance that is the person's; half of that, and a third of the rest, is common to both."""
    people, probes = len(cohort.people), len(cohort.probes)
    person, probe, sides = random.normal(size=people), random.normal(size=probes), []
    for rates in (first, second):
        own = ((person + random.normal(size=people)) / 2**0.5)[cohort.person]
        noise = probe + random.normal(size=probes) + random.normal(size=(len(rates), probes))
        ease = personal**0.5 * own + ((1 - personal) / 3) ** 0.5 * noise
        hits = (ease < ndtri(rates)[:, None]).astype(float)
        sides.append(best(*(result(cohort, row, str(name)) for name, row in enumerate(hits))))
    return contrast(*(side["strongest"] for side in sides))


@pytest.mark.parametrize(
    ("people", "first", "second", "personal"),
    [
        (8, [0.7], [0.3], 0.7),  # a person's scenes are far from independent
        (8, [0.125] * 24, [0.7], 0.0),  # the best of many attacks at chance is lucky
        (20, [0.98], [0.9], 0.5),  # often nobody differs
    ],
)
def test_intervals_hold_the_true_difference(people, first, second, personal):
    random, truth = np.random.default_rng(0), max(first) - max(second)
    rows = [simulate(random, design(people, 4), first, second, personal) for _ in range(80)]
    assert np.mean([row["low"] <= truth <= row["high"] for row in rows]) >= 0.9
    assert np.mean([row["high"] - row["low"] for row in rows]) < 3.2 / people**0.5


def test_pairing_finds_a_small_steady_difference_that_separate_intervals_would_not():
    cohort = design(40, 4)
    hits = (cohort.person < 20).astype(float)
    more = np.where((np.arange(160) % 4 == 0) & (cohort.person >= 24), 1, hits)
    row = contrast(*(best(result(cohort, own))["strongest"] for own in (more, hits)))
    assert row["difference"] == pytest.approx(0.1)
    assert 0.03 < row["low"] < row["high"] < 0.17


def test_lost_probes_are_left_out_on_both_sides():
    cohort = design(4, 2)
    hits = np.array([1, 1, 1, 1, 0, 0, 0, 0.0])
    lost = np.where(hits, hits, np.nan)
    row = contrast(*(best(result(cohort, own))["strongest"] for own in (lost, hits)))
    assert (row["difference"], row["people"], row["probes"]) == (0, 2, 4)
    assert row["low"] < 0 < row["high"]
    apart = np.where(hits, np.nan, 1)
    assert contrast(*(best(result(cohort, own))["strongest"] for own in (lost, apart))) == {}


def test_each_kind_has_its_own_best_and_seeds_are_averaged():
    cohort, none, half = design(4, 2), np.zeros(8), np.arange(8.0) % 2
    seeds = (result(cohort, own, "a", INFORMED) for own in (half, np.ones(8)))
    found = best(result(cohort, none, "a"), result(cohort, half, "b"), *seeds)
    assert {kind: found[kind].rank1 for kind in found if kind != "pooled"} == {
        "naive": 0.5,
        "informed": 0.75,
        "strongest": 0.75,
    }
    assert found["strongest"].hits.mean() == 0.75


def test_the_comparison_joins_seeds_and_keeps_unknown_apart_from_zero():
    seeds = {"a": (2, 0.9), "a-seed-1": (3, 0.7), "b": (None, None)}
    tables = {"verdicts": [], "contrasts": [], "comparison": [], "coverage": [], "utility": []}
    for name, (exposed, found) in seeds.items():
        counts = {"exposed_frames": exposed, "unjudged_frames": 0 if exposed else 9}
        tables["coverage"].append({"anonymizer": name} | counts)
        tables["utility"].append({"anonymizer": name, "measure": "invented", "anonymized": found})
    columns = "anonymizer", "exposed_frames", "unjudged_frames", "invented"
    rows = comparison(tables, {"a-seed-1": "a"})
    assert [[row[own] for own in columns] for row in rows] == [
        ["a", 5, 0, pytest.approx(0.8)],
        ["b", None, 9, None],
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_shows_names_as_typed(tmp_path):
    from pypdf import PdfReader

    name = r"a_b--c&d%e#f$g{h}\relax"
    row = dict.fromkeys(COLUMNS["comparison"]) | {"split": "s_1", "test": "t", "anonymizer": name}
    row |= {"rank1": 0.5, "low": 0.25, "high": 0.75, "exposed_frames": 3}
    (tmp_path / "comparison.tex").write_text(comparison_tex([row]))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        r"\begin{document}\input{comparison}\end{document}"
    )
    command = "pdflatex", "-halt-on-error", "-interaction=batchmode", "paper"
    subprocess.run(command, cwd=tmp_path, check=True)
    text = PdfReader(tmp_path / "paper.pdf").pages[0].extract_text().replace(" ", "")
    assert "b--c&d%e#f$g{h}\\relax" in text


def test_latex_is_escaped():
    assert escaped(r"a_b\x~") == r"a\_b\textbackslash{}x\textasciitilde{}"
