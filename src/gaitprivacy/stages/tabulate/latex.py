"""The comparison as LaTeX tables, to `\\input` into a paper."""

from collections import defaultdict
from collections.abc import Iterator

from gaitprivacy.core.attacks import KINDS
from gaitprivacy.core.tables import Row

PREAMBLE = r"""% Needs \usepackage{booktabs,graphicx}.
% Names outside the Latin script need XeLaTeX or LuaLaTeX, and a font that has them.
"""
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)
# By column: its heading, its factor and its decimals.
PRIVACY = {kind: (kind.capitalize(), 100, 1) for kind in KINDS} | {
    "rank1": ("Strongest", 100, 1),
    "pooled_rank1": ("Pooled", 100, 1),
    "chance": ("Chance", 100, 1),
    "difference": ("Difference", 100, 1),
}
UTILITY = {
    "exposed_frames": ("Exposed", 1, 0),
    "unjudged_frames": ("Unjudged", 1, 0),
    "person_found": (r"Walker (\%)", 100, 1),
    "everyone_found": (r"Everyone (\%)", 100, 1),
    "position_error": (r"Position (\%)", 100, 1),
    "floor_error": ("Floor (m)", 1, 2),
    "heading_error": ("Heading (deg)", 1, 1),
    "silhouette_iou": ("IoU", 1, 2),
    "label_accuracy": (r"Label (\%)", 100, 1),
}
INTERVALS = {"rank1": ("low", "high"), "difference": ("difference_low", "difference_high")}


def escaped(text: str) -> str:
    return text.translate(ESCAPES).replace("--", "-{}-{}")


def comparison_tex(rows: list[Row]) -> str:
    tests = defaultdict(list)
    for row in rows:
        tests[row["split"], row["test"]].append(row)
    lines = [PREAMBLE]
    for (split, test), own in tests.items():
        where = escaped(f" in {split}, {test}") if split else ""
        if split:
            caption = (
                rf"Rank-1 in per cent{where}, by the best recognizer in each attack, with 95\,\% "
                "intervals. For the originals, it is the control."
            )
            if reference := next((row["reference"] for row in own if row["reference"]), ""):
                caption += (
                    f" The difference is the strongest attack minus that on {escaped(reference)},"
                    " on the same probes."
                )
            lines += _table(caption, own, PRIVACY, verdicts=True)
        caption = (
            f"Exposed and unjudged frames, and utility{where}: who is still found; the errors of "
            "position (as a share of body height), on the floor and of heading; the overlap of "
            "silhouettes; and balanced accuracy on the label. A dash means not measured."
        )
        lines += _table(caption, own, UTILITY, verdicts=False)
    return "\n".join(lines)


def _table(
    caption: str, rows: list[Row], known: dict[str, tuple[str, int, int]], verdicts: bool
) -> Iterator[str]:
    columns = [name for name in known if any(row[name] is not None for row in rows)]
    if not columns:
        return
    texts = ["anonymizer", "verdict"][: 1 + verdicts]
    yield from (r"\begin{table*}", r"\centering", rf"\caption{{{caption}}}", r"\smallskip")
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield rf"\begin{{tabular}}{{{'l' * len(texts)}{'r' * len(columns)}}}"
    yield r"\toprule"
    yield " & ".join([*map(str.capitalize, texts), *(known[name][0] for name in columns)]) + r" \\"
    yield r"\midrule"
    for row in rows:
        cells = [escaped(row[name] or "") for name in texts]
        yield " & ".join(cells + [_cell(row, name, *known[name][1:]) for name in columns]) + r" \\"
    yield from (r"\bottomrule", r"\end{tabular}}", r"\end{table*}", "")


def _cell(row: Row, name: str, factor: int, decimals: int) -> str:
    if row[name] is None:
        return "--"
    value, *ends = (
        f"{factor * row[own]:z.{decimals}f}" for own in (name, *INTERVALS.get(name, ()))
    )
    return f"${value}$" + (f" $[{', '.join(ends)}]$" if ends else "")
