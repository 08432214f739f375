"""The summary, from tables that say exactly what each test needs."""

import ast
import html
import re
from collections import defaultdict
from datetime import date
from pathlib import Path

import pytest
from pypdf import PdfReader

from gaitprivacy.cli.forget import forget_subject
from gaitprivacy.core import layout
from gaitprivacy.core.cache import ReportEntry
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.installation import PACKAGE
from gaitprivacy.core.tables import COLUMNS, write_table
from gaitprivacy.stages.report.colours import method_colours
from gaitprivacy.stages.report.stage import write_summary
from gaitprivacy.stages.report.summary import lettering, methods
from gaitprivacy.stages.report.summary.reasons import PLAIN, plainly
from gaitprivacy.study.blocks import Doubt
from gaitprivacy.study.model import Study
from gaitprivacy.study.plan.tasks import ReportTask
from gaitprivacy.study.settings.basic_methods import Blur, Command, Precomputed
from gaitprivacy.study.settings.registry import ANONYMIZERS
from gaitprivacy.study.sweeps import Dose

pytestmark = pytest.mark.usefixtures("here")
SPLITS = {"s": {"folds": 2, "gallery": ["a"], "probe": ["b"]}}
VERDICTS = {"unknown": "inconclusive", "none found": "not-identified"}
JARGON = "rank|probe|gallery|attack|interval|pose|silhouette|pooled|anonymous|complian|GDPR|lawful"


class Audit:
    def __init__(self, **settings):
        self.tables, self.settings = defaultdict(list), {"splits": SPLITS} | settings
        self.methods, self.sweeps, self.repeats = {}, {}, {}

    def add(self, name, *severities, method="blur", reasons=(), rank1=0.5, **coverage):
        if method:
            self.methods[name] = {"method": method}
        key, figures = {"anonymizer": name}, {"rank1": rank1, "low": 0.011, "high": 0.991}
        for number, severity in enumerate(severities):
            verdict = VERDICTS.get(severity, "identifiable")
            self.tables["verdicts"].append(
                key
                | {"split": number, "verdict": verdict, "severity": severity, "chance": 0.02}
                | figures
                | {f"pooled_{column}": value for column, value in figures.items()}
                | {"control": 0.9, "shortcut": bool(reasons)}
            )
            self.tables["attacks"].append(key | figures | {"people": 50, "chance": 0.02})
        self.tables["doubts"] += [key | {"reason": own, "remedy": "Mend it."} for own in reasons]
        clean = dict.fromkeys(("exposed_frames", "unjudged_frames", "longest_exposure"), 0)
        self.tables["coverage"].append(key | {"subject": "Z17", "frames": 9000} | clean | coverage)
        for measure in ("person_found", "invented", "floor_error", "label_accuracy"):
            self.tables["utility"].append(
                key | {"measure": measure, "original": 1, "anonymized": 0.996}
            )
        return self

    def text(self):
        """The page's, after a check that the PDF has two pages at most."""
        Path(layout.TABLES).mkdir(parents=True, exist_ok=True)
        for name, columns in COLUMNS.items():
            write_table(Path(layout.table(name)), columns, self.tables[name])
        given = {"recordings": "walks.csv", "anonymizers": self.methods} | self.settings
        clips = [Clip(str(person), "a", "1", "") for person in range(50)]
        families = self.sweeps, self.repeats
        write_summary(ReportTask(Study.model_validate(given), clips, *families, "", [], None))
        pages = PdfReader(layout.SUMMARY_PDF).pages
        assert len(pages) <= 2
        self.pdf = " ".join(" ".join(page.extract_text() for page in pages).split())
        body = Path(layout.SUMMARY_HTML).read_text("utf-8").partition("<body>")[2]
        body = re.sub("<[^>]*>", "", re.sub("<t[dh][ >]", r" \g<0>", body))
        return " ".join(html.unescape(body).split())


def test_both_forms_say_the_same_in_plain_words():
    audit = Audit().add("smear", "total", exposed_frames=3, longest_exposure=0.12)
    audit.add("figure", "unknown", reasons=["Only 8 people are tested, and clearing needs 20."])
    text = audit.add("drawn", "none found", method="retarget", rank1=0.004).text()
    assert text.replace(" ", "") == re.sub("[ •\x7f]", "", audit.pdf)
    assert not re.search(JARGON, text, re.IGNORECASE)
    for said in (
        f"{date.today():%B %Y}",
        "People can still be recognized after smear. People were left visible by smear.",
        "For figure, the test could not tell.",
        "visible in 3 of 9,000 frames, for up to 0.2 s",
        "Too few people were tested.",
        "Test more people",
        "drawn Not recognized, in this test <1 % (1–100)",
        "smear >99 %",
    ):
        assert said in text
    assert "Z17" not in text


@pytest.mark.parametrize(
    ("severities", "answer"),
    [
        (("none found", "slight", "unknown"), "Recognizable, but"),
        (("moderate", "total"), "Recognizable, hardly"),
        (("none found", "unknown"), "Not settled"),
    ],
)
def test_the_worst_test_counts(severities, answer):
    text = Audit().add("m", *severities).text()
    assert f"m {answer}" in text
    assert "Not recognized" not in text
    assert "no more often than luck" not in text


def test_unknown_is_never_zero():
    audit = Audit().add("lost", "unknown", rank1=None, exposed_frames=None, unjudged_frames=9000)
    text = audit.add("gaps", "unknown", unjudged_frames=1, reasons=["A new doubt."]).text()
    assert "lost: This could not be checked" in text
    assert "gaps: 1 frame could not be checked" in text
    assert "assume recognizable not measured" in text
    assert "A new doubt. (For gaps.)" in text
    assert "Nobody was found" not in text


def test_a_later_seeds_exposure_counts_and_hidden_faces_are_not_hidden_people():
    audit = Audit(report={"names": True}).add("m", "slight").add("m-seed-1", exposed_frames=2)
    audit.repeats = {"m-seed-1": "m"}
    text = audit.add("face", "total", method="face-blur", dismissed_frames=4).text()
    assert "left visible by m." in text
    assert "(Z17)" in text
    assert "seed" not in text
    assert "face: Bodies and clothes stay visible" in text
    assert "findings in 4 frames" in text


def test_a_trait_that_leaks_stands_beside_an_all_clear():
    audit = Audit(attributes=["sex"]).add("m", "none found")
    row = {"attribute": "sex", "measure": "balanced_accuracy", "value": 0.8, "inferred": True}
    audit.tables["attributes"].append({"anonymizer": "m"} | row)
    assert "People's sex can still be told better than by guessing after m." in audit.text()


def test_studies_that_lack_a_part():
    assert "recognized was not tested" in Audit(splits={}).add("m").text()
    assert "Guessing gives 2 %" in Audit().add("original", "total", method="").text()
    delivered = Audit(originals=False, input="poses")
    text = delivered.add("delivered", "total", method="", unjudged_frames=9000).text()
    assert "anonymized elsewhere" in text
    assert "could not be checked" in text


def crowded():
    audit = Audit(
        about={"title": "<script>匿名 " * 40, "source": "Far away. " * 99, "notes": ["n"]}
    )
    stems = "Размытие", "ぼかし処理", "흐림처리", "טשטוש", "تمويه", "धधल", "WWWW", *"abcde"
    kinds = "blur", "pixelate", "avatar", "retarget", "jitter", "face-blur"
    phrases = [own[0] for own in PLAIN.values()]
    for number, stem in enumerate(stems):
        severity = ("unknown", "severe", "unknown", "none found")[number % 4]
        faults = {"exposed_frames": number, "unjudged_frames": number} if number % 4 < 3 else {}
        reasons = phrases[number // 2 :: 2] if severity == "unknown" else ()
        name = (f"{stem}_" * 64)[:64]
        audit.add(name, severity, "none found", method=kinds[number % 6], reasons=reasons, **faults)
    return audit


def test_a_dozen_long_names_in_many_scripts_each_keep_their_line():
    audit = crowded()
    text = audit.text()
    assert all(name in text for name in audit.methods)
    assert all(stem in audit.pdf for stem in ("Размытие", "(no. 12)", "<script>"))
    assert "<script>" not in Path(layout.SUMMARY_HTML).read_text("utf-8")


def test_no_script_is_left_blank_in_the_pdf(monkeypatch):
    monkeypatch.setattr(lettering, "_way", lettering._way.__wrapped__)
    monkeypatch.setattr(lettering, "family_with", lambda own: "DejaVu Sans" * (own < "\u0700"))
    assert lettering.lettered("Блюр", 10, 500) == "Блюр"
    assert lettering.lettered("匿名", 10, 500) == '<font name="STSong-Light">匿名</font>'
    assert lettering.lettered("ध", 10, 500) == "[0927]"
    assert re.fullmatch("<b><img [^>]*></b>", lettering.lettered("<b>טשטוש_2 חזק</b>", 10, 500))


def test_a_long_sweep_shares_lines_only_where_it_shares_a_verdict():
    audit = Audit()
    for value in range(60):
        severity = "none found" if value >= 50 else "total" if value == 7 else "slight"
        audit.add(f"noise-{value}", severity)
        audit.sweeps[f"noise-{value}"] = Dose("noise", "amount", value)
    text = audit.text()
    assert "noise, 0 to 49 Recognizable, hardly protected" in text
    assert "noise, 50 to 59 Not recognized" in text


def test_those_without_room_are_still_accounted_for():
    audit = Audit()
    for number in range(40):
        audit.add(f"m{number}", "none found" if number < 38 else "severe")
    assert "People can still be recognized after 2 others" in audit.text()


def test_every_doubt_of_an_audit_has_plain_words():
    files = [*PACKAGE.glob("stages/judge/*.py"), PACKAGE / "study/blocks.py"]
    files = [file for file in files if file.stem not in ("matrices", "stage")]
    reasons = []
    for node in (own for file in files for own in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "Doubt":
            reasons.append(ast.unparse(node.args[0]))
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "reason":
            reasons.append(ast.unparse(node.value))
    assert len(reasons) > 25
    assert {own for own in reasons if plainly(Doubt(own, "")) not in PLAIN} == {"reason"}


def test_every_method_has_a_sentence_of_its_own_and_an_add_on_borrows_none():
    class Mine(Blur):
        method: str = "my_lab:Mine"

    vendors = Command.model_construct(covers="face"), Precomputed(path="{stem}.mp4")
    built_in = [own.model_construct() for own in ANONYMIZERS if own not in (Command, Precomputed)]
    sentences = [methods.sentence(own) for own in (*built_in, *vendors, Mine())]
    assert len(set(sentences)) == len(sentences)
    assert ["add-on" in own for own in sentences] == [False] * len(ANONYMIZERS) + [True]
    assert "faces only" in sentences[-3]


def test_it_goes_with_an_outdated_report_and_with_anyone_who_is_forgotten():
    Path(layout.POSES, "original/a/s").mkdir(parents=True)
    for remove in (ReportEntry(layout.REPORT, "").discard, lambda: list(forget_subject("a"))):
        Audit().add("m", "total").text()
        remove()
        assert not list(Path(layout.RESULTS).glob("summary.*"))


@pytest.mark.parametrize("count", [3, 14])
def test_methods_have_colours_of_their_own_and_seeds_share_one(count):
    names = [*map(str, range(count)), "noise-1", "noise-2"]
    sweeps = {f"noise-{value}": Dose("noise", "amount", value) for value in (1, 2)}
    colours = method_colours([*names, "0-seed-1"], sweeps, {"0-seed-1": "0"})
    assert len({colours[name] for name in (*names, "original")}) == count + 3
    assert colours["0-seed-1"] == colours["0"]
