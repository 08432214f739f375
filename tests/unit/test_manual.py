"""The manual's links lead somewhere, and its settings are those of the typed model."""

import re
import runpy
from pathlib import Path

import pytest

from gaitprivacy.core.schema import Settings
from gaitprivacy.study.model import StudySettings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(ROOT / "docs/generate.py"))


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def links(page):
    """Each file that it links to, with the anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def test_the_settings_page_is_up_to_date(generator):
    assert generator["PAGE"].read_text("utf-8") == generator["page"](), "python docs/generate.py"


def test_every_block_of_a_study_has_a_section(generator):
    blocks = [block for *_, own in generator["sections"]() for block in own]
    shown = {base.__name__ for block in blocks for base in block.__mro__}
    assert set(StudySettings.model_json_schema()["$defs"]) - shown == set()


def test_a_field_without_a_description_is_an_error(generator):
    class Block(Settings):
        bare: int = 0

    with pytest.raises(ValueError, match=r"Block\.bare has no description"):
        generator["rows"]([Block])


def test_links_and_anchors_resolve(generator):
    def anchors(page):
        return set(map(generator["anchor"], re.findall(r"(?m)^#+ .*", prose(page))))

    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.is_file() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links(PAGES[0])} == set()


def test_the_pages_that_code_names_exist():
    files = [ROOT / "Snakefile", ROOT / "config.yaml"]
    for pattern in ("src/**/*.py", "src/**/*.html", "workflow/**/*.smk", "resources/*/*.yaml"):
        files += ROOT.glob(pattern)
    named = {name for own in files for name in re.findall(r"docs/\w+\.md", own.read_text("utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).is_file()] == []
