"""What the summary says. It uses no term of the field, and draws no legal conclusion."""

import math
from collections.abc import Iterator
from datetime import date

import pandas as pd
from markupsafe import Markup

from gaitprivacy.core.clips import Clip
from gaitprivacy.core.version import VERSION
from gaitprivacy.stages.report.colours import SEVERITY_COLOURS
from gaitprivacy.stages.report.summary.blocks import Bar, Block, Summary, Table, Text
from gaitprivacy.stages.report.summary.findings import Findings, Line
from gaitprivacy.stages.report.summary.phrases import (
    NOT_MEASURED,
    bold,
    count,
    grouped,
    listed,
    names,
    per_cent,
    shortened,
    with_range,
)
from gaitprivacy.stages.report.summary.reasons import gravest_first

ANSWERS = {
    "total": ("Recognizable", "hardly protected"),
    "severe": ("Recognizable", "poorly protected"),
    "moderate": ("Recognizable", "partly protected"),
    "slight": ("Recognizable", "but far less often"),
    "unknown": ("Not settled", "assume recognizable"),
    "none found": ("Not recognized", "in this test"),
}
MATERIAL = {
    "video": "on video",
    "poses": "as moving stick figures, without video",
    "silhouettes": "as moving outlines, without video",
}


def plain(text: str, *values: object) -> Text:
    return Text(Markup(text).format(*values))


def point(text: str, *values: object) -> Text:
    return Text(Markup(text).format(*values), "point")


class Content:
    def __init__(self, found: Findings, lines: list[Line], clips: list[Clip]) -> None:
        self.found, self.study, self.lines = found, found.study, lines
        self.walks, self.people = len(clips), len({clip.subject for clip in clips})
        by_verdict = grouped((line, line.verdict) for line in lines)
        self.leaky, self.unsettled, self.cleared = (
            by_verdict[name] for name in ("identifiable", "inconclusive", "not-identified")
        )
        self.seen = [(line, found.visibility(line)) for line in lines]
        self.exposing = [line for line, seen in self.seen if seen.exposed]
        self.unchecked = [line for line, seen in self.seen if seen.unjudged]
        self.is_video = self.study.input == "video"

    def summary(self, today: date) -> Summary:
        parts = {
            "In short": self._in_short(),
            "What was tested, and on whom": self._tested(),
            "Who stayed visible": self._visible(),
            "How recognizable people are": self._recognizable(),
            "How sure that is": self._sure(),
            f"What use the {'video keeps' if self.is_video else 'data keep'}": self._use(),
            "What was not tested": self._untested(),
            "What to do next": self._next(),
        }
        return Summary(
            shortened(self.study.about.title, 120),
            f"Summary of a privacy test, written on {today.day} {today:%B %Y} by gaitprivacy "
            f"{VERSION}. The details are in report.html.",
            {title: blocks for title, part in parts.items() if (blocks := list[Block](part))},
        )

    def _in_short(self) -> Iterator[Block]:
        if self.study.simulate:
            text = "<b>The people in this test are simulated.</b> It says nothing of real people."
            yield Text(Markup(text), "notice")
        if self.leaky:
            yield point("People can still be recognized after {}.", names(self.leaky))
        if self.exposing:
            what = "People were left visible" if self.is_video else "Data were left unchanged"
            yield point("{} by {}.", what, names(self.exposing))
        if self.unsettled:
            text = "For {}, the test could not tell. Treat people as recognizable."
            yield point(text, names(self.unsettled))
        if self.unchecked:
            yield point("Some or all of the output of {} went unchecked.", names(self.unchecked))
        if self.cleared:
            text = "After {}, this test recognized people no more often than luck explains. "
            yield point(text + "That does not prove that nobody can.", names(self.cleared))
        if telling := [line for line in self.lines if self.found.inferred(line)]:
            told = dict.fromkeys(own for line in telling for own in self.found.inferred(line))
            traits = listed([shortened(name, 30) for name in told], 6)
            some = "At least one of " if len(told) > 1 else ""
            text = "{}{} can still be told better than by guessing after {}."
            yield point(text, f"{some}people's ".capitalize(), traits, names(telling))
        if not self.study.splits:
            yield point("<b>Whether people can be recognized was not tested.</b>")
        if not self.lines:
            yield point("No anonymizer was tested, only the unaltered recordings.")

    def _tested(self) -> Iterator[Block]:
        who = ("simulated " * bool(self.study.simulate) + own for own in ("person", "people"))
        text = (
            "An anonymizer is a program that hides the people in a recording. Even with the face "
            "hidden, the way someone walks can give them away. The test used {} of {}, {}."
        )
        material = count(self.walks, "walk"), count(self.people, *who), MATERIAL[self.study.input]
        if len(tested := self.found.attacks.people):
            text += (
                " Recognition programs were shown known people's walks, and then had to name the "
                f"person in other walks. This was done for {_span(tested)} people."
                " The programs tried in many ways, and the most successful counts."
            )
        yield plain(text, *material)
        if self.study.about.source:
            yield plain("Source: {}", shortened(self.study.about.source, 200))
        for sentence, own in grouped((line, line.sentence) for line in self.lines).items():
            yield point("{}: {}", listed([bold(line.full_name) for line in own]), sentence)

    def _visible(self) -> Iterator[Block]:
        if self.lines and not self.is_video:
            yield plain("There are no pictures, so the check was for frames left unchanged.")
        elif self.lines:
            text = "The check compares each frame (single picture) with its original."
            yield plain(text + " An unchecked one may show people." * bool(self.unchecked))
        for text, own in grouped((line, self._seen(line)) for line in self.lines).items():
            yield point("{}: {}", names(own), text)

    def _seen(self, line: Line) -> Markup:
        seen, said = self.found.visibility(line), list[str]()
        methods = [own for name, own in self.study.anonymizers.items() if name in line.domains]
        faces_only = self.is_video and any(own.region == "face" for own in methods)
        if faces_only:
            said.append("Bodies and clothes stay visible; only faces were checked.")
        if seen.exposed:
            whose = f"{len(seen.subjects)} of the {self.people} people"
            if self.study.report.names:
                ids = listed([shortened(name, 20) for name in seen.subjects], 6)
                whose = Markup("{} ({})").format(whose, ids)
            text = "Someone was {} in {} of {}, for up to {:g} s, in walks of {}."
            state = "visible" if self.is_video else "unchanged"
            amounts = f"{seen.exposed:,}", count(seen.frames, "frame"), _up(seen.seconds)
            said.append(Markup(text).format(state, *amounts, whose))
        if seen.unjudged >= seen.frames:
            said.append("This could not be checked, so people may be visible.")
        elif seen.unjudged:
            said.append(f"{count(seen.unjudged, 'frame')} could not be checked.")
        elif not seen.exposed:
            nobody = "No face" if faces_only else "Nobody"
            said.append(f"{nobody} was found visible." if self.is_video else "None was unchanged.")
        if seen.dismissed:
            text = "Whoever ran the test set aside findings in {} as false alarms."
            said.append(text.format(count(seen.dismissed, "frame")))
        return Markup(" ").join(said)

    def _recognizable(self) -> Iterator[Block]:
        if not self.study.splits:
            return
        if not self.lines:
            attacks = self.found.attacks
            best = attacks.iloc[(attacks.rank1 - attacks.chance).argmax()]
            text = "The right person was named in {} of single walks. Guessing gives {}."
            yield plain(text, with_range(best.rank1, best.low, best.high), per_cent(best.chance))
            return
        yield plain(
            "The table shows how often the right person was named. Good protection brings that "
            "down to guessing, which is the upright mark on each bar."
            + self._worst_counts(" Each line shows the worst of its results.")
        )
        columns = {"Anonymizer": 17, "Result": 27, "From one walk": 14, "": 9}
        columns |= {"From several walks": 14, "One walk, unaltered": 10, "By guessing": 9}
        yield Table(columns, [self._row(line) for line in self.lines])

    def _worst_counts(self, text: str) -> str:
        return text if len(self.found.verdicts) > len(self.lines) else ""

    def _row(self, line: Line) -> list[Markup | Bar]:
        row = self.found.worst(line)
        bar = Bar(row.rank1, row.low, row.high, row.chance, SEVERITY_COLOURS[row.severity])
        return [
            bold(line.label),
            Markup("<b>{}</b>, {}").format(*ANSWERS[row.severity]),
            with_range(row.rank1, row.low, row.high),
            Markup() if math.isnan(row.rank1) else bar,
            with_range(row.pooled_rank1, row.pooled_low, row.pooled_high),
            Markup.escape(per_cent(row.control)),
            Markup.escape(per_cent(row.chance)),
        ]

    def _sure(self) -> Iterator[Block]:
        if not self.study.splits:
            return
        text = (
            "Each figure comes from a limited number of walks, so the brackets give the range in "
            "which it probably lies. A better program may recognize more people than these did."
        )
        if self.leaky:
            text += " “Recognizable” means that luck gives such a result once in 20 tests at most."
        yield plain(text)
        if helped := [line for line in self.lines if self.found.has_shortcut(line)]:
            text = "For {}, the place or the clothes may have helped the programs, beside the walk."
            yield plain(text, names(helped))
        doubts = grouped((line, own) for line in self.unsettled for own in self.found.doubts(line))
        reasons = {doubt.reason: doubts[doubt] for doubt in gravest_first(list(doubts))}
        if reasons:
            yield plain("Why the test could not tell for {}:", names(self.unsettled))
        for reason, own in reasons.items():
            yield point("{}{}", reason, self._only(own))

    def _only(self, lines: list[Line]) -> Markup:
        is_all = len(lines) == len(self.unsettled)
        return Markup() if is_all else Markup(" (For {}.)").format(names(lines))

    def _use(self) -> Iterator[Block]:
        cells = [self._uses(line) for line in self.lines]
        headings = [name for name in (cells[0] if cells else ()) if any(c[name] for c in cells)]
        if not headings:
            yield from [plain("This could not be measured.")] if cells else []
            return
        yield plain(
            "A program that watches for people was run before and after. The table shows how much "
            "of what it saw is kept."
        )
        rows: list[list[Markup | Bar]] = [
            [bold(line.label), *(Markup.escape(own[name] or NOT_MEASURED) for name in headings)]
            for line, own in zip(self.lines, cells, strict=True)
        ]
        yield Table({"Anonymizer": 17} | dict.fromkeys(headings, 83 // len(headings)), rows)

    def _uses(self, line: Line) -> dict[str, str]:
        def values(measures: str) -> list[float]:
            return self.found.utility(line, measures).anonymized.dropna().tolist()

        found, invented = values("person_found|everyone_found"), values("invented")
        metres, heights = values("floor_error"), values("position_error")
        actions = values("action_kept:.*")
        labels = self.found.utility(line, "label_accuracy").dropna(subset="anonymized")
        label = ""
        if len(labels):
            worst = labels.iloc[labels.anonymized.argmin()]
            label = f"{per_cent(worst.anonymized)} (was {per_cent(worst.original)})"
        place = f"{per_cent(max(heights))} of body height" if heights else ""
        return {
            "People still found": per_cent(min(found)) if found else "",
            "People seen who were not there": per_cent(max(invented)) if invented else "",
            "Average error in their place": f"about {100 * max(metres):.0f} cm"
            if metres
            else place,
            "Actions kept, such as walking": per_cent(min(actions)) if actions else "",
            "Kind of walk told rightly": label,
        }

    def _untested(self) -> Iterator[Block]:
        yield point(
            "Recognition by face or voice, by someone who knows these people, or from other "
            "knowledge, such as a rota that says who was where."
        )
        yield point("Other people, cameras and places than those in these recordings.")
        if not self.is_video:
            yield point("Anything that a video would show, such as clothes.")
        elif self.lines:
            yield point(
                "The check for visible people is automatic, and can miss someone who is small, "
                "still or half hidden. It does not look for name tags, screens or number plates."
            )
        if traits := [shortened(name, 30) for name in self.study.attributes]:
            text = "Traits other than {}. A trait that this test could not tell may still be there."
            yield point(text, listed(traits, 6))
        else:
            yield point("Whether traits such as sex, age or health can be told.")
        if notes := self.study.about.notes:
            yield point("The report lists {} of this study.", count(len(notes), "further caveat"))
        yield point("What any law requires. This is a measurement, and no legal assessment.")

    def _next(self) -> Iterator[Block]:
        if self.study.simulate:
            yield point("Repeat the test on recordings of real people, from your own cameras.")
        if not self.study.splits:
            yield point("Test whether people can be recognized. Until then, assume that they can.")
        if not self.lines:
            yield point("Choose an anonymizer, and repeat the test with it.")
        if unsafe := [line for line in self.lines if line in self.leaky + self.unsettled]:
            which = names(unsafe) if self.cleared or len(unsafe) < 4 else "all these anonymizers"
            yield point("Guard the output of {} as you guard the unaltered recordings.", which)
        if self.leaky and not (self.unsettled or self.cleared):
            yield point("Test another anonymizer, one that replaces the walk as well as the look.")
        if self.exposing or self.unchecked:
            yield point(
                "Have someone look at what was left visible or unchecked before anything is passed "
                "on. The table coverage.csv names the recordings."
            )
        doubts = grouped((line, own) for line in self.unsettled for own in self.found.doubts(line))
        if remedies := dict.fromkeys(doubt.remedy for doubt in gravest_first(list(doubts))):
            yield point("To settle what the test could not tell: {}", " ".join(remedies))
        if self.cleared:
            check = "have each video checked for visible people (gaitprivacy verify), and "
            text = "If you use {}, {}repeat this test when cameras or settings change."
            yield point(text, names(self.cleared), check if self.is_video else "")
        if not self.study.simulate:
            yield point(
                "Keep the test's working files private, as they can identify people. The command "
                "gaitprivacy forget deletes those of one person, or of everyone."
            )


def _span(counts: pd.Series) -> str:
    least, most = counts.min(), counts.max()
    return f"{most}" if least == most else f"{least} to {most}"


def _up(seconds: float) -> float:
    return math.ceil(round(10 * seconds, 6)) / 10
