"""Uses name-walks.html in Chromium, as a person would."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from helpers.browser import chromium

GROUPS = """groups => groups.map(group => ({
    name: group.querySelector("input").value,
    rows: [...group.querySelectorAll(".walk")].map(card => card.walk.row),
}))"""


@contextmanager
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium()).new_context()


class Naming:
    """One tab. `faults` collects its errors, and whatever it tries to load."""

    def __init__(self, context):
        self.tab, self.faults = context.new_page(), []
        self.tab.on("pageerror", self.faults.append)
        self.tab.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        self.tab.on("request", self._note)
        self.tab.set_default_timeout(120_000)

    def _note(self, request):
        if not request.url.startswith((self.path.as_uri(), "data:", "blob:")):
            self.faults.append(request.url)

    def open(self, path):
        self.path = path.resolve()
        self.tab.goto(self.path.as_uri())
        return self

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)

    def enter(self, name):
        """Into the field that has the focus."""
        self.tab.keyboard.insert_text(name)
        self.press("Enter")

    def groups(self):
        """Each with its `name`, and the draft's `rows` of its walks."""
        return self.tab.eval_on_selector_all(".group", GROUPS)

    def click(self, sequence):
        cards = [row["sequence"] for group in self.groups() for row in group["rows"]]
        self.tab.locator(".walk").nth(cards.index(sequence)).click()

    def text(self, selector):
        return self.tab.inner_text(selector)

    def save(self):
        """Agrees to any question, and puts the sheet where the page says."""
        with self.tab.expect_download() as download:
            self.press("Control+s")
            if self.tab.is_visible("#agree"):
                self.tab.click("#agree")
        download.value.save_as(self.text("#saved code"))
        self.tab.click("#saved button")
        return self.path.with_name(download.value.suggested_filename)


def name_walks(path, subject_of):
    """Corrects the page's groups, names them and saves the sheet, whose path is returned.

    `subject_of` takes a row of the draft, and gives who walks there, or None to drop the walk.
    """
    with browser() as context:
        page = Naming(context).open(path)
        for group in page.groups():
            people = {}
            for row in group["rows"]:
                people.setdefault(subject_of(row), []).append(row["sequence"])
            for subject, sequences in people.items():
                for sequence in sequences:
                    page.click(sequence)
                if subject is None:
                    page.press("Delete")
                else:
                    page.press("s")
                    page.enter(subject)
                    page.press("Escape")
        sheet = page.save()
        assert not page.faults
        return sheet
