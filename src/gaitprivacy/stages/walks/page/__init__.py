"""The page on which a person names the walks of a draft sheet. It holds pictures of people."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from gaitprivacy.core.files import atomic
from gaitprivacy.core.keys import digest
from gaitprivacy.core.tables import FORMULA_STARTS
from gaitprivacy.stages.walks import SHEET
from gaitprivacy.study.blocks import MIN_PEOPLE, MIN_SCENES, USUALLY_ENOUGH
from gaitprivacy.study.recordings import MAX_ID_BYTES, SAFE_ID

# Sequences and groups are numbered anew when recordings are added, and these stay.
LASTING = ("path", "first_frame", "last_frame", "walker")


@dataclass(frozen=True)
class DraftWalk:
    row: dict[str, str]  # of the draft sheet, with a `subject` if the user has given one
    group: int  # of walks that look alike to a model
    start: float  # seconds into its recording
    seconds: float
    thumbnails: list[bytes]  # up to three JPEGs of the walker, about 128 pixels high


def write_page(path: Path, walks: Sequence[DraftWalk], columns: Sequence[str]) -> None:
    """The page saves a sheet with these `columns`, which belongs beside it."""
    sheet = path.resolve().with_name(SHEET)
    draft = {
        "key": digest(str(sheet)),  # all files share one store in a browser
        "sheet": SHEET,
        "columns": list(columns),
        "walks": list(map(_shown, walks)),
        "safeId": SAFE_ID.pattern,
        "maxIdBytes": MAX_ID_BYTES,
        "formulaStarts": FORMULA_STARTS,
        "minPeople": MIN_PEOPLE,
        "minScenes": MIN_SCENES,
        "usuallyEnough": USUALLY_ENOUGH,
    }
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    with atomic(path) as temporary, temporary.open("wb") as file:
        temporary.chmod(0o600)
        pages.get_template("page.html").stream(draft=draft, sheet=sheet).dump(file, "utf-8")


def _shown(walk: DraftWalk) -> dict[str, object]:
    pictures = [base64.b64encode(picture).decode() for picture in walk.thumbnails]
    return {
        # With its pictures, so that another recording under the same name inherits nothing.
        "id": digest(*(walk.row.get(column, "") for column in LASTING), *pictures),
        "row": walk.row,
        "group": int(walk.group),
        "start": float(walk.start),
        "seconds": float(walk.seconds),
        "pictures": pictures,
    }
