"""What was found about each anonymizer. Wherever there are several results, the worst counts."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import pandas as pd

from gaitprivacy.core.clips import DELIVERED
from gaitprivacy.stages.report import picks
from gaitprivacy.stages.report.data import read_table
from gaitprivacy.stages.report.summary import methods
from gaitprivacy.stages.report.summary.reasons import plainly
from gaitprivacy.study.blocks import Doubt
from gaitprivacy.study.model import Study
from gaitprivacy.study.sweeps import Dose

MAX_LINES = 20  # more never fit
LONG_NAME = 16  # characters
FIRST_UNCOMMON = "\u0530"  # after Latin, Greek and Cyrillic


@dataclass(frozen=True)
class Line:
    """An anonymizer, or several with one verdict that have to share a line."""

    name: str
    sentence: str
    domains: list[str]  # with those of further seeds
    verdict: str  # empty if recognition was not tested
    number: int = 0
    is_brief: bool = False  # whether its number stands for its name after the first mention

    @property
    def label(self) -> str:
        return self._number if self.is_brief else self.full_name

    @property
    def full_name(self) -> str:
        """A PDF reader may lack the font for a name, which must not make two look alike."""
        is_numbered = self.is_brief or any(letter >= FIRST_UNCOMMON for letter in self.name)
        return f"{self.name} ({self._number})" if is_numbered else self.name

    @property
    def _number(self) -> str:
        return f"no.\N{NO-BREAK SPACE}{self.number}"


@dataclass(frozen=True)
class Visibility:
    """In the domain that has the most of each."""

    frames: int
    exposed: int
    unjudged: int
    dismissed: int
    seconds: float  # the longest exposure
    subjects: list[str]  # in whose clips, of any of the domains


class Findings:
    def __init__(self, study: Study, sweeps: dict[str, Dose], repeats: dict[str, str]) -> None:
        self.study, self._sweeps, self._repeats = study, sweeps, repeats
        self.verdicts, self.attacks = read_table("verdicts"), read_table("attacks")
        self.attributes = picks.best_inferences(read_table("attributes"))
        self._worst_first = picks.headlines(self.verdicts)
        self._doubts, self._utility = read_table("doubts"), read_table("utility")
        coverage = read_table("coverage")
        self._totals = picks.coverage_totals(coverage)
        self._exposed = coverage[coverage.exposed_frames > 0]

    def arrangements(self) -> Iterator[list[Line]]:
        """Ever shorter lists of lines, each of which accounts for every anonymizer. Long names
        give way to numbers before any line is shared."""
        lines = self._lines()
        folded = self._with_sweeps_folded(lines)
        shorter = (_with_rest_folded(folded, kept) for kept in (16, 12, 9, 6, 3, 0))
        last = MAX_LINES + 1
        for own in (lines, folded, *shorter):
            if len(own) < last:
                last = len(own)
                own = [replace(line, number=number) for number, line in enumerate(own, 1)]
                yield own
                brief = [replace(line, is_brief=len(line.full_name) > LONG_NAME) for line in own]
                if brief != own:
                    yield brief

    def worst(self, line: Line) -> Any:
        """A row of verdicts.csv."""
        return next(_of(self._worst_first, line).itertuples())

    def has_shortcut(self, line: Line) -> bool:
        return bool(_of(self.verdicts, line).shortcut.any())

    def doubts(self, line: Line) -> list[Doubt]:
        """Of all its tests, since each of them has to be settled."""
        rows = _of(self._doubts, line).itertuples()
        return [plainly(Doubt(str(row.reason), str(row.remedy))) for row in rows]

    def visibility(self, line: Line) -> Visibility:
        totals = _of(self._totals, line).fillna(0)
        return Visibility(
            int(totals.frames.max()),
            int(totals.exposed_frames.max()),
            int(totals.unjudged_frames.max()),
            int(totals.dismissed_frames.max()),
            float(totals.longest_exposure.max()),
            sorted(set(_of(self._exposed, line).subject)),
        )

    def inferred(self, line: Line) -> list[str]:
        """The attributes that can still be told."""
        rows = _of(self.attributes, line)
        return list(rows.attribute[rows.inferred].unique())

    def utility(self, line: Line, measures: str) -> pd.DataFrame:
        """The rows of the measures that match a regular expression."""
        rows = _of(self._utility, line)
        return rows[rows.measure.str.fullmatch(measures)]

    def _lines(self) -> list[Line]:
        sentences = {name: methods.sentence(own) for name, own in self.study.anonymizers.items()}
        domains = defaultdict(list)
        if not self.study.originals:
            sentences[DELIVERED] = methods.DELIVERED
        for name in sentences:
            domains[self._repeats.get(name, name)].append(name)
        verdicts = dict(zip(self._worst_first.anonymizer, self._worst_first.verdict, strict=True))
        return [
            Line(name, sentences[name], own, verdicts.get(name, ""))
            for name, own in domains.items()
        ]

    def _with_sweeps_folded(self, lines: list[Line]) -> list[Line]:
        """Neighbouring values of a sweep share a line if they share a verdict."""
        families, folded = defaultdict(list), list[Line]()
        for line in lines:
            dose = self._sweeps.get(line.name)
            families[(dose.sweep,) if dose else line.name].append((dose, line))
        for members in families.values():
            members.sort(key=lambda member: member[0].value if member[0] else 0)
            for _, run in groupby(members, lambda own: (own[1].verdict, own[1].sentence)):
                doses, own = zip(*run, strict=True)
                if len(own) == 1:
                    folded += own
                else:
                    name = f"{doses[0].sweep}, {doses[0].value:g} to {doses[-1].value:g}"
                    folded.append(_joined(name, own[0].sentence, list(own)))
        return folded


def _with_rest_folded(lines: list[Line], kept: int) -> list[Line]:
    rest = defaultdict(list)
    for line in lines[kept:]:
        rest[line.verdict].append(line)
    sentence = "There is no room for each of these; the full report has them."
    return lines[:kept] + [
        own[0] if len(own) == 1 else _joined(f"{len(own)} others ({letter})", sentence, own)
        for letter, own in zip("ABC", rest.values(), strict=False)
    ]


def _joined(name: str, sentence: str, lines: list[Line]) -> Line:
    return Line(name, sentence, [own for line in lines for own in line.domains], lines[0].verdict)


def _of(table: pd.DataFrame, line: Line) -> pd.DataFrame:
    return table[table.anonymizer.isin(line.domains)]
