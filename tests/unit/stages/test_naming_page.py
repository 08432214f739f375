import csv
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest

from gaitprivacy.core.errors import AuditError
from gaitprivacy.stages.walks.page import DraftWalk, write_page
from gaitprivacy.study.blocks import occasions, size_doubts
from gaitprivacy.study.recordings import list_clips
from helpers.naming import Naming, browser

COLUMNS = ["subject", "scene", "sequence", "path", "first_frame", "last_frame", "walker"]


def walk(number, group, scene="day-1", shade=0, **cells):
    first = 100 * number
    own = ["", scene, str(number), f"../{scene}.mp4", str(first), str(first + 99), "10 20"]
    picture = cv2.imencode(".jpg", np.full((16, 8), shade, np.uint8))[1].tobytes()
    return DraftWalk(dict(zip(COLUMNS, own, strict=True)) | cells, group, 4 * number, 4, [picture])


def draft(*groups):
    return [walk(number, group) for number, group in enumerate(groups)]


@pytest.fixture(scope="module")
def tab():
    """One for all tests, since starting it takes longer than they do."""
    with browser() as context:
        yield Naming(context)


@pytest.fixture
def opened(tab, tmp_path):
    def open_page(walks, folder="out"):
        write_page(path := tmp_path / folder / "name-walks.html", walks, COLUMNS)
        return tab.open(path)

    tab.faults.clear()
    yield open_page
    assert not tab.faults


def layout(page):
    return [(g["name"], [int(row["sequence"]) for row in g["rows"]]) for g in page.groups()]


def subjects(sheet):
    return {int(clip.sequence): clip.subject for clip in list_clips(str(sheet))}


def test_the_whole_job_by_keyboard(opened):
    page = opened(draft(0, 0, 0, 0, 1, 1, 1, 2, 2, 3))
    assert "model-labelled" in page.text("main")
    assert "personal data" in page.text("main")
    assert page.path.stat().st_mode & 0o777 == 0o600
    page.press("Enter")
    page.enter("A")
    page.enter("B")
    page.press("Escape", "Space", "k", "g")  # the third group is B too
    assert layout(page) == [("A", [0, 1, 2, 3]), ("B", [4, 5, 6, 7, 8]), ("", [9])]
    page.press("Space", "k", "m")  # one of B's is A's
    page.press("ArrowRight", "Shift+ArrowRight", "s")  # two of A's are someone else's
    page.enter("C")
    page.press("Escape", "Delete")
    done = [("A", [0, 3, 4]), ("C", [1, 2]), ("B", [5, 6, 7, 8]), ("", [9])]
    assert layout(page) == done

    page.press(*["Control+z"] * 7)
    assert layout(page) == [("", [0, 1, 2, 3]), ("", [4, 5, 6]), ("", [7, 8]), ("", [9])]
    page.press(*["Control+Shift+z"] * 7)
    page.tab.reload()
    assert layout(page) == done
    assert subjects(page.save()) == {n: name for name, own in done[:3] for n in own}


def test_the_mouse_names_from_the_list_of_people(opened):
    page = opened(draft(0, 1, 2))
    page.tab.locator("input").first.fill("Anna")
    page.tab.locator("input").nth(1).fill("An")
    page.tab.click(".person")
    page.click("2")
    page.tab.click("#drop")
    assert layout(page) == [("Anna", [0]), ("Anna", [1]), ("", [2])]
    assert "Unnamed walks: 0. Dropped: 1." in page.text("#counts")


def test_two_names_are_not_merged_into_either_unasked(opened):
    page = opened([walk(0, 0, subject="A"), walk(1, 1, subject="B"), walk(2, 2)])
    page.click("0")
    page.click("1")
    page.press("j", "g")
    assert "A and B" in page.text("#status")
    assert len(page.groups()) == 3


NAMES = [
    *("007", "=1+1", "@x", "-3", "1e3", "1-2", 'O\'Neil, "Jo"; x', "<img src=x>", "Straße", "Zoë"),
    *("7", "STRASSE", "zoe\u0308", "a/b", "a\\b", ".x", "x\x01", "é" * 101, "é" * 100, "__proto__"),
]


def test_it_takes_the_names_that_the_study_takes_and_keeps_them_as_text(opened, tmp_path):
    page, taken = opened(draft(*range(len(NAMES)))), []
    page.press("Enter")
    for name in NAMES:
        with (sheet := tmp_path / "try.csv").open("w") as file:
            rows = ([own, "s", "1", "x.mp4"] for own in [*taken, name])
            csv.writer(file).writerows([COLUMNS[:4], *rows])
        page.press("Control+a")
        page.enter(name)
        try:
            list_clips(str(sheet))
            taken.append(name)
        except AuditError:
            assert page.tab.is_visible("#status.wrong"), name
    assert len(taken) == 12
    page.press("Escape", "Control+s")
    assert "leave out 8 walks" in page.text("#asked")
    page.press("Enter")  # the safe answer
    saved = page.save()
    assert subjects(saved) == dict(enumerate(taken))
    cells = [row["subject"] for row in csv.DictReader(saved.open(encoding="utf-8-sig"))]
    assert cells[:6] == [f"\t{name}" for name in NAMES[:6]]


def test_the_drafts_own_text_stays_text(opened):
    odd = "</script><b>=&amp;{{1}},"
    page = opened([walk(0, 0, odd.replace("/", ""), path=f"={odd}.mp4", subject="A")])
    assert page.tab.get_attribute(".walk", "title").startswith(f"={odd}.mp4")
    (clip,) = list_clips(str(sheet := page.save()))
    assert (clip.scene, clip.path) == (odd.replace("/", ""), f"{sheet.parent}/={odd}.mp4")
    assert ',"\t=</script>' in sheet.read_text()


def test_one_name_twice_at_one_time_is_warned_of(opened):
    walks = [
        walk(0, 0),
        walk(1, 0, first_frame="99"),  # it begins where the first ends
        walk(2, 0, "day-2", first_frame="0"),
        walk(3, 1, first_frame="150"),
    ]
    page = opened(walks)
    page.press("Enter")
    page.enter("A")
    assert not page.tab.locator(".overlaps").count()
    page.press("ArrowDown", "Enter")  # takes the known name
    assert "twice at the same time" in page.text("#status")
    marked = page.tab.eval_on_selector_all(".overlaps", "all => all.map(c => c.walk.row.sequence)")
    assert marked == ["1", "3"]
    page.press("Control+s")
    assert "2 walks share a name" in page.text("#asked")


def test_work_follows_its_walks_and_no_others(opened):
    page = opened(first := draft(0, 0, 0, 1, 2))
    page.press("Delete", "Enter")
    page.enter("A")
    page.enter("B")
    page.save()

    assert not any(name for name, _ in layout(opened(first, "elsewhere")))
    refilmed = [walk(number, 0, shade=200) for number in range(5)]
    page = opened(refilmed)
    assert layout(page) == [("", [0, 1, 2, 3, 4])]
    page.press("Delete")  # work on those does not displace the work on the first

    # A later run numbers everything anew, and a name in the sheet was corrected by hand.
    again = [
        replace(w, group=5, row=w.row | {"sequence": str(10 + n)}) for n, w in enumerate(first)
    ]
    again[1].row["subject"], again[3].row["subject"] = "A", "C"
    page = opened([*again, walk(20, 5, "day-2")])
    assert layout(page) == [("A", [10, 11, 12]), ("C", [13]), ("", [14, 20])]
    assert "Dropped: 1" in page.text("#counts")
    assert "grouped it with A, C" in page.text(".group.current")


def test_clearing_leaves_nothing_even_in_another_tab(opened):
    page = opened(draft(0, 1))
    other = Naming(page.tab.context).open(page.path)
    page.press("Enter")
    page.enter("A")
    other.tab.wait_for_selector(".person")
    page.tab.click("#clear")
    page.tab.click("#agree")
    other.tab.wait_for_selector(".person", state="detached")
    assert page.tab.evaluate("localStorage.length") == 0
    assert layout(page) == layout(other) == [("", [0]), ("", [1])]
    other.tab.close()


def test_a_browser_that_keeps_nothing_is_told(opened):
    page = opened(draft(0))
    page.tab.evaluate("() => { Storage.prototype.setItem = () => { throw Error() } }")
    page.press("Enter")
    page.enter("A")
    assert page.tab.get_by_text("a reload loses your work").is_visible()
    assert subjects(page.save()) == {0: "A"}


@pytest.mark.parametrize(
    ("days", "files", "outlook"),
    [
        ([3] * 19 + [1], 9, "cannot clear"),
        ([3] * 10 + [2] * 10, 9, "cannot clear"),
        ([3] * 20, 2, "1 more occasion"),
        ([3] * 11 + [2] * 9, 9, "can clear"),
        ([5] * 50, 9, "usually enough"),
    ],
)
def test_the_cohort_is_measured_as_the_study_does(opened, days, files, outlook):
    seen = [(person, day) for person, count in enumerate(days) for day in range(count)]
    walks = [
        walk(number, person, f"day-{day}", subject=f"P{person}", path=f"{day % files}.mp4")
        for number, (person, day) in enumerate(seen)
    ]
    page = opened(walks)
    assert outlook in page.text("#outlook")
    clips = list_clips(str(page.save()))
    blocks = set(zip((clip.subject for clip in clips), occasions(clips), strict=True))
    probes = [count - 1 for count in Counter(who for who, _ in blocks).values() if count > 1]
    assert bool(list(size_doubts(probes))) == ("cannot clear" in page.text("#outlook"))


def test_a_draft_without_walks_says_so(opened):
    assert opened([]).text("#status") == "No walks were found."
