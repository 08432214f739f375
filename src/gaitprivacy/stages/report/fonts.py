"""Finds fonts for names in scripts that Matplotlib's own font lacks."""

from functools import cache

from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font

FAMILY = "DejaVu Sans"  # it comes with Matplotlib


@cache
def family_with(character: str) -> str:
    """Empty if no font on this machine has it."""
    fonts = sorted(fontManager.ttflist, key=lambda font: (font.name != FAMILY, font.name))
    # Matplotlib's font of last resort has a box for every character.
    plain = (f for f in fonts if f.style == "normal" and not f.name.startswith("Last Resort"))
    return next((font.name for font in plain if ord(character) in _characters(font.fname)), "")


@cache
def _characters(file: str) -> frozenset[int]:
    return frozenset(FT2Font(file).get_charmap())
