"""One colour for each anonymizer, in every figure."""

from collections import defaultdict

import seaborn as sns
from matplotlib.colors import to_hex

from gaitprivacy.core.clips import DELIVERED, ORIGINAL
from gaitprivacy.study.sweeps import Dose

SEVERITY_COLOURS = {"total": "#7b1113", "severe": "#c0392b", "moderate": "#e2725b"}
SEVERITY_COLOURS |= {"slight": "#f2b3a6", "unknown": "#d99a00", "none found": "#1e7d4f"}
# Red and green are left to the verdicts, and grey to the originals.
PALETTE = "#0173b2", "#de8f05", "#8e44ad", "#17a2b8", "#8c564b", "#e377c2", "#1b2a6b", "#a6a11c"
GREY = "#555555"

Colours = dict[str, str]  # by domain


def method_colours(names: list[str], sweeps: dict[str, Dose], repeats: dict[str, str]) -> Colours:
    """A sweep's values are shades of one colour, and an anonymizer's seeds share its own."""
    families = defaultdict(list)
    for name in names or [DELIVERED]:
        if name not in repeats:
            families[(sweeps[name].sweep,) if name in sweeps else name].append(name)
    hues = PALETTE if len(families) <= len(PALETTE) else sns.husl_palette(len(families), l=0.55)
    colours = {ORIGINAL: GREY}
    for members, hue in zip(families.values(), hues, strict=False):
        members.sort(key=lambda name: sweeps[name].value if name in sweeps else 0)
        shades = sns.light_palette(hue, as_cmap=True)
        for place, name in enumerate(reversed(members)):
            colours[name] = to_hex(shades(1 - 0.7 * place / len(members)))
    return colours | {name: colours[first] for name, first in repeats.items()}
